// The text field that opens over a node to rename it.

import {html} from "./dom.js"
import {clamp, plus} from "./geometry.js"

export class Renamer {
  constructor(canvas) {
    this.canvas = canvas
    this.id = null
    this.field = html("input", {class: "renamer", hidden: "", spellcheck: "false", autocomplete: "off"})
    this.field.addEventListener("input", () => this.follow())
    this.field.addEventListener("blur", () => this.close(true))
    this.field.addEventListener("keydown", (event) => {
      if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return
      event.preventDefault()
      event.stopPropagation()
      this.finish(event.key === "Enter")
    })
  }

  open(id) {
    const {label} = this.canvas.state.nodes.get(id)
    this.id = id
    this.field.value = label
    this.field.ariaLabel = `New name for ${label}`
    this.field.hidden = false
    this.follow()
    this.field.focus({preventScroll: true})
    this.field.select()
    this.canvas.refreshControls()
  }

  /** Keep the field over its node and inside the stage. */
  follow() {
    const {state, view} = this.canvas
    if (this.id === null) return
    if (!state.nodes.has(this.id)) return this.close(false)
    const [x, y] = view.toScreen(plus(state.position(this.id), [0, state.nodes.get(this.id).card?.nameY ?? 0]))
    const width = clamp(10 * state.typeScale * this.field.value.length + 30, 90, view.size[0] - 16)
    const left = clamp(x - width / 2, 8, view.size[0] - width - 8)
    Object.assign(this.field.style, {
      left: `${left}px`,
      top: `${clamp(y, 18, view.size[1] - 18)}px`,
      width: `${width}px`,
    })
  }

  /** Close the field by a key, which hands the focus back to the node under whatever name it then has. */
  finish(keep) {
    const {canvas, id} = this
    const at = canvas.state.position(id)
    this.close(keep, () => {
      const renamed = canvas.state.nearest(at, 0)
      if (renamed && canvas.focused() === canvas.stage) canvas.focus(renamed.id)
    })
    canvas.focus(id)
  }

  close(keep, afterwards) {
    const {canvas, id} = this
    if (id === null) return
    this.id = null
    this.field.hidden = true
    const name = this.field.value
    if (keep && name !== canvas.state.nodes.get(id)?.label) canvas.act({type: "rename", id, name}, afterwards)
    canvas.refreshControls()
  }

  /** Take a key that was pressed before the field could open. */
  type(key) {
    const {field} = this
    if (key === "Enter" || key === "Escape") return this.finish(key === "Enter")
    const erasing = key === "Backspace"
    if (!erasing && [...key].length > 1) return
    const start =
      erasing && field.selectionStart === field.selectionEnd ? field.selectionStart - 1 : field.selectionStart
    field.setRangeText(erasing ? "" : key, Math.max(0, start), field.selectionEnd, "end")
    this.follow()
  }
}
