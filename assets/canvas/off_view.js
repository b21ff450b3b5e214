// The signs of what is out of view: a shadow along each side that hides nodes, and a button that counts them
// and pans that way. The button stands wherever along its side it covers least.

import {assign, html, setText, textWidth} from "./dom.js"
import {times} from "./geometry.js"

const SIDES = [
  {name: "left", axis: 0, end: 0, arrow: "←", words: "to the left"},
  {name: "right", axis: 0, end: 1, arrow: "→", words: "to the right"},
  {name: "top", axis: 1, end: 0, arrow: "↑", words: "above"},
  {name: "bottom", axis: 1, end: 1, arrow: "↓", words: "below"},
]
const PAGE = 0.7 // of the view, which one press pans at most
const SIGN_TYPE = 12 // pixels
const SIGN_STEP = 8 // pixels between the places that a button tries
const HIDING = 20 // covering a node that is in view, beside covering as much of one that is already cut

/** The area that two boxes share. */
function sharedArea(one, other) {
  const shared = (axis) =>
    Math.min(one.at[axis] + one.half[axis], other.at[axis] + other.half[axis]) -
    Math.max(one.at[axis] - one.half[axis], other.at[axis] - other.half[axis])
  return Math.max(0, shared(0)) * Math.max(0, shared(1))
}

export class OffView {
  constructor(canvas) {
    this.canvas = canvas
    this.signs = SIDES.map((side) => {
      const button = html("button", {type: "button", "data-side": side.name, tabindex: -1, hidden: ""})
      button.addEventListener("mousedown", (event) => event.preventDefault()) // the keys stay with the drawing
      button.addEventListener("click", () => this.panTo(side))
      button.addEventListener("pointerleave", () => this.refresh())
      return {...side, button, box: null}
    })
    this.element = html("div", {class: "off-view"}, ...this.signs.map(({button}) => button))
  }

  /** The corners of the part of the stage in which a node counts as in view. */
  get frame() {
    return [[this.canvas.tools.width, 0], this.canvas.view.size]
  }

  refresh() {
    const {state, view} = this.canvas
    if (!view.size[0]) return
    const [low, high] = this.frame.map((corner) => view.toWorld(corner))
    const beyond = ({axis, end}, {at, half}) => half[axis] + (end ? at[axis] - high[axis] : low[axis] - at[axis])
    const counts = [0, 0, 0, 0]
    const nodes = (view.showsAll() ? [] : [...state.nodes.keys()]).map((id) => {
      const boxes = [state.figure(id), ...state.labelsOf(id)] // a node counts as soon as any of these is cut
      const side = SIDES.findIndex((each) => boxes.some((box) => beyond(each, box) > 0.5 / view.zoom))
      if (side >= 0) counts[side]++
      return {boxes, weight: side < 0 ? HIDING : 1}
    })
    const obstacles = (counts.some(Boolean) ? nodes : []).flatMap(({boxes, weight}) =>
      boxes.map(({at, half}) => ({at: view.toScreen(at), half: times(half, view.zoom), weight})),
    )
    this.signs.forEach((sign, index) => {
      const count = counts[index]
      const label = count > 0 && `${count} more ${sign.words}`
      if (count) obstacles.push({...this.place(sign, count, obstacles), weight: HIDING ** 2})
      else sign.box = null
      assign(sign.button, {hidden: !count && "", "aria-label": label, title: label})
    })
    const hiding = SIDES.filter((_, index) => counts[index]).map(({name}) => name)
    assign(this.element, {"data-hiding": hiding.join(" ") || null})
  }

  /** Set a button in the clearest place, without its word if that is clearer, and return its box. */
  place(sign, count, obstacles) {
    const {axis, end, arrow, button} = sign
    const {state, painter} = this.canvas
    const [{frame}, along, type] = [this, 1 - axis, SIGN_TYPE * state.typeScale]
    const texts = [`${arrow} ${count} more`, `${arrow} ${count}`]
    const wanted = sign.box?.at[along] ?? (frame[0][along] + frame[1][along]) / 2
    const held = sign.box && button.matches(":hover") // it stays under the pointer for the next press
    let best = null
    for (const [form, text] of texts.entries()) {
      if (held && form !== sign.box.form) continue
      const half = [textWidth(text, `600 ${type}px ${painter.font}`) / 2 + 5, type]
      const across = frame[end][axis] + (end ? -1 : 1) * (half[axis] + 2)
      const near = obstacles.filter((box) => Math.abs(box.at[axis] - across) < box.half[axis] + half[axis])
      const [first, last] = [frame[0][along] + half[along] + 2, frame[1][along] - half[along] - 2]
      const spots = [Math.max(first, Math.min(wanted, last))]
      for (let spot = first; spot < last && !held; spot += SIGN_STEP) spots.push(spot)
      for (const spot of spots) {
        const box = {at: axis ? [spot, across] : [across, spot], half, form}
        const covered = near.reduce((sum, other) => sum + other.weight * sharedArea(box, other), 0)
        const cost = covered + 50 * form + Math.abs(spot - wanted) / 20
        if (!best || cost < best.cost) best = {...box, cost}
      }
    }
    const [[x, y], [width, height]] = [best.at, best.half]
    setText(button, texts[best.form])
    assign(button, {style: `left: ${x - width}px; top: ${y - height}px; width: ${2 * width}px; height: ${2 * height}px`})
    return (sign.box = best)
  }

  panTo({axis, end}) {
    const {view} = this.canvas
    const rest = view.room[end][axis] - view.toScreen(view.extent()[end])[axis]
    const step = Math.sign(rest) * Math.min(Math.abs(rest), PAGE * view.size[axis])
    view.pan(axis ? [0, step] : [step, 0])
  }
}
