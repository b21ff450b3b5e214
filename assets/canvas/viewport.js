// Which part of the drawing is in view: screen = offset + zoom * world.

import {assign, textWidth} from "./dom.js"
import {centroid, clamp, cornersOf, halfway, minus, plus, times, within} from "./geometry.js"
import {NOTE_SIZE} from "./nodes.js"
import {canvasNamed} from "./state.js"

const LARGEST_FIT = 1.3
const LARGEST_FIT_OF_CARDS = 2.6 // their numbers are to be read from the back of a room
const ZOOM_RANGE = [0.02, 4]
const PEN_STEP = 1.2
const SLIGHT_RESIZE = 60
const MANY_NODES = 100
const NEAR_FIT = 0.9 // of the fitting zoom

export class Viewport {
  constructor(canvas) {
    this.canvas = canvas
    this.state = canvas.state
    this.size = [0, 0]
    this.offset = [0, 0]
    this.zoom = 1
    this.largestFit = LARGEST_FIT
    this.chosen = false // whether the user has zoomed or panned since the last fit
  }

  toWorld(point) {
    return times(minus(point, this.offset), 1 / this.zoom)
  }

  toScreen(point) {
    return plus(this.offset, times(point, this.zoom))
  }

  /** Where on the stage a pointer is. */
  locate({clientX, clientY}) {
    const {left, top} = this.canvas.stage.getBoundingClientRect()
    return [clientX - left, clientY - top]
  }

  /** The corners of the part of the stage that the tools leave free. */
  get room() {
    return [[this.state.editable ? this.canvas.tools.width + 6 : 6, 4], minus(this.size, [6, 4])]
  }

  /** The corners of the drawing with its labels, badges and arcs; null if it is empty. */
  extent() {
    const {state} = this
    const points = [...state.edges.values()].map((edge) => halfway(state.curveOf(edge)))
    const margin = state.regions.length ? [14, 32] : [8, 8]
    const noteFont = `${NOTE_SIZE * state.enlarged}px ${this.canvas.painter.font}`
    for (const [id, {textAt, card}] of state.nodes) {
      const {at, half} = state.figure(id)
      const reach = plus(half, margin)
      points.push(minus(at, reach), plus(at, reach))
      if (!card) points.push(plus(at, times(textAt, 1.5 * state.nodeScale)))
      if (!state.marks.notes.has(id)) continue
      const across = (textWidth(state.marks.notes.get(id), noteFont) / 2) * state.nodeScale
      const side = state.marks.notesAbove.includes(id) ? -1 : 1
      points.push(plus(at, [-across, side * (half[1] + 22)]), plus(at, [across, 0]))
    }
    return points.length ? cornersOf(points) : null
  }

  showsAll(zoom = this.zoom, offset = this.offset, extent = this.extent()) {
    return (extent ?? []).every((corner) => within(plus(offset, times(corner, zoom)), this.room))
  }

  set(zoom, offset) {
    this.zoom = zoom
    this.offset = offset
    assign(this.canvas.world, {transform: `translate(${offset}) scale(${zoom})`})
    // The pen thickens in steps, since each change of it restyles every element.
    const pen = PEN_STEP ** Math.round(Math.log(Math.max(1, 0.62 / zoom)) / Math.log(PEN_STEP))
    this.canvas.world.style.setProperty("--pen", pen.toFixed(2))
    this.canvas.renamer.follow()
    const twin = canvasNamed("twin")
    if (this.state.id === "editor" && twin && !twin.view.chosen) twin.view.fit({loosely: true})
  }

  /** Show the whole drawing. `loosely`, a large one stays if it nearly fits, since a new zoom repaints it all. */
  fit({loosely = false} = {}) {
    this.chosen = false
    if (!this.size[0]) return
    const extent = this.extent()
    if (this.linesUpWithEditor(extent)) return
    const [room, needed] = [
      this.room,
      extent ?? [
        [0, 0],
        [1, 1],
      ],
    ].map(([low, high]) => minus(high, low))
    const {hasCards, nodes} = this.state
    const margin = hasCards ? 0 : Math.min(24, 600 / nodes.size ** 1.5)
    const fitting = Math.min((room[0] - margin) / needed[0], (room[1] - margin) / needed[1])
    let zoom = clamp(fitting, 1e-6, !extent ? 1 : hasCards && nodes.size > 2 ? LARGEST_FIT_OF_CARDS : this.largestFit)
    if (loosely && nodes.size > MANY_NODES) {
      if (this.zoom > NEAR_FIT * zoom && this.showsAll(this.zoom, this.offset, extent)) return
      zoom *= (1 + NEAR_FIT) / 2 // with room to grow
    }
    this.set(zoom, minus(centroid(this.room), times(extent ? centroid(extent) : [200, 120], zoom)))
  }

  /** A twin is easiest to compare when its nodes stand exactly where the editor's do. */
  linesUpWithEditor(extent) {
    const editor = this.state.id === "twin" && canvasNamed("editor")?.view
    if (!editor || !editor.size[0] || !editor.canvas.sheet.clientWidth || editor.chosen || editor.state.hasCards) return false
    if (Math.abs(this.size[1] - editor.size[1]) > SLIGHT_RESIZE) return false // one of them is enlarged
    const shift = (this.size[0] - editor.size[0] - editor.canvas.tools.width) / 2
    const offset = plus(editor.offset, [shift, 0])
    const fits = this.showsAll(editor.zoom, offset, extent)
    if (fits) this.set(editor.zoom, offset)
    return fits
  }

  resize(size) {
    const slight = minus(size, this.size).every((change) => Math.abs(change) < SLIGHT_RESIZE)
    this.size = size
    const {tools, root} = this.canvas
    tools.width = tools.strip?.offsetWidth ? tools.strip.offsetLeft + tools.strip.offsetWidth : 0
    this.largestFit = Number(getComputedStyle(root).getPropertyValue("--zoom-limit")) || LARGEST_FIT
    // An edit can nudge the pane's size, and the drawing must not shift under the pointer for that.
    if (!(slight && this.canvas.justEdited() && (this.chosen || this.showsAll()))) this.fit()
  }

  pan(by) {
    this.chosen = true
    this.set(this.zoom, plus(this.offset, by))
  }

  zoomBy(factor, about = centroid(this.room)) {
    const zoom = clamp(this.zoom * factor, Math.min(this.zoom, ZOOM_RANGE[0]), ZOOM_RANGE[1])
    this.chosen = true
    this.set(zoom, minus(about, times(this.toWorld(about), zoom)))
  }

  /** The nearest point to this one that is at least `margin` pixels inside the room. */
  confined(point, margin) {
    const [low, high] = this.room
    return point.map((value, axis) => clamp(value, low[axis] + margin, high[axis] - margin))
  }

  /** Bring a node into view: by panning if the user chose the zoom, or else by fitting. */
  reveal(id) {
    const at = this.toScreen(this.state.position(id))
    const shift = minus(this.confined(at, 20 * this.zoom), at)
    if (!shift.some(Boolean)) return
    if (this.chosen) this.pan(shift)
    else this.fit()
  }
}
