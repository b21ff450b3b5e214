const RETRY_MS = 1000

// Freeze the page, since nothing drawn now would be kept, and load it again once the server answers.
// The address holds the work, so this is the same whether the network dropped or the server restarted.
async function awaitServer() {
  if (!document.getElementById("offline").hidden) return
  flushFragment()
  document.getElementById("offline").hidden = false
  document.getElementById("page").inert = true
  const probe = document.querySelector("script[src*='bokeh']").src
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS))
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
