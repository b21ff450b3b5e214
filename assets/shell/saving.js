const PNG_SCALE = 3 // sharp on a full-screen slide
const PNG_MAX_SIDE = 8000

function saveBlob(name, blob) {
  const link = Object.assign(document.createElement("a"), {download: name, href: URL.createObjectURL(blob)})
  link.click()
  setTimeout(() => URL.revokeObjectURL(link.href), 60000)
}

async function rasterise(svg) {
  const image = new Image()
  image.src = `data:image/svg+xml,${encodeURIComponent(svg)}`
  await image.decode()
  const scale = Math.min(PNG_SCALE, PNG_MAX_SIDE / Math.max(image.width, image.height))
  const canvas = new OffscreenCanvas(Math.ceil(image.width * scale), Math.ceil(image.height * scale))
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height)
  return canvas.convertToBlob({type: "image/png"})
}
