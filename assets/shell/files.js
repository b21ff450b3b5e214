// Uploaded files, which the server sends compressed. They lie in session storage, so they end with the tab.
const MAX_KEPT_CHARACTERS = 3.75e6 // of about 5 million; the journal and the tab's state need the rest
const filesKey = () => `${PREFIX}files:${document.body.dataset.page}`
let tabFiles = {} // by slot; a file that did not fit has no content
let filesWritten = true
const isKept = ({content}) => filesWritten && Boolean(content)

function writeFiles() {
  filesWritten = writeItem("sessionStorage", filesKey(), tabFiles)
}

function forgetFile(slot) {
  delete tabFiles[slot]
  writeFiles()
}

// Without `content`, only the name or the details have changed. Returns whether new content had room.
function keepFile({slot, name, details, content = tabFiles[slot]?.content}) {
  tabFiles[slot] = {name, details, content}
  const fits = JSON.stringify(tabFiles).length <= MAX_KEPT_CHARACTERS
  if (!fits) delete tabFiles[slot].content
  writeFiles()
  return fits
}

// Hand each file that this tab had before it was reloaded to `onFile`, or to `onLost`.
function restoreFiles(onFile, onLost) {
  tabFiles = readItem("sessionStorage", filesKey()) ?? {}
  for (const [slot, file] of Object.entries(tabFiles)) {
    if (file.content) onFile({slot, ...file})
    else {
      forgetFile(slot)
      onLost(file)
    }
  }
}
