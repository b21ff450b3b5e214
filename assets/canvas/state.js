// What a canvas shows: Python's last word, overlaid with the actions that it has yet to answer.

import {curve, outside, plus, times} from "./geometry.js"

/** Every canvas of the page. They share hover and selection without asking the server. */
export const canvases = new Set()
export const canvasNamed = (id) => [...canvases].find((canvas) => canvas.state.id === id)

/** The ids that a node or edge stands for in the model's own diagram. */
export const meaningOf = (part) => (part.refs.length ? part.refs : [part.id])

let lastSerial = 0

export class State {
  constructor(model) {
    this.model = model
    this.id = model.canvas_id
    this.editable = model.editable
    this.nodes = new Map()
    this.edges = new Map()
    this.regions = []
    this.incident = new Map()
    this.faces = new Map() // each card's belief
    this.hasCards = false
    this.enlarged = 1
    this.smallestName = Infinity // the size of its type
    this.typeScale = 1
    this.chosen = []
    this.pending = [] // {serial, action, afterwards}, oldest first
    this.held = new Map() // positions of the nodes being moved
    this.bending = null // {id, bend} of the edge being bent
    this.hovered = null
    this.connecting = false // whether the Connect tool is on
    this.source = null // the node that a connection by clicks or keys starts from
    this.arrow = "directed" // the kind of edge drawn where there is a choice
    this.texts = {}
    lastSerial = Math.max(lastSerial, model.handled)
  }

  /** Take in Python's values, and return whether the drawing changed and which actions were answered. */
  read() {
    const [whole, changes] = [this.fresh("drawing"), this.fresh("changes")]
    if (whole) this.whole = {...whole, nodes: this.reused(whole.nodes), edges: this.reused(whole.edges)}
    this.changes = changes ?? this.changes
    const redrawn = Boolean(whole || changes) && this.whole.version === this.changes.version
    if (redrawn) this.readDrawing()
    const marking = this.fresh("marking")
    if (marking) {
      const maps = ["roles", "notes", "badgeSpots", "noteBoxes", "captionShares", "flows"]
      this.marks = {
        ...marking,
        ...Object.fromEntries(maps.map((name) => [name, new Map(marking[name])])),
        lit: new Set(marking.lit),
        shaded: new Set(marking.shaded),
        causal: new Set(marking.causal),
        cut: new Set(marking.cut),
        weak: new Set(marking.weak),
        differing: new Set(marking.differing),
        blocked: new Set(marking.blocked),
      }
    }
    const beliefs = this.fresh("beliefs")
    if (beliefs) Object.assign(this, {beliefs, faces: new Map(beliefs.faces), given: new Map(beliefs.given)})
    this.chosen = this.fresh("selection") ?? this.chosen
    this.kind = this.fresh("kind") ?? this.kind
    this.picking = this.model.picking
    const answered = this.pending.filter(({serial}) => serial <= this.model.handled)
    this.pending = this.pending.slice(answered.length)
    return {redrawn, answered}
  }

  fresh(name) {
    if (this.texts[name] === this.model[name]) return null
    this.texts[name] = this.model[name]
    return JSON.parse(this.texts[name])
  }

  /** The parts, each as the object that is already shown if that is equal. The painter passes over those. */
  reused(parts) {
    return parts.map((part) => {
      const shown = this.part(part.id)
      return shown && JSON.stringify(shown) === JSON.stringify(part) ? shown : part
    })
  }

  /** The changes list the parts in order: a [start, stop] for a run of the whole drawing's, or else a part. */
  readDrawing() {
    const {regions, enlarged} = this.changes
    const [nodes, edges] = ["nodes", "edges"].map((list) =>
      this.changes[list].flatMap((item) => (item.id === undefined ? this.whole[list].slice(...item) : this.reused([item]))),
    )
    this.nodes = new Map(nodes.map((node) => [node.id, node]))
    this.edges = new Map(edges.map((edge) => [edge.id, edge]))
    this.incident = new Map(nodes.map((node) => [node.id, []]))
    for (const edge of edges) for (const end of [edge.source, edge.target]) this.incident.get(end).push(edge)
    this.regions = regions
    this.enlarged = enlarged
    this.smallestName = Math.min(...nodes.map(({text}) => text.size))
    this.hasCards = nodes.some(({card}) => card)
    if (!this.nodes.has(this.source)) this.source = null
    this.hovered = this.part(this.hovered?.id)
  }

  /** Send an action. `afterwards` runs once Python has answered it. */
  send(action, afterwards) {
    const serial = ++lastSerial
    this.pending.push({serial, action, afterwards})
    const event = globalThis.journal?.note({canvas: this.id, action}) ?? 0
    this.model.send_msg({serial, event, action: JSON.stringify(action)})
  }

  awaited(...types) {
    return this.pending.map(({action}) => action).filter(({type}) => types.includes(type))
  }

  part(id) {
    return this.nodes.get(id) ?? this.edges.get(id) ?? null
  }

  neighbours(id) {
    return this.incident.get(id).map(({source, target}) => (source === id ? target : source))
  }

  position(id) {
    if (this.held.has(id)) return this.held.get(id)
    const move = this.pending.length > 0 && this.awaited("move").findLast(({positions}) => Object.hasOwn(positions, id))
    return move ? move.positions[id] : this.nodes.get(id).position
  }

  /** Presentation mode enlarges nodes, unless they are cards or their type is already as large. */
  get nodeScale() {
    return this.hasCards ? 1 : Math.max(1, this.typeScale / this.enlarged)
  }

  figure(id) {
    const {half, shape, card} = this.nodes.get(id)
    return {at: this.position(id), half: times(half, this.nodeScale), shape: card ? "card" : shape}
  }

  /** The boxes of what is written beside a node: its name if that stands outside, its tags, badges and note. */
  labelsOf(id) {
    const {text, textAt, card, tags} = this.nodes.get(id)
    const note = this.marks.noteBoxes.get(id)
    const spots = [...tags.map(([, spot]) => spot), ...Object.values(this.marks.badgeSpots.get(id) ?? {})]
    const boxes = spots.map((spot) => [spot, times([13, 10], this.enlarged)])
    if (!card && textAt.some(Boolean)) boxes.push([textAt, [text.width / 2 + 2, 0.6 * text.size * text.lines.length]])
    if (note) boxes.push([note.at, plus(note.half, [2, 2])])
    const scaled = (vector) => times(vector, this.nodeScale)
    return boxes.map(([offset, half]) => ({at: plus(this.position(id), scaled(offset)), half: scaled(half)}))
  }

  /** The level or value at which a variable with a card is observed, or null. */
  evidence(id) {
    const sent = this.awaited("evidence").findLast((action) => action.id === id)
    return sent ? sent.value : (this.given.get(id) ?? null)
  }

  /** Whether a variable is set by do. */
  isSet(id) {
    const sent = this.awaited("evidence").findLast((action) => action.id === id && action.kind)
    return (sent ? sent.kind : this.marks.roles.get(id)?.name) === "do"
  }

  /** The kind of condition that a value on a card is asked to be; undefined leaves it the kind it has. */
  evidenceKind(altKey = false) {
    if (this.picking === "do" || (altKey && this.kind.conditions.includes("do"))) return "do"
    return this.picking === "value" ? "value" : undefined
  }

  bendOf({id, bend}) {
    const bends = this.pending.length > 0 ? [...this.awaited("bend"), this.bending] : [this.bending]
    const wanted = bends.findLast((action) => action?.id === id)
    return wanted?.bend ?? bend
  }

  curveOf(edge) {
    const [ahead, left] = this.bendOf(edge)
    return curve(this.figure(edge.source), this.figure(edge.target), edge.kind, left, ahead)
  }

  /** The node whose outline is nearest to a point and within `reach` of it, with that `gap`. */
  nearest(point, reach, skip = () => false) {
    let found = null
    for (const id of this.nodes.keys()) {
      const gap = outside(this.figure(id), point)
      if (gap <= (found?.gap ?? reach) && !skip(id)) found = {id, gap}
    }
    return found
  }

  /** The page's selection, as ids of the model's own diagram. */
  get selection() {
    const unanswered = [...canvases]
      .flatMap(({state}) => state.pending)
      .filter(({action}) => action.type === "select")
    const latest = unanswered.sort((a, b) => a.serial - b.serial).at(-1)
    return new Set(latest?.action.ids ?? [...this.chosen, ...(canvasNamed("editor")?.state.chosen ?? [])])
  }

  /** The ids by which Python knows a part of this canvas. */
  idsOf(part) {
    return this.editable ? [part.id] : meaningOf(part)
  }

  /** Whether this kind of graph has two kinds of edge to choose from. */
  get twoEdgeKinds() {
    return this.kind.edges.length > 1
  }

  /** The kind of edge that a connection draws; `flipped` asks for the other kind, if there is one. */
  edgeKind(flipped = false) {
    const {edges} = this.kind
    return edges.find((kind) => (kind === this.arrow) !== flipped) ?? edges[0]
  }
}
