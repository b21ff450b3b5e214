// Moving nodes, by pointer or by keys, and finding places for new ones.

import {centroid, distance, minus, plus, rounded, stepped, within} from "./geometry.js"

const SNAP = 6 // screen pixels

/** One move of some nodes. A factor that sits in the middle of its variables stays there. */
export class Move {
  constructor(canvas, ids) {
    const {state} = canvas
    this.canvas = canvas
    this.homes = new Map(ids.map((id) => [id, state.position(id)]))
    this.followers = new Map()
    for (const id of new Set(ids.flatMap((moved) => state.neighbours(moved)))) {
      if (this.homes.has(id) || state.nodes.get(id).shape === "variable") continue
      const variables = state.neighbours(id)
      const offset = minus(state.position(id), centroid(variables.map((name) => state.position(name))))
      if (variables.length === 1 || Math.hypot(...offset) < 4) this.followers.set(id, {variables, offset})
    }
  }

  carries(id) {
    return this.homes.has(id) || this.followers.has(id)
  }

  by(shift) {
    const {state, painter} = this.canvas
    for (const [id, home] of this.homes) state.held.set(id, rounded(plus(home, shift)))
    for (const [id, {variables, offset}] of this.followers) {
      if (!variables.every((name) => state.nodes.has(name))) continue
      state.held.set(id, rounded(plus(offset, centroid(variables.map((name) => state.position(name))))))
    }
    painter.place(state.held.keys())
  }

  commit() {
    const positions = Object.fromEntries(this.canvas.state.held)
    this.canvas.act({type: "move", positions})
    this.cancel()
  }

  cancel() {
    const {state, painter} = this.canvas
    const ids = [...state.held.keys()]
    state.held.clear()
    painter.place(ids)
  }
}

/** Line a point up with other nodes where it nearly is already. `guides` holds the coordinates taken. */
export function snapped({state, view}, point, skip = () => false) {
  const others = [...state.nodes.keys()].filter((id) => !skip(id)).map((id) => state.position(id))
  const guides = point.map((value, axis) => {
    const near = others.filter((other) => Math.abs(other[axis] - value) < SNAP / view.zoom)
    return near.sort((a, b) => distance(a, point) - distance(b, point))[0]?.[axis] ?? null
  })
  return {at: rounded(point.map((value, axis) => guides[axis] ?? value)), guides}
}

/** A clear place for a new variable, beside the node `beside` and in view if possible. */
export function freeSpot({state, view}, beside) {
  const room = view.room.map((corner, end) => view.toWorld(plus(corner, end ? [-26, -26] : [26, 26])))
  const coming = state.awaited("add_variable").map(({at}) => at)
  const anchor = coming.at(-1) ?? (beside ? state.position(beside) : null)
  if (!anchor && !state.nodes.size) return rounded([room[0][0] + 40, centroid(room)[1]])

  const origin = anchor ?? centroid(room)
  const turns = [0, 2, 6, 4, 1, 7, 3, 5] // eighths of a circle: right, down, up, left, then the diagonals
  const spots = (state.hasCards ? [180, 280, 400] : [130, 95, 200, 280, 400]).flatMap((far) =>
    turns.map((turn) => stepped(origin, (turn * Math.PI) / 4, far)),
  )
  const clear = (spot) => !state.nearest(spot, state.hasCards ? 90 : 50) && coming.every((at) => distance(at, spot) > 70)
  const free = [origin, ...spots].filter(clear)
  return rounded(free.find((spot) => within(spot, room)) ?? free[0] ?? plus(view.extent()[1], [60, 60]))
}
