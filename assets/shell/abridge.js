const paneHeights = new WeakMap() // as they were last shown

// Fits a strip marked `data-abridged` to its `--abridged-height`, by hiding as few of its `data-optional` parts
// as will do. Those that lie furthest down their line of formulas go first. strip.css puts an ellipsis at each gap.
function abridge(pane) {
  const strip = pane.querySelector(":scope > [data-abridged]")
  if (!strip) return
  const parts = [...strip.querySelectorAll("[data-optional]")]
  const showOnly = (count) => parts.forEach((part, index) => (part.hidden = index >= count))
  const fits = () => strip.scrollHeight <= strip.clientHeight + 1

  // The pane keeps its height meanwhile, or each trial would lay out the drawing above it again.
  if (paneHeights.get(pane)) pane.style.cssText = `height: ${paneHeights.get(pane)}px; overflow: hidden`
  showOnly(parts.length)
  strip.style.maxHeight = "var(--abridged-height)"
  if (!fits()) {
    const depth = (part) => part.getBoundingClientRect().bottom - part.closest("div").getBoundingClientRect().top
    const depths = new Map(parts.map((part) => [part, Math.round(depth(part) / 10)]))
    parts.sort((one, other) => depths.get(one) - depths.get(other))
    let [enough, tooMany] = [0, parts.length]
    while (tooMany - enough > 1) {
      const count = (enough + tooMany) >> 1
      showOnly(count)
      if (fits()) enough = count
      else tooMany = count
    }
    showOnly(enough)
  }
  strip.style.maxHeight = pane.style.cssText = ""
}

/** Abridges again when the pane or the page changes its size, or a drawing asks for room. Returns what ends that. */
function keepAbridged(pane) {
  const again = () => pane.querySelector(":scope > [data-abridged]") && requestAnimationFrame(() => abridge(pane))
  const observer = new ResizeObserver((changes) => {
    for (const {target, borderBoxSize} of changes) if (target === pane) paneHeights.set(pane, borderBoxSize[0].blockSize)
    again()
  })
  for (const box of [pane, document.querySelector("main")]) observer.observe(box)
  addEventListener("roomasked", again)
  return () => {
    observer.disconnect()
    removeEventListener("roomasked", again)
  }
}
