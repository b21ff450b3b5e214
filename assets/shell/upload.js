// A file as a message for the server. Of one over the limit, only the name and size are sent.
async function readUpload(file, limit) {
  const upload = {name: file.name, size: file.size, content: ""}
  if (file.size > limit || file.size === 0) return upload
  const url = await new Promise((resolve, reject) => {
    const reader = new FileReader()
    reader.onload = () => resolve(reader.result)
    reader.onerror = () => reject(reader.error)
    reader.readAsDataURL(file)
  })
  return {...upload, content: url.slice(url.indexOf(",") + 1)}
}
