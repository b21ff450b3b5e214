function regionOf(node) {
  const {host} = node.getRootNode()
  return host ? regionOf(host) : node.closest("header, section, #overlay")?.id
}

// Shows the server's HTML and reports what is done to its controls.
export function render({model, el}) {
  const pane = document.createElement("div")
  pane.className = "pane"
  el.append(pane)

  let sent = model.answered
  let held = null // the newest value of a drag, waiting for the server to answer the last
  let touched = null // the control whose value the visitor is changing
  let keyed = null // the slider on which a key is down
  const keptInView = {}
  let gesture = Math.random()
  const lastSent = new WeakMap()
  const inUse = (control) =>
    control === touched ||
    control === held?.control ||
    lastSent.get(control) > model.answered ||
    (control.previousElementSibling?.type === "range" && inUse(control.previousElementSibling)) // its number field

  // Closing a notice or a dialog is no work to be kept.
  function note({dataset: {key}}, value, gesture) {
    const region = regionOf(pane)
    if (region !== "overlay" || key === "confirm") return globalThis.journal?.note({region, key, value, gesture})
  }

  function send(control, value, gestureName = null, event = note(control, value, gestureName)) {
    sent = Math.max(sent, model.answered) + 1
    lastSent.set(control, sent)
    model.send_msg({number: sent, event: event ?? 0, key: control.dataset.key, value, gesture: gestureName})
  }

  function release() {
    if (held) send(held.control, held.value, held.gesture, held.event)
    held = null
  }

  function draw() {
    if (model.behind) return // it would put the slider back
    const wanted = parseHtml(model.html)
    rewordMarked(wanted)
    patchPane(pane, wanted, inUse)
    abridge(pane)
    pane.querySelector("dialog:not([open])")?.showModal()
    keepInView("h2[data-step]")
    keepInView("[data-keep-in-view]")
  }

  // A lesson's step, or the current item of a list, comes into view when it changes; between changes the visitor
  // may scroll. A list in a tab scrolls alone, since its buttons must stay under the finger.
  function keepInView(selector) {
    const current = pane.querySelector(selector)
    if (current && current !== keptInView[selector]) {
      const top = scrollY
      current.scrollIntoView({block: "nearest"})
      if (current.isConnected && regionOf(pane) === "tab") scrollTo({top})
    }
    keptInView[selector] = current
  }

  let drawing = false
  model.on(["html", "answered", "behind"], () => {
    if (drawing) return
    drawing = true
    queueMicrotask(() => {
      drawing = false
      if (model.answered >= sent) release()
      draw()
    })
  })

  // Send the control's value as part of the present gesture, as soon as the last one is answered.
  function sendLatest(control) {
    if (held?.control !== control) release()
    held = {control, value: control.value, gesture: `${control.dataset.key} ${gesture}`}
    held.event = note(control, held.value, held.gesture)
    if (control.type !== "range") touched = null
    if (model.answered >= sent) release()
  }

  pane.addEventListener("input", ({target}) => {
    if (!target.dataset.key) return
    touched = target
    const [least, most] = target.dataset.stops?.split(" ") ?? []
    if (least) target.value = Math.min(Math.max(target.value, least), most)
    if ("live" in target.dataset) sendLatest(target)
    if (target.type === "range" && target.nextElementSibling?.matches("[data-number]"))
      target.nextElementSibling.value = target.value
  })

  // The arrows step a number field by its `data-number`. A held key is one gesture, there and on a slider.
  pane.addEventListener("keydown", (event) => {
    const {target, key, repeat} = event
    if ("cell" in target.dataset) return
    if (target.type === "range" && /^(Arrow|Page)/.test(key)) keyed = target
    const stepped = Number(target.value) + {ArrowUp: 1, ArrowDown: -1}[key] * target.dataset.number
    if (!Number.isFinite(stepped)) return
    event.preventDefault()
    if (!repeat) gesture = Math.random()
    target.value = Number(stepped.toPrecision(12))
    sendLatest(target)
  })

  pane.addEventListener("change", async ({target}) => {
    if (!target.dataset.key || target === keyed) return
    release()
    touched = null
    gesture = Math.random()
    if (target.type === "file") {
      const [file] = target.files
      const limit = Number(target.dataset.limit)
      if (file) send(target, await (target.multiple ? readUploads([...target.files], limit) : readUpload(file, limit)))
      target.value = ""
    } else if ("live" in target.dataset) {
      draw()
    } else {
      send(target, target.type === "checkbox" ? target.checked : target.value)
    }
  })

  function liftKey({target}) {
    if (target !== keyed) return
    keyed = null
    target.dispatchEvent(new Event("change", {bubbles: true}))
  }
  pane.addEventListener("keyup", liftKey)
  pane.addEventListener("focusout", liftKey)

  // A value that ends where it began fires no change event. A typed number counts all the same.
  function finish(target) {
    if (target !== touched) return
    touched = null
    if ("number" in target.dataset) send(target, target.value)
  }
  pane.addEventListener("focusout", ({target}) => finish(target))
  pane.addEventListener("keyup", ({target, key}) => key === "Enter" && "number" in target.dataset && finish(target))
  pane.addEventListener("pointerup", ({target}) => target.type === "range" && finish(target))

  handleCells(pane, send)
  pane.addEventListener("revert", () => (touched = null))

  pane.addEventListener("focusin", ({target}) => target.matches("textarea[readonly]") && target.select())
  pane.addEventListener("click", ({target}) => {
    const button = target.closest("button, a")
    if (!button) return
    if ("picksFile" in button.dataset) button.nextElementSibling.click()
    if ("copies" in button.dataset) {
      button.previousElementSibling.select()
      if (document.execCommand("copy")) button.textContent = "Copied" // plain HTTP has no other way
    }
    if (button.dataset.key) send(button, null)
    document.getElementById(button.dataset.scrollsTo)?.scrollIntoView()
    button.closest("[popover]")?.hidePopover()
    // Closing before the dialog is removed hands the focus back to where it was.
    if (button.dataset.key && !("stays" in button.dataset)) button.closest("dialog")?.close()
  })

  // Escape presses a button that asks for it, wherever the focus is.
  const onEscape = ({key}) => key === "Escape" && pane.querySelector("button[data-on-escape]")?.click()
  addEventListener("keydown", onEscape, true)

  function onReplay(replay) {
    const {region, key, value, gesture} = replay.detail
    if (!key || replay.defaultPrevented || region !== regionOf(pane)) return
    const control = pane.querySelector(`[data-key="${CSS.escape(key)}"]:not(:disabled)`)
    if (!control) return
    replay.preventDefault()
    send(control, value, gesture)
  }
  addEventListener("replay", onReplay)
  const stopAbridging = keepAbridged(pane)
  model.on("remove", () => {
    stopAbridging()
    removeEventListener("keydown", onEscape, true)
    removeEventListener("replay", onReplay)
  })

  pane.addEventListener("cancel", ({target}) => target.matches("dialog") && send(target, null), true)

  pane.addEventListener("beforetoggle", ({target, newState}) => {
    if (!target.popover || newState !== "open") return
    const {left, right, top, bottom} = target.previousElementSibling.getBoundingClientRect()
    const [edge, gap] = left < innerWidth / 2 ? ["left", left] : ["right", innerWidth - right]
    const side = `${edge}: ${gap}px; --room: ${innerWidth - gap - 8}px`
    const below = `top: ${bottom + 4}px; max-height: ${innerHeight - bottom - 16}px`
    const above = `bottom: ${innerHeight - top + 4}px; max-height: ${top - 16}px`
    target.style.cssText = `${top > 0.6 * innerHeight ? above : below}; ${side}`
  }, true)

  draw()
}
