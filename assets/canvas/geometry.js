// Points are [x, y]. A figure is {at, half, shape}: a node's outline where it now stands.
// Python measures and routes the diagram; only what must follow a drag is worked out here.

export const plus = (a, b) => [a[0] + b[0], a[1] + b[1]]
export const minus = (a, b) => [a[0] - b[0], a[1] - b[1]]
export const times = (a, factor) => [a[0] * factor, a[1] * factor]
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1])
export const centroid = (points) => times(points.reduce(plus), 1 / points.length)
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high)
export const rounded = (point) => point.map((value) => Math.round(value * 10) / 10)

const bearing = (from, to) => Math.atan2(to[1] - from[1], to[0] - from[0])
export const stepped = (from, angle, length) => plus(from, times([Math.cos(angle), Math.sin(angle)], length))

/** The point `gap` outside a figure's outline, on the way from its centre to `towards`. */
export function rim({at, half: [width, height], shape}, towards, gap = 0) {
  const angle = bearing(at, towards)
  const [across, down] = [Math.abs(Math.cos(angle)), Math.abs(Math.sin(angle))]
  const flat = width - height
  let reach = flat * across + Math.sqrt(Math.max(0, height ** 2 - (flat * down) ** 2))
  if (shape === "function") reach = width / (across + down)
  else if (shape !== "variable") reach = Math.min(width / across, height / down)
  else if (height * across < flat * down) reach = height / down
  return stepped(at, angle, reach + gap)
}

/** Whether a shape is a box with writing inside. */
export const isBox = (shape) => ["card", "clique", "separator"].includes(shape)

/** How far a point lies outside a figure, taken as a box, circle or pill; negative inside. */
export function outside({at, half: [width, height], shape}, point) {
  if (isBox(shape)) return Math.max(Math.abs(point[0] - at[0]) - width, Math.abs(point[1] - at[1]) - height)
  const across = Math.max(0, Math.abs(point[0] - at[0]) - (width - height))
  return Math.hypot(across, point[1] - at[1]) - height
}

const ENDS = {
  directed: ["tail", "head"],
  bidirected: ["head", "head"],
  circles: ["circle", "circle"],
  circle_head: ["circle", "head"],
  tail_circle: ["tail", "circle"],
}

/** The marks at the source and at the target of a kind of edge. */
export const endsOf = (kind) => ENDS[kind] ?? ["tail", "tail"]

/** The start, control point and end of an edge between two figures. */
export function curve(source, target, kind, bend, ahead = 0) {
  const [across, down] = minus(target.at, source.at)
  const control = plus(plus(source.at, times([across, down], 0.5 + ahead)), times([down, -across], bend))
  const gaps = endsOf(kind).map((mark) => (mark === "tail" ? 0 : 1.5))
  const [start, end] = [rim(source, control, gaps[0]), rim(target, control, gaps[1])]
  return [start, bend ? control : centroid([start, end]), end]
}

export const curvePath = ([start, control, end]) => `M${rounded(start)}Q${rounded(control)} ${rounded(end)}`

/** The point at a share of the way along a curve. */
export const pointAlong = ([start, control, end], t) =>
  plus(plus(times(start, (1 - t) ** 2), times(control, 2 * t * (1 - t))), times(end, t ** 2))
export const halfway = (points) => pointAlong(points, 0.5)

/** Path data for an edge's line and for its arrowheads. The line stops short, to leave the tips sharp. */
export function arrowPaths([start, control, end], kind, size) {
  let heads = ""
  let circles = ""
  const stopAt = (tip, mark) => {
    if (mark === "tail") return tip
    const back = bearing(tip, control)
    if (mark === "circle") {
      const [far, arc] = [stepped(tip, back, 0.8 * size), `A${0.4 * size},${0.4 * size} 0 0 0 `]
      circles += `M${tip}${arc}${far}${arc}${tip}`
      return far
    }
    const notch = stepped(tip, back, 0.72 * size)
    const corners = [tip, stepped(tip, back - 0.4, size), notch, stepped(tip, back + 0.4, size)]
    heads += `M${corners.map(rounded).join("L")}Z`
    return notch
  }
  const [first, last] = endsOf(kind)
  const line = curvePath([stopAt(start, first), control, stopAt(end, last)])
  return {line: line + circles, heads}
}

/** The top left and bottom right corners of the box around some points. */
export function cornersOf(points) {
  const [low, high] = [[...points[0]], [...points[0]]]
  for (const point of points)
    for (let axis = 0; axis < 2; axis++) {
      low[axis] = Math.min(low[axis], point[axis])
      high[axis] = Math.max(high[axis], point[axis])
    }
  return [low, high]
}

export const within = (point, [low, high]) =>
  point.every((value, axis) => low[axis] <= value && value <= high[axis])
