// Keeps the SVG in step with the state. Elements last as long as their ids, so focus survives an update.
// Each piece of painting names what it depends on, and is passed over while all of that stays the same.

import {describeFace, paintFace} from "./cards.js"
import {assign, svg} from "./dom.js"
import {describeEdge, edgeContents, regionElement, shapeEdge} from "./edges.js"
import {halfway} from "./geometry.js"
import {describeNode, nodeContents} from "./nodes.js"
import {canvases, meaningOf} from "./state.js"

/** Makes a test of whether an element's inputs differ from those that the test was last given for it. */
export function changeTest() {
  const seen = new WeakMap()
  return (element, ...inputs) => {
    const before = seen.get(element)
    if (before && inputs.every((input, index) => input === before[index])) return false
    seen.set(element, inputs)
    return true
  }
}

export class Painter {
  constructor(canvas) {
    this.canvas = canvas
    this.state = canvas.state
    this.layers = {regions: svg("g"), edges: svg("g"), nodes: svg("g")}
    this.elements = new Map()
    this.font = ""
    this.changed = Object.fromEntries(
      ["style", "part", "contents", "place"].map((piece) => [piece, changeTest()]),
    )
    this.edges = new Map() // as they were last painted
    this.middles = new Map() // of the edges' curves
    this.bent = new Set() // the edges that show a bend which Python has yet to answer
    this.highlighted = new Map()
    this.revision = 0 // grows with each change to the parts or their places, for whatever is worked out from them all
    canvas.world.append(...Object.values(this.layers))
  }

  paint() {
    const {state} = this
    this.font = getComputedStyle(this.canvas.root).fontFamily // before any change, which it would wait for
    for (const [id, element] of this.elements) {
      if (state.part(id)) continue
      if (element === this.canvas.focused()) this.canvas.stage.focus({preventScroll: true})
      element.remove()
      this.revision++
      for (const byId of [this.elements, this.middles, this.bent]) byId.delete(id)
    }
    const stale = new Set()
    for (const node of state.nodes.values()) {
      this.paintNode(node, this.font)
      if (this.placeNode(node.id)) for (const edge of state.incident.get(node.id)) stale.add(edge)
    }
    const restyled = this.changed.style(this, state.marks, state.enlarged, state.nodeScale)
    const edges = [...state.edges.values()].filter(
      (edge) => restyled || edge !== this.edges.get(edge.id) || stale.has(edge) || this.bent.has(edge.id),
    )
    this.edges = state.edges
    for (const edge of edges) this.paintEdge(edge)
    this.placeEdges(edges)
  }

  element(id, type, contents) {
    if (!this.elements.has(id)) {
      const attributes = {class: type, [`data-${type}`]: id, role: "button", "aria-pressed": "false", tabindex: -1}
      const group = svg("g", attributes, ...contents())
      this.elements.set(id, this.layers[`${type}s`].appendChild(group))
    }
    return this.elements.get(id)
  }

  paintNode(node, font) {
    const {marks, enlarged} = this.state
    const group = this.element(node.id, "node", () => [])
    if (this.changed.part(group, node, marks, enlarged, font)) this.revision++
    else if (!node.card) return
    const {id, position, ...fixed} = node
    const look = {
      role: marks.roles.get(id),
      lit: marks.lit.has(id),
      litMeans: marks.lit.has(id) && marks.litMeans,
      blocked: marks.blocked.has(id),
      shaded: marks.shaded.has(id),
      note: marks.notes.get(id),
      noteBox: marks.noteBoxes.get(id),
      spots: marks.badgeSpots.get(id),
      font,
      enlarged,
    }
    if (this.changed.contents(group, JSON.stringify([fixed, look])))
      group.replaceChildren(...nodeContents(node, look))
    const face = node.card && this.state.faces.get(id)
    if (node.card) paintFace(group.querySelector(".face"), node.card, face, this.state.evidence(id), font)
    assign(group, {
      "aria-label": describeNode(node, look, node.card && describeFace(node.card, face)),
      "data-card": Boolean(node.card),
      "data-shape": node.shape,
      "data-latent": node.latent,
      "data-role": look.role?.name,
      "data-lit": look.lit,
      "data-blocked": look.blocked,
      "data-shaded": look.shaded,
    })
  }

  paintEdge(edge) {
    const {marks, nodes} = this.state
    const group = this.element(edge.id, "edge", edgeContents)
    if (!this.changed.part(group, edge, marks, nodes.get(edge.source), nodes.get(edge.target))) return
    const [lit, flow] = [marks.lit.has(edge.id), marks.flows.get(edge.id)]
    const words = [
      describeEdge(edge, this.state),
      lit && `on the ${marks.litMeans}`,
      marks.causal.has(edge.id) && "on a causal path",
      marks.cut.has(edge.id) && "cut by do",
      marks.weak.has(edge.id) && "weak",
      marks.differing.has(edge.id) && "not in the other graph",
      flow && `towards ${nodes.get(flow).label}`,
      this.caption(edge),
    ]
    assign(group, {
      "aria-label": words.filter(Boolean).join(", "),
      "data-kind": edge.kind,
      "data-lit": lit,
      "data-causal": marks.causal.has(edge.id),
      "data-cut": marks.cut.has(edge.id),
      "data-weak": marks.weak.has(edge.id),
      "data-differing": marks.differing.has(edge.id),
      "data-flow": flow,
    })
  }

  caption(edge) {
    return this.state.marks.notes.get(edge.id) ?? edge.label
  }

  /** Put these nodes, and only their edges, where the state has them. */
  place(ids) {
    const {state} = this
    const present = [...ids].filter((id) => state.nodes.has(id))
    for (const id of present) this.placeNode(id)
    this.placeEdges(new Set(present.flatMap((id) => state.incident.get(id))))
  }

  /** Returns whether the node or its place has changed. */
  placeNode(id) {
    const {state} = this
    const [group, at] = [this.elements.get(id), state.position(id)]
    if (!this.changed.place(group, state.nodes.get(id), at[0], at[1], state.nodeScale)) return false
    this.revision++
    assign(group, {transform: `translate(${at}) scale(${state.nodeScale})`})
    return true
  }

  placeEdges(edges) {
    const {state} = this
    const [scale, typeScale] = [(1 + state.enlarged) / 2, state.enlarged].map((each) => each * state.nodeScale)
    for (const edge of edges) {
      const lit = state.marks.lit.has(edge.id) || state.marks.causal.has(edge.id)
      const look = {scale, typeScale, lit, caption: this.caption(edge), share: state.marks.captionShares.get(edge.id)}
      const [group, flow] = [this.elements.get(edge.id), state.marks.flows.get(edge.id)]
      const {source, target} = edge
      const ends = [state.nodes.get(source), ...state.position(source), state.nodes.get(target), ...state.position(target)]
      const bend = state.bendOf(edge)
      const [ahead, left] = bend
      if (bend === edge.bend) this.bent.delete(edge.id)
      else this.bent.add(edge.id)
      if (!this.changed.place(group, edge, scale, state.nodeScale, lit, look.caption, look.share, flow, ahead, left, ...ends)) continue
      this.revision++
      const points = state.curveOf(edge)
      this.middles.set(edge.id, halfway(points))
      const along = flow === edge.source ? [...points].reverse() : points
      if (flow === source) look.share = 1 - (look.share ?? 0.5)
      if (flow) look.scale *= 1.5 // a message's direction has to show from the back of a room
      shapeEdge(group, along, flow ? "directed" : edge.kind, look)
    }
    this.layers.regions.replaceChildren(
      ...state.regions.map((region, number) => regionElement(region, number, state)),
    )
  }

  /** Mark what is selected, and what matches the part under the pointer in any canvas. */
  highlight() {
    const {state} = this
    const selection = state.selection
    const elsewhere = [...canvases].filter((canvas) => canvas !== this.canvas && canvas.state.hovered)
    const pointedAt = new Set(elsewhere.flatMap((canvas) => canvas.state.idsOf(canvas.state.hovered)))
    const [isSelected, isPointedAt] = [selection, pointedAt].map((ids) => (id) => ids.has(id))
    const before = this.highlighted
    this.highlighted = new Map()
    for (const parts of [state.nodes, state.edges])
      for (const part of parts.values()) {
        const selected = selection.size > 0 && state.idsOf(part).some(isSelected)
        const matches = pointedAt.size > 0 && (pointedAt.has(part.id) || meaningOf(part).some(isPointedAt))
        const hovered = part === state.hovered || matches
        if (selected || hovered) this.highlighted.set(part.id, {selected, hovered})
      }
    for (const id of new Set([...before.keys(), ...this.highlighted.keys()])) {
      const {selected = false, hovered = false} = this.highlighted.get(id) ?? {}
      const marks = {"aria-pressed": String(selected), "data-selected": selected, "data-hovered": hovered}
      if (this.elements.has(id)) assign(this.elements.get(id), marks)
    }
  }

  /** The node or edge that an element belongs to. */
  partOf(element) {
    const data = element?.closest("[data-node], [data-edge]")?.dataset
    return this.state.part(data?.node ?? data?.edge)
  }
}
