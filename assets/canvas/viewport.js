// Which part of the drawing is in view: screen = offset + zoom * world.
// A drawing opens whole, unless its type would then be too small. Then it opens on a part, at the legible zoom.

import {assign} from "./dom.js"
import {centroid, clamp, cornersOf, distance, minus, plus, times, within} from "./geometry.js"
import {SMALLEST_TYPE} from "./nodes.js"
import {changeTest} from "./painter.js"
import {canvasNamed} from "./state.js"

export const LEGIBLE_TYPE = 11 // pixels on screen
const LARGEST_FIT = 1.3
const LARGEST_FIT_OF_CARDS = 2.6 // their numbers are to be read from the back of a room
const ROOM_FOR_ARC = 36 // pixels above and below, so that a new one is in view without a shift
const ZOOM_RANGE = [0.02, 4]
const PEN_STEP = 1.2
const SLIGHT_RESIZE = 60
const MANY_NODES = 100 // a larger drawing opens whole, since a legible part would say little of it
const NEAR_FIT = 0.9 // of the fitting zoom

export class Viewport {
  constructor(canvas) {
    this.canvas = canvas
    this.state = canvas.state
    this.size = [0, 0]
    this.offset = [0, 0]
    this.zoom = 1
    this.penSteps = 0
    this.largestFit = LARGEST_FIT
    this.chosen = false // whether the user has zoomed or panned since the last fit
    this.whole = false // whether the user has asked for the whole drawing, however small
    this.cropped = false // whether the last fit left a part out, to keep the rest legible
    this.changed = changeTest()
  }

  /** The least zoom at which all type can be read. */
  get legibleZoom() {
    const {enlarged, smallestName, nodeScale} = this.state
    return LEGIBLE_TYPE / (Math.min(SMALLEST_TYPE * enlarged, smallestName) * nodeScale)
  }

  /** Whether the zoom is less than that, so that the overview's names stand in for the drawing's own. */
  get far() {
    return this.zoom < 0.998 * this.legibleZoom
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
    if (this.changed(this, this.canvas.painter.revision, this.state.regions)) this.corners = this.measuredExtent()
    return this.corners
  }

  measuredExtent() {
    const {state} = this
    const points = [...this.canvas.painter.middles.values()]
    const margin = state.regions.length ? [14, 14] : [4, 4]
    const cover = (id, offset, half) => {
      const centre = plus(state.position(id), times(offset, state.nodeScale))
      const reach = times(half, state.nodeScale)
      points.push(minus(centre, reach), plus(centre, reach))
    }
    for (const [id, node] of state.nodes) {
      cover(id, [0, 0], plus(node.half, margin))
      for (const {at, half} of state.labelsOf(id)) points.push(minus(at, half), plus(at, half))
    }
    const size = SMALLEST_TYPE * state.enlarged
    for (const {label, heading} of state.regions) cover(...heading, [0.35 * size * label.length, 0.6 * size])
    return points.length ? cornersOf(points) : null
  }

  /** The size of canvas, with its tools and footer, that would hold the drawing at this zoom. */
  canvasSizeAt(zoom) {
    const {root, sheet} = this.canvas
    const [low, high] = this.extent() ?? [[0, 0], [0, 0]]
    const margins = plus(this.room[0], minus(this.size, this.room[1]))
    return plus(times(minus(high, low), zoom), plus(margins, [0, root.clientHeight - sheet.clientHeight]))
  }

  showsAll(zoom = this.zoom, offset = this.offset, extent = this.extent()) {
    return (extent ?? []).every((corner) => within(plus(offset, times(corner, zoom)), this.room))
  }

  set(zoom, offset) {
    this.zoom = zoom
    this.offset = offset
    assign(this.canvas.world, {transform: `translate(${offset}) scale(${zoom})`})
    // The pen thickens in steps, since each change of it restyles every element. In a large drawing it may lag by one.
    const steps = Math.log(Math.max(1, 0.62 / zoom)) / Math.log(PEN_STEP)
    if (this.state.nodes.size <= MANY_NODES || Math.abs(steps - this.penSteps) >= 1) this.penSteps = Math.round(steps)
    this.canvas.world.style.setProperty("--pen", (PEN_STEP ** this.penSteps).toFixed(2))
    this.refresh()
    this.canvas.renamer.follow()
    const twin = canvasNamed("twin")
    if (this.state.id === "editor" && twin && !twin.view.chosen) twin.view.fit({loosely: true})
  }

  /** Bring all that depends on the zoom, or on what is in view, up to date. */
  refresh() {
    const {world, overview, offView} = this.canvas
    const least = this.far ? SMALLEST_TYPE : Math.ceil((SMALLEST_TYPE * this.legibleZoom) / this.zoom - 0.01)
    world.style.setProperty("--least-type", `${Math.max(10, least)}px`)
    assign(world, {"data-far": this.far})
    overview.refresh()
    offView.refresh()
  }

  /** Show the whole drawing, however small that makes it. */
  showWhole() {
    this.whole = true
    this.fit()
  }

  /** Forget the user's wishes, since this is another drawing. */
  open() {
    this.whole = false
    this.fit()
  }

  /**
   * Show as much of the drawing as can be read. `loosely`, a part that is in view stays there, and a large
   * drawing stays if it nearly fits, since a new zoom repaints it all.
   */
  fit({loosely = false} = {}) {
    const wasCropped = this.cropped
    this.chosen = this.cropped = false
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
    if (zoom > 1 && !hasCards && this.state.editable && this.state.kind.edges.includes("bidirected"))
      zoom = clamp((room[1] - 2 * ROOM_FOR_ARC) / needed[1], 1, zoom)
    if (zoom < this.legibleZoom && nodes.size <= MANY_NODES) {
      this.cropped = needed.some((length, axis) => length * this.legibleZoom > room[axis])
      if (this.cropped && !this.whole) return this.crop(extent, loosely && wasCropped)
      if (!this.cropped) zoom = this.legibleZoom
      this.cropped = false
    }
    if (loosely && nodes.size > MANY_NODES) {
      if (this.zoom > NEAR_FIT * zoom && this.showsAll(this.zoom, this.offset, extent)) return
      zoom *= (1 + NEAR_FIT) / 2 // with room to grow
    }
    this.set(zoom, minus(centroid(this.room), times(extent ? centroid(extent) : [200, 120], zoom)))
  }

  /** At the legible zoom, show the part around the question's or the marked variables, or `stay` on the present part. */
  crop(extent, stay) {
    const {state, room, legibleZoom: zoom} = this
    const ids = [...state.nodes.keys()]
    const [asked, marked] = [(id) => state.marks.roles.has(id), (id) => state.nodes.get(id).tags.length > 0]
    const subjects = [ids.filter(asked), ids.filter(marked), ids].find((some) => some.length)
    const places = subjects.map((id) => state.position(id))
    let middle = centroid(cornersOf(places))
    const reach = times(minus(room[1], room[0]), 0.48 / zoom)
    if (!places.some((at) => within(at, [minus(middle, reach), plus(middle, reach)])))
      middle = places.reduce((best, at) => (distance(at, middle) < distance(best, middle) ? at : best))
    const wanted = minus(centroid(room), times(stay ? this.toWorld(centroid(room)) : middle, zoom))
    const [most, least] = [0, 1].map((end) => minus(room[end], times(extent[end], zoom)))
    const leavingNoBlank = (value, axis) =>
      least[axis] < most[axis] ? clamp(value, least[axis], most[axis]) : (least[axis] + most[axis]) / 2
    const offset = wanted.map(leavingNoBlank)
    // In the middle of a small drawing both ends are cut, so one end of it may show more.
    const whole = (some, at) =>
      some.map((id) => state.figure(id)).filter((box) => this.showsAll(zoom, at, [minus(box.at, box.half), plus(box.at, box.half)])).length
    const worth = (at) => ids.length * whole(subjects, at) + whole(ids, at)
    const [xs, ys] = offset.map((value, axis) => (stay ? [value] : [value, most[axis], least[axis]].map((each) => leavingNoBlank(each, axis))))
    this.set(zoom, xs.flatMap((x) => ys.map((y) => [x, y])).reduce((best, at) => (worth(at) > worth(best) ? at : best)))
  }

  /** A twin is easiest to compare when its nodes stand exactly where the editor's do. */
  linesUpWithEditor(extent) {
    const editor = this.state.id === "twin" && canvasNamed("editor")?.view
    if (!editor || !editor.size[0] || !editor.canvas.sheet.clientWidth || editor.chosen || editor.state.hasCards) return false
    if (Math.abs(this.size[1] - editor.size[1]) > SLIGHT_RESIZE) return false // one of them is enlarged
    const shift = (this.size[0] - editor.size[0] - editor.canvas.tools.width) / 2
    const offset = plus(editor.offset, [shift, 0])
    const fits = (editor.far || editor.zoom >= this.legibleZoom) && this.showsAll(editor.zoom, offset, extent)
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
    if (!(slight && this.canvas.justEdited() && (this.chosen || this.showsAll()))) this.fit({loosely: slight})
    else this.refresh()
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

  /** Bring a node into view: by panning if the user chose the zoom or a part is left out, or else by fitting. */
  reveal(id) {
    const {at, half} = this.state.figure(id)
    const shift = () =>
      this.toScreen(at).map((value, axis, point) => this.confined(point, half[axis] * this.zoom)[axis] - value)
    if (!shift().some(Boolean)) return
    if (!this.chosen) this.fit({loosely: this.cropped})
    if (this.chosen || this.cropped) this.set(this.zoom, plus(this.offset, shift()))
  }
}
