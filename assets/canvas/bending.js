// Bending an edge, by pointer or by keys. A bend is [ahead, left]: where the curve's control point lies from
// the edge's middle, in lengths of the edge.

import {minus} from "./geometry.js"

const STRAIGHT = 5 // an edge whose middle is within so many pixels of the straight line falls onto it

/** One bending of an edge, which is one undo step. */
export class Bending {
  constructor(canvas, edge) {
    this.canvas = canvas
    this.edge = edge
    this.home = canvas.state.bendOf(edge)
  }

  /** Move the middle of the curve, for which its control point must move twice as far. */
  by([x, y]) {
    const {state, view, painter} = this.canvas
    const {id, source, target} = this.edge
    if (!state.edges.has(id)) return
    const [across, down] = minus(state.position(target), state.position(source))
    const length = Math.hypot(across, down) || 1
    const ahead = this.home[0] + (2 * (x * across + y * down)) / length ** 2
    const left = this.home[1] + (2 * (x * down - y * across)) / length ** 2
    const straight = (Math.abs(left) * length) / 2 < STRAIGHT / Math.max(1, view.zoom)
    state.bending = {id, bend: straight ? [0, 0] : [ahead, left]}
    painter.place([source])
  }

  commit() {
    const {bending} = this.canvas.state
    if (bending) this.canvas.act({type: "bend", ...bending, source: this.edge.source})
    this.cancel()
  }

  cancel() {
    this.canvas.state.bending = null
    this.canvas.painter.place([this.edge.source])
  }
}

export function bendDrag(canvas, edge, start) {
  const bending = new Bending(canvas, edge)
  return {
    hint: () => "bend",
    update: (point) => bending.by(minus(point, start)),
    finish: () => bending.commit(),
    cancel: () => bending.cancel(),
  }
}

/** Make an edge straight. An arc goes back to its usual curve instead, which keeps it clear of an arrow. */
export function straighten(canvas, edge) {
  const arc = edge.kind === "bidirected"
  if (arc ? edge.curved : canvas.state.bendOf(edge).some(Boolean))
    canvas.act({type: "bend", id: edge.id, source: edge.source, bend: arc ? null : [0, 0]})
}
