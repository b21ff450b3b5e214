const isTyping = (event) =>
  event.composedPath()[0].matches?.("textarea, input:is([type=text], [type=number], [type=search], :not([type]))")

export function render({model, view}) {
  const tell = (type, details = {}) => model.send_msg({type, ...details})
  const notify = (text, level = "info") => tell("notify", {text, level})
  const sendFile = async (file) => tell("drop", await readUpload(file, model.upload_limit))
  const root = document.documentElement

  const commands = {
    reveal: () => document.body.setAttribute("data-ready", ""),
    keep({fragment, entry}) {
      showFragment(fragment)
      if (entry && storeWork(entry)) tell("recent", {recent: recentWork()})
    },
    store: ({name, value}) => writeItem("localStorage", STORED + name, value),
    keep_file: keepFile,
    forget_file: ({slot}) => forgetFile(slot),
    download: ({name, text}) => saveBlob(name, new Blob([text])),
    png: async ({name, text}) => saveBlob(name, await rasterise(text)),
    async copy_link({fragment}) {
      const link = new URL(`#${fragment}`, location.href).href
      try {
        await navigator.clipboard.writeText(link)
        notify("Link copied.")
      } catch {
        prompt("Copy this link:", link) // only HTTPS and localhost may write to the clipboard
      }
    },
  }
  model.on("msg:custom", (command) => commands[command.do](command))

  model.on("look", () => {
    const {dark, presenting} = model.look
    if (root.classList.contains("dark") === dark && root.classList.contains("presenting") === presenting) return
    root.classList.toggle("dark", dark)
    root.classList.toggle("presenting", presenting)
    try {
      localStorage.setItem("cdn-explorer:look", JSON.stringify({dark, presenting}))
    } catch {
      // Storage is switched off, so the choice lasts for this visit.
    }
  })

  addEventListener("hashchange", () => {
    wantedFragment = null
    tell("navigate", {fragment: location.hash.slice(1)})
  })
  let storageTimer = null // a drag in another tab writes many times a second
  addEventListener("storage", ({key}) => {
    if (key?.startsWith(STORED)) tell("stored", {stored: storedValues([key])})
    if (key !== recentKey()) return
    clearTimeout(storageTimer)
    storageTimer = setTimeout(() => tell("recent", {recent: recentWork()}), ADDRESS_MS)
  })
  addEventListener("beforeunload", flushFragment)

  addEventListener("keydown", (event) => {
    if (isTyping(event)) return
    const key = event.key.toLowerCase()
    const command = event.ctrlKey || event.metaKey
    if (command && key === "z") tell(event.shiftKey ? "redo" : "undo")
    else if (event.ctrlKey && key === "y") tell("redo")
    else if (key === "?") tell("help")
    else return
    event.preventDefault()
  })

  addEventListener("paste", (event) => {
    if (isTyping(event)) return
    const [file] = event.clipboardData.files
    const text = event.clipboardData.getData("text/plain")
    if (text.trim()) sendFile(new File([text], ""))
    else if (file) sendFile(file)
  })
  addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault())
  addEventListener("drop", (event) => {
    const [file] = event.dataTransfer.files
    if (!file) return
    event.preventDefault()
    sendFile(file)
  })

  watchConnection(view.model.document)

  tell("look", {dark: root.classList.contains("dark"), presenting: root.classList.contains("presenting")})
  tell("stored", {stored: storedValues()})
  tell("arrive", {fragment: location.hash.slice(1), recent: recentWork()})
  restoreFiles(
    (file) => tell("kept_file", file),
    ({name}) => notify(`This browser no longer has ${name}. Open it again.`, "warning"),
  )
}
