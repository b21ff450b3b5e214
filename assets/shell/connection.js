const RETRY_MS = 1000

const isFrozen = () => document.getElementById("page").inert

// What a reload would bring back, and what it would not.
function whatIsKept() {
  if (IS_FIGURE) return "The figure will start afresh."
  const {events, remembered} = globalThis.journal
  const files = Object.values(tabFiles)
  const lossOf = ({lost, type, key}) => lost ?? (["undo", "redo"].includes(type ?? key) && "your last Undo or Redo")
  const lastChanges = events.some((event) => !lossOf(event)) ? ["your last changes"] : []
  const kept = [
    ...(location.hash.includes("model=") ? ["your model"] : []),
    ...(remembered ? lastChanges : []),
    ...files.filter(isKept).map(({name}) => name),
  ]
  const lost = [
    ...(remembered ? [] : lastChanges),
    ...events.map(lossOf).filter(Boolean),
    ...files.filter((file) => !isKept(file)).map(({name}) => name),
    "the undo history",
    "results computed from data",
  ]
  const inWords = (names) => new Intl.ListFormat("en-GB").format(new Set(names))
  return `${kept.length ? `Kept in this tab: ${inWords(kept)}. ` : ""}Not kept: ${inWords(lost)}.`
}

function showOffline(text) {
  const banner = document.getElementById("offline")
  if (banner.textContent !== text) banner.textContent = text
  banner.hidden = !text
}

function showStall(stalled) {
  const text = "The server is not answering. Keep this tab open, or your last changes will be lost."
  if (!isFrozen()) showOffline(stalled ? text : "")
}

// Freeze the page, and load it again once the server answers.
// The browser holds the work, so this is the same whether the network dropped or the server restarted.
async function awaitServer() {
  if (isFrozen()) return
  flushFragment()
  document.getElementById("page").inert = true
  const probe = document.querySelector("script[src*='bokeh']").src
  for (;;) {
    showOffline(`The connection to the server is lost; the page returns when it does. ${whatIsKept()}`)
    await pause(RETRY_MS)
    const answer = await fetch(probe, {method: "HEAD", cache: "no-store"}).catch(() => null)
    if (answer?.ok) return location.reload()
  }
}

function watchConnection(bokehDocument) {
  bokehDocument.on_event("connection_lost", awaitServer)
  if (!["localhost", "127.0.0.1", "[::1]"].includes(location.hostname)) addEventListener("offline", awaitServer)
  // Back can bring a page out of the browser's cache with its socket closed, and Bokeh then says nothing.
  addEventListener("pageshow", ({persisted}) => persisted && location.reload())

  // BokehJS takes the models that a patch brings for its own new ones. It would send them back whole with the
  // next event, and the server would warn "reference already known". Making a patch marks them as known.
  const applyPatch = bokehDocument.apply_json_patch.bind(bokehDocument)
  bokehDocument.apply_json_patch = (...patch) => {
    applyPatch(...patch)
    bokehDocument.create_json_patch([])
  }
}
