// Uploaded files, kept for as long as the tab is open. Each lies encrypted in the browser's database, and its
// key in session storage, which ends with the tab. Local storage says when what is left may be deleted.
const EXPIRY = `${PREFIX}expiry:`
const WHILE_OPEN_MS = 7 * 24 * 3600e3 // reached only after a crash
const AFTER_LEAVING_MS = 10 * 60e3 // time to reload, or to come Back
const filesKey = () => `${PREFIX}files:${document.body.dataset.page}`
const tabFiles = () => readItem("sessionStorage", filesKey()) ?? {}
const isKept = ({id}) => readItem("localStorage", EXPIRY + id) !== null
const setExpiry = (id, ms) => writeItem("localStorage", EXPIRY + id, Date.now() + ms)

function inDatabase(act) {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open("cdn-explorer")
    opening.onupgradeneeded = () => opening.result.createObjectStore("files")
    opening.onerror = reject
    opening.onsuccess = () => {
      const transaction = opening.result.transaction("files", "readwrite")
      const request = act(transaction.objectStore("files"))
      transaction.oncomplete = () => resolve(request.result)
      transaction.onabort = reject
      opening.result.close()
    }
  })
}

async function deleteFile(id) {
  await inDatabase((files) => files.delete(id)).catch(() => null)
  writeItem("localStorage", EXPIRY + id, null)
}

function forgetFile(slot) {
  const {[slot]: file, ...others} = tabFiles()
  writeItem("sessionStorage", filesKey(), others)
  if (file) deleteFile(file.id)
}

// Without `content`, only the name or the details have changed.
async function keepFile({slot, name, details, key, content}) {
  const note = (file) => writeItem("sessionStorage", filesKey(), {...tabFiles(), [slot]: {...file, name, details}})
  if (content === undefined) return slot in tabFiles() && note(tabFiles()[slot])
  forgetFile(slot)
  const id = crypto.getRandomValues(new BigUint64Array(1)).join()
  if (!note({id, key}) || !setExpiry(id, WHILE_OPEN_MS)) return
  await inDatabase((files) => files.put(content, id)).catch(() => {
    warnOfStorage()
    deleteFile(id)
  })
}

// Hand each of this tab's files to `onFile`, or to `onLost`, and delete what closed tabs have left.
async function restoreFiles(onFile, onLost) {
  for (const key of localKeys(EXPIRY)) {
    if (readItem("localStorage", key) < Date.now()) await deleteFile(key.slice(EXPIRY.length))
  }
  const extend = (ms) => Object.values(tabFiles()).filter(isKept).forEach(({id}) => setExpiry(id, ms))
  extend(WHILE_OPEN_MS)
  addEventListener("pagehide", () => extend(AFTER_LEAVING_MS))
  // A duplicate of this tab shares its files, and may leave first.
  addEventListener("storage", ({key, newValue}) => {
    if (key?.startsWith(EXPIRY) && newValue <= Date.now() + AFTER_LEAVING_MS) extend(WHILE_OPEN_MS)
  })
  for (const [slot, {id, ...file}] of Object.entries(tabFiles())) {
    const content = await inDatabase((files) => files.get(id)).catch(() => undefined)
    if (content !== undefined) onFile({slot, content, ...file})
    else {
      forgetFile(slot)
      onLost(file)
    }
  }
}
