// What the user can ask for, whether by pointer, key or tool button.

import {numberedValue, steppedValue} from "./cards.js"
import {openMarkMenu} from "./marks.js"
import {freeSpot} from "./moving.js"

export class Commands {
  constructor(canvas) {
    this.canvas = canvas
    this.state = canvas.state
  }

  /** The parts that a command applies to: the selection, unless the keyboard is on something outside it. */
  subjects() {
    const {state, canvas} = this
    const selection = state.selection
    const focused = canvas.usingKeys && canvas.focusedPart()
    if (focused && !state.idsOf(focused).some((id) => selection.has(id))) return [focused]
    return [...selection].map((id) => state.part(id)).filter(Boolean)
  }

  nodes() {
    return this.subjects()
      .filter((part) => part.shape)
      .map(({id}) => id)
  }

  variables() {
    return this.subjects()
      .filter((part) => part.shape === "variable")
      .map(({id}) => id)
  }

  select(ids) {
    const selection = this.state.selection
    const wanted = [...new Set(ids)]
    if (wanted.length === selection.size && wanted.every((id) => selection.has(id))) return
    this.canvas.act({type: "select", ids: wanted})
  }

  /** A click on a part, or Space: it ends a connection, gives a role, or selects. */
  choose(part, {adding = false, flipped = false} = {}) {
    const {state} = this
    const ids = state.idsOf(part)
    if (part.shape && state.source !== null) this.connect(state.source, part.id, flipped)
    else if (part.shape && state.connecting) this.startConnection(part.id)
    else if (state.picking && part.shape === "variable")
      this.canvas.act({type: "role", ids, role: state.picking})
    else if (!adding) this.select(ids)
    else if (ids.every((id) => state.selection.has(id)))
      this.select([...state.selection].filter((id) => !ids.includes(id)))
    else this.select([...state.selection, ...ids])
  }

  startConnection(id) {
    this.state.source = id
    this.canvas.preview.show()
    this.canvas.refreshControls()
  }

  connect(source, target, flipped = false) {
    this.startConnection(null)
    if (source !== target)
      this.canvas.act({type: "connect", source, target, edge: this.state.edgeKind(flipped)})
  }

  /** Add a variable at a point, connected from `source` unless that is null. */
  addVariable(at, source = null, flipped = false, afterwards = undefined) {
    const connection = source === null ? {} : {from: source, edge: this.state.edgeKind(flipped)}
    this.startConnection(null)
    this.canvas.act({type: "add_variable", at, ...connection}, afterwards)
  }

  /** Add a variable where there is room, and bring it into view. */
  addBeside() {
    const {canvas, state} = this
    const at = freeSpot(canvas, state.source ?? this.variables().at(-1))
    const takesFocus = Boolean(canvas.focused())
    this.addVariable(at, state.source, false, () => {
      const added = state.nearest(at, 0)
      if (added && takesFocus) canvas.focus(added.id)
      else if (added) canvas.view.reveal(added.id)
    })
  }

  addFactor() {
    const variables = this.variables()
    if (variables.length) this.canvas.act({type: "add_factor", variables})
  }

  remove() {
    const ids = this.subjects().map(({id}) => id)
    if (ids.length) this.canvas.act({type: "delete", ids})
  }

  toggleLatent() {
    const ids = this.variables()
    if (ids.length) this.canvas.act({type: "toggle_latent", ids})
  }

  mark(mark) {
    const ids = this.variables()
    if (ids.length) this.canvas.act({type: "mark", ids, mark})
  }

  /** Offer the marks for the selection or, if `node` is outside that, for the node alone. */
  offerMarks(at, node = null) {
    if (!this.state.editable || !this.state.kind.tags) return
    if (node && !this.state.selection.has(node.id)) this.select([node.id])
    openMarkMenu(this.canvas, this.variables(), at)
  }

  giveRole(role) {
    if (![null, "a", "b", ...this.state.kind.conditions].includes(role)) return
    const variables = this.subjects().filter((part) => part.shape === "variable")
    const ids = variables.flatMap((part) => this.state.idsOf(part))
    if (ids.length) this.canvas.act({type: "role", ids, role})
  }

  /** Observe or set a variable at a level or a number, or with null take that back. */
  observe(id, value, kind, gesture = undefined, afterwards = undefined) {
    this.canvas.act({type: "evidence", id, value, kind, gesture}, afterwards)
  }

  /** A digit names a level or a place on the curve, and a second time takes it back; a bracket steps. */
  observeByKey(key) {
    const {state} = this
    const [id] = this.variables()
    const card = state.nodes.get(id)?.card
    if (!card) return
    const [face, present, direction] = [state.faces.get(id), state.evidence(id), {"[": -1, "]": 1}[key]]
    const value = direction ? steppedValue(card, face, present, direction) : numberedValue(card, face, Number(key))
    if (value !== undefined) this.observe(id, value === present && !direction ? null : value, state.evidenceKind())
  }

  layOut() {
    this.canvas.act({type: "layout"}, () => this.canvas.view.fit())
  }

  toggleConnecting() {
    this.state.connecting = !this.state.connecting
    this.startConnection(null)
  }

  useArrow(kind) {
    this.state.arrow = kind
    this.canvas.refreshControls()
  }

  /** Back out of one thing: a connection under way, then the Connect tool, then the selection. */
  backOut() {
    if (this.state.source !== null) this.startConnection(null)
    else if (this.state.connecting) this.toggleConnecting()
    else this.select([])
  }
}
