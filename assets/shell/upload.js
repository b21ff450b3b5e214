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

// Several files as one message. The smallest go first, so that a few large strays cannot crowd out the rest.
async function readUploads(files, limit) {
  const uploads = new Map()
  let room = limit
  for (const file of files.toSorted((a, b) => a.size - b.size)) {
    uploads.set(file, readUpload(file, room).catch(() => readUpload(file, 0)))
    room -= file.size
  }
  const all = await Promise.all(files.map((file) => uploads.get(file)))
  return {name: `${files.length} files`, size: limit - room, files: all}
}

// The files in a dropped folder, at any depth, each named by its path.
async function filesIn(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject))
    return [new File([file], entry.fullPath.slice(1))]
  }
  const reader = entry.createReader()
  const files = []
  for (;;) {
    const some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))
    if (!some.length) return files
    files.push(...(await Promise.all(some.map(filesIn))).flat())
  }
}
