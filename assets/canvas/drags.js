// The five things a drag can do. Each gives {hint, update(point, keys), finish(), cancel()};
// points are in the drawing's coordinates, and keys tells whether Shift or Alt is down.

import {cornersOf, minus, plus, times, within} from "./geometry.js"
import {Move, snapped} from "./moving.js"
import {RING, newVariableAt} from "./preview.js"

const ROOM_FOR_NEW = 42 // a connection that ends nearer than this to any node adds no variable

/** Move a node, or the selection that it is in. One node dropped on another connects them instead. */
export function moveDrag(canvas, id, start) {
  const {state, commands, preview} = canvas
  const move = new Move(canvas, state.selection.has(id) ? commands.nodes() : [id])
  const home = state.figure(id)
  const carried = (other) => move.carries(other)
  let [target, flipped] = [null, false]
  return {
    hint: () => (target ? "drop" : "move"),
    update(point, keys) {
      const free = plus(home.at, minus(point, start))
      const {at, guides} = keys.altKey ? {at: free} : snapped(canvas, free, carried)
      move.by(minus(at, home.at))
      target = move.homes.size === 1 ? state.nearest(point, 2, carried) : null
      flipped = keys.shiftKey
      const band = target && {from: home, to: state.figure(target.id), kind: state.edgeKind(flipped)}
      preview.show(target ? {band, target: target.id} : {guides})
    },
    finish() {
      if (!target) return move.commit()
      move.cancel()
      commands.connect(id, target.id, flipped)
    },
    cancel: () => move.cancel(),
  }
}

/** Pull a connection out of a node, to another or to a new variable. */
export function connectDrag(canvas, source) {
  const {state, view, commands, preview} = canvas
  let [target, spot, flipped] = [null, null, false]
  return {
    hint: () => (target ? "drop" : spot ? "dropNew" : "pull"),
    update(point, keys) {
      if (!state.nodes.has(source)) return
      const near = state.nearest(point, RING / view.zoom)
      const {at, guides} = keys.altKey ? {at: point} : snapped(canvas, point)
      target = near?.id === source ? null : near
      spot = near || state.nearest(point, ROOM_FOR_NEW) ? null : at
      flipped = keys.shiftKey
      const loose = spot ? newVariableAt(spot) : {at: point, half: [0, 0], shape: "variable"}
      const to = target ? state.figure(target.id) : loose
      const band = {from: state.figure(source), to, kind: state.edgeKind(flipped), adds: Boolean(spot)}
      preview.show({band, target: target?.id, guides: spot && guides})
    },
    finish() {
      if (target) commands.connect(source, target.id, flipped)
      else if (spot) commands.addVariable(spot, source, flipped)
    },
    cancel() {},
  }
}

/** Slide an observed value along a curve. Each value waits for the answer to the last; all are one undo step. */
export function evidenceDrag({state, commands}, {id, valueAt, kind}) {
  const [gesture, home] = [`evidence:${performance.now()}`, state.evidence(id)]
  const homeKind = kind && (state.isSet(id) ? "do" : "value")
  let [wanted, sent, waiting] = [home, kind === homeKind ? home : undefined, false]
  const send = () => {
    waiting = wanted !== sent && state.nodes.has(id)
    sent = wanted
    if (waiting) commands.observe(id, sent, kind, gesture, send)
  }
  const want = (value) => {
    wanted = value
    if (!waiting) send()
  }
  const cancel = () => {
    kind = homeKind
    want(home)
  }
  return {hint: () => "slide", update: (point) => want(valueAt(point)), finish() {}, cancel}
}

export function boxDrag({state, commands, preview}, start) {
  let [box, adding] = [[start, start], false]
  return {
    hint: () => "box",
    update(point, keys) {
      box = cornersOf([start, point])
      adding = keys.shiftKey
      preview.show({box})
    },
    finish() {
      const inside = [...state.nodes.keys()].filter((id) => within(state.position(id), box))
      commands.select([...(adding ? state.selection : []), ...inside])
    },
    cancel() {},
  }
}

export function panDrag({view}, start) {
  return {
    hint: () => "pan",
    unconfined: true,
    update: (point) => view.pan(times(minus(point, start), view.zoom)),
    finish() {},
    cancel() {},
  }
}
