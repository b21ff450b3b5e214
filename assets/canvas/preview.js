// What is drawn only for the moment: the connecting ring, the rubber band, the selection box,
// alignment guides, and the ghosts of edits that Python has yet to answer.

import {assign, svg} from "./dom.js"
import {edgeContents, shapeEdge} from "./edges.js"
import {curve, minus, plus, rim} from "./geometry.js"
import {outline} from "./nodes.js"

/** The width, in screen pixels, of the ring around a node from which a drag connects. */
export const RING = 15

export const newVariableAt = (at) => ({at, half: [20, 20], shape: "variable"})

export class Preview {
  constructor(canvas) {
    this.canvas = canvas
    this.state = canvas.state
    this.under = svg("g", {class: "preview"})
    this.over = svg("g", {class: "preview"})
    this.shown = {}
    canvas.world.prepend(this.under)
    canvas.world.append(this.over)
  }

  /**
   * Replace the passing parts. Each is optional: ring {id, towards, hot}, band {from, to, kind, adds},
   * target (an id), box (two corners) and guides ([x, y], either of them null).
   */
  show(parts = {}) {
    this.shown = parts
    this.refresh()
  }

  refresh() {
    const {ring, band, target, box, guides} = this.shown
    const {state} = this
    const [under, over] = [[], this.ghosts()]
    if (state.nodes.has(ring?.id)) {
      under.push(this.halo(ring.id, ring.hot ? "ring hot" : "ring"))
      over.push(this.handle(ring))
    }
    for (const id of [state.source, target]) if (state.nodes.has(id)) under.push(this.halo(id, "ring hot"))
    if (band)
      over.push(
        this.line(band.from, band.to, band.kind, "band"),
        ...(band.adds ? [this.ghost(band.to.at)] : []),
      )
    if (box) {
      const [width, height] = minus(box[1], box[0])
      over.push(svg("rect", {class: "box", x: box[0][0], y: box[0][1], width, height}))
    }
    if (guides) under.push(this.guides(guides))
    this.under.replaceChildren(...under)
    this.over.replaceChildren(...over)
  }

  ghosts() {
    const {state} = this
    return state.awaited("add_variable", "connect").flatMap(({at, from, source = from, target, edge}) => {
      const end = at ? newVariableAt(at) : state.nodes.has(target) && state.figure(target)
      const line = end && state.nodes.has(source) && this.line(state.figure(source), end, edge, "ghost")
      return [line, at && this.ghost(at)].filter(Boolean)
    })
  }

  ghost([cx, cy]) {
    return svg("circle", {class: "ghost", cx, cy, r: 20 * this.state.nodeScale})
  }

  line(from, to, kind, className) {
    const group = svg("g", {class: `edge ${className}`}, ...edgeContents())
    return shapeEdge(group, curve(from, to, kind, kind === "bidirected" ? 0.22 : 0), kind)
  }

  halo(id, className) {
    const {at, half, shape} = this.state.figure(id)
    const width = RING / this.canvas.view.zoom
    const ring = outline(shape === "card" ? shape : "variable", plus(half, [width, width]), className)
    return assign(ring, {transform: `translate(${at})`})
  }

  /** A knob on the ring, on the pointer's side, which says that the ring can be pulled. */
  handle({id, towards}) {
    const {zoom} = this.canvas.view
    const figure = this.state.figure(id)
    if (figure.shape !== "card") figure.shape = "variable"
    const at = rim(figure, towards ?? plus(figure.at, [1, 0]), (0.6 * RING) / zoom)
    const knob = [svg("circle", {r: 7}), svg("path", {d: "M-3.5,0h7M0,-3.5v7"})]
    return svg("g", {class: "handle", transform: `translate(${at}) scale(${1 / zoom})`}, ...knob)
  }

  guides([x, y]) {
    const {view} = this.canvas
    const [low, high] = view.room.map((corner) => view.toWorld(corner))
    const lines = [
      x === null ? "" : `M${x},${low[1]}V${high[1]}`,
      y === null ? "" : `M${low[0]},${y}H${high[0]}`,
    ]
    return svg("path", {class: "guide", d: lines.join("")})
  }
}
