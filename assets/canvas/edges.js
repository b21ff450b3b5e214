// The elements of one edge, and of the tinted regions that follow edges.

import {assign, setText, svg} from "./dom.js"
import {arrowPaths, curvePath, endsOf, halfway} from "./geometry.js"
import {outline} from "./nodes.js"

export function edgeContents() {
  const paths = ["glow", "line", "heads"].map((name) => svg("path", {class: name}))
  return [...paths, svg("circle", {class: "grip", r: 6}), svg("text", {class: "note"})]
}

/** Lay an edge's elements along a curve. */
export function shapeEdge(group, points, kind, {scale = 1, lit = false, caption = ""} = {}) {
  const [glow, line, heads, grip, note] = group.children
  const paths = arrowPaths(points, kind, (lit ? 13 : 11) * scale)
  const [x, y] = halfway(points)
  assign(glow, {d: curvePath(points)})
  assign(line, {d: paths.line})
  assign(heads, {d: paths.heads})
  assign(grip, {cx: x, cy: y})
  setText(note, caption)
  if (caption) assign(note, {x, y: y + 4.5 * scale, "font-size": 13 * scale})
  return group
}

export function describeEdge({source, target, kind}, state) {
  const [from, to] = [source, target].map((id) => state.nodes.get(id).label)
  if (kind === "directed") return `directed edge from ${from} to ${to}`
  const [first, last] = endsOf(kind)
  if (kind.includes("circle")) return `edge with a ${first} at ${from} and a ${last} at ${to}`
  return `${{plain: "", married: "added ", bidirected: "bidirected "}[kind]}edge between ${from} and ${to}`
}

export function regionElement({label, members, edges}, number, state) {
  const figures = members.map((id) => state.figure(id))
  const blobs = figures.map(({at, half}) =>
    assign(outline("variable", [half[0] + 12, half[1] + 12]), {transform: `translate(${at})`}),
  )
  const bands = edges.map((id) => svg("path", {d: curvePath(state.curveOf(state.edges.get(id)))}))
  const top = figures.reduce((best, figure) => (figure.at[1] < best.at[1] ? figure : best))
  const heading = {
    x: top.at[0],
    y: top.at[1] - top.half[1] - 20,
    "font-size": 13 * state.enlarged * state.nodeScale,
  }
  return svg(
    "g",
    {class: `region tint-${number % 5}`, "data-region": label},
    svg("g", {class: "tint"}, ...bands, ...blobs),
    svg("text", heading, label),
  )
}
