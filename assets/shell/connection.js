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
