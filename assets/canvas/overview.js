// The names of a drawing that is seen from too far to read its own type. As on a map, they keep their size on
// screen, and those that find no room are left out. The node under the pointer has its whole name.

import {condensed, svg, textWidth} from "./dom.js"
import {plus} from "./geometry.js"
import {badge} from "./nodes.js"
import {changeTest} from "./painter.js"
import {LEGIBLE_TYPE} from "./viewport.js"

const NARROWEST = 0.8 // of a name's own width
const MAX_LETTERS = 18
const LEAST_NAMED = 6 // pixels: a node that is less tall could not be told from its name's neighbours
const MAX_BADGES = 12

/** A long name's two ends, which is where similar names differ. */
function shortened(name) {
  const letters = [...name.replaceAll("\n", " ")]
  return (letters.length > MAX_LETTERS ? [...letters.slice(0, MAX_LETTERS - 6), "…", ...letters.slice(-5)] : letters).join("")
}

export class Overview {
  constructor(canvas) {
    this.canvas = canvas
    this.state = canvas.state
    this.layer = svg("g", {class: "overview", "aria-hidden": "true"})
    this.pointed = svg("g", {class: "overview pointed", "aria-hidden": "true"})
    this.changed = changeTest()
    this.elements = new Map() // by all that decides their look, so that an edit leaves most of them alone
    canvas.world.append(this.layer, this.pointed)
  }

  refresh() {
    const {state} = this
    const {far, zoom} = this.canvas.view
    const node = far && state.nodes.get(state.hovered?.id)
    if (node || this.pointed.firstChild) this.pointed.replaceChildren(...(node ? [this.wholeName(node, zoom)] : []))
    if (!this.changed(this, far, zoom, this.canvas.painter.revision)) return
    const before = this.elements
    this.elements = new Map((far ? this.labels(zoom) : []).map(([key, make]) => [key, before.get(key) ?? make()]))
    for (const [key, element] of before) if (!this.elements.has(key)) element.remove()
    for (const [key, element] of this.elements) if (!before.has(key)) this.layer.append(element)
  }

  /** A group at a point of the drawing, within which lengths are pixels of the screen. */
  unscaled(at, zoom, ...children) {
    return svg("g", {transform: `translate(${at}) scale(${1 / zoom})`, "font-size": LEGIBLE_TYPE}, ...children)
  }

  /**
   * A key for each label, and what makes it. The badges get their room first, then the question's names, and
   * then those with most edges.
   */
  labels(zoom) {
    const {state} = this
    const {roles, lit} = state.marks
    const font = `${LEGIBLE_TYPE}px ${this.canvas.painter.font}`
    const taken = []
    const near = (one, other, across, down) =>
      Math.abs(one[0] - other[0]) * zoom < across && Math.abs(one[1] - other[1]) * zoom < down
    const claim = (at, half) =>
      !taken.some((other) => near(at, other.at, half[0] + other.half[0], half[1] + other.half[1])) && taken.push({at, half})
    const placed = (at, look, make) => [[`${zoom} ${at} ${look}`, () => this.unscaled(at, zoom, make())]]
    const badges = [...(roles.size <= MAX_BADGES ? roles : [])].flatMap(([id, role]) => {
      if (!state.nodes.has(id)) return []
      const {at, half} = state.figure(id)
      const corner = plus(at, [half[0], -Math.max(half[1], 14 / zoom)])
      const free = claim(corner, [role.badge.length > 1 ? 11 : 7, 7])
      return free ? placed(corner, [role.name, role.badge], () => badge(role.badge, role.name, [0, 0], 0.8)) : []
    })
    const rank = ({id}) => 1000 * (2 * roles.has(id) + lit.has(id)) + state.incident.get(id).length
    const named = [...state.nodes.values()].filter(
      ({shape, half}) => !["function", "factor"].includes(shape) && 2 * half[1] * zoom >= LEAST_NAMED,
    )
    const centres = named.sort((a, b) => rank(b) - rank(a)).map(({id}) => state.position(id))
    const names = named.flatMap(({id, label, textAt, card}, own) => {
      const {at, half} = state.figure(id)
      const [text, place] = [shortened(label), card ? plus(at, textAt) : at]
      const natural = textWidth(text, font)
      const width = Math.max(NARROWEST * natural, Math.min(natural, 2 * half[0] * zoom - 3))
      const room = [width / 2 + 1.5, LEGIBLE_TYPE / 2]
      const ambiguous = !roles.has(id) && centres.some((centre, other) => other !== own && near(centre, place, room[0], room[1]))
      if (ambiguous || !claim(place, room)) return []
      return placed(place, [width, text], () => svg("text", {class: "far-name", dy: "0.35em", ...condensed(text, font, width)}, text))
    })
    return [...names, ...badges]
  }

  wholeName({id, label}, zoom) {
    const {at, half} = this.state.figure(id)
    return this.unscaled(plus(at, [0, -half[1]]), zoom, svg("text", {class: "far-name", y: -5}, label.replaceAll("\n", " ")))
  }
}
