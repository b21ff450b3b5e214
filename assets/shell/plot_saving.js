// A plot's save button: the plot painted afresh at print resolution, with its caption under it.
//
// The caption is what the page marks `data-plot-caption`, in the smallest part around the plot that has any.
// Whatever is marked `data-plot-context`, anywhere on the page, comes before it.
const PRINT_PIXELS = 2400 // 8 inches at 300 dots an inch
const MIN_FIGURE_WIDTH = 420
const CAPTION = {size: 13, leading: 19, margin: 12, swatch: 34}

function findAll(root, selector) {
  const hosts = [root, ...root.querySelectorAll("*")].filter(({shadowRoot}) => shadowRoot)
  return [...root.querySelectorAll(selector), ...hosts.flatMap(({shadowRoot}) => findAll(shadowRoot, selector))]
}

function captionAround(element) {
  const found = findAll(element, "[data-plot-caption]")
  const outer = element.parentElement ?? element.getRootNode().host
  return found.length || element.matches("section") ? found : captionAround(outer)
}

// The words of a caption, each with its type. A paragraph ends in `{ends: true}`.
function wordsOf(node, type = {}) {
  if (node.nodeType === Node.TEXT_NODE) {
    return (node.data.match(/\s+|\S{1,30}/gu) ?? []).map((text) => ({...type, text}))
  }
  if (!node.matches?.(":not(button, input, select, .copied, .slow, .waiting)")) return []
  if (node.matches(".swatch")) return [{swatch: node}]
  if (node.matches(".independent")) return [{...type, text: " ⊥⊥ "}]
  const inner = {
    italic: type.italic || node.matches("i"),
    bold: type.bold || node.matches("strong, h2, h3"),
    math: type.math || node.matches(".math"),
    raised: node.matches("sup") ? 1 : node.matches("sub") ? -1 : type.raised,
  }
  const words = [...node.childNodes].flatMap((child) => wordsOf(child, inner))
  if (node.matches("p, li, tr, [data-plot-caption], [data-plot-context]")) return [...words, {ends: true}]
  return node.matches("h2, h3, td, th") || node.parentElement.matches("li") ? [...words, {text: "  "}] : words
}

function fontOf({italic, bold, math, raised}, look) {
  const size = CAPTION.size * (math ? 1.17 : 1) * (raised ? 0.72 : 1)
  const family = look.getPropertyValue(math ? "--font-math" : "--font-ui")
  return `${italic ? "italic " : ""}${bold ? "600 " : ""}${size}px ${family}`
}

// Gives each word its place. A line breaks at a space, or else where it must.
function linesOf(words, width, pen, look) {
  const lines = [[]]
  const end = (line) => (line.length ? line.at(-1).x + line.at(-1).width : 0)
  const add = (word) => lines.at(-1).push({...word, x: end(lines.at(-1))})
  for (const word of words) {
    const line = lines.at(-1)
    if (word.ends) {
      if (line.length) lines.push([])
      continue
    }
    if (!line.length && word.text?.trim() === "") continue
    pen.font = fontOf(word, look)
    word.width = word.swatch ? CAPTION.swatch : pen.measureText(word.text).width
    if (end(line) + word.width > width && word.text?.trim()) {
      const space = line.findLastIndex(({text}) => /^ +$/.test(text))
      lines.push([])
      if (space >= 0) line.splice(space + 1).forEach(add)
    }
    add(word)
  }
  return lines.filter((line) => line.length)
}

// A key's sample of a curve, which the page draws as a border and a marker.
function drawSwatch(pen, swatch, x, y) {
  const [own, before, marker] = [null, "::before", "::after"].map((part) => getComputedStyle(swatch, part))
  const line = before.content === "none" ? own : before
  const thickness = parseFloat(line.borderTopWidth)
  pen.save()
  pen.fillStyle = pen.strokeStyle = own.color
  if (thickness) {
    Object.assign(pen, {lineWidth: thickness, globalAlpha: line.opacity})
    pen.setLineDash({dashed: [6, 4], dotted: [2, 3]}[line.borderTopStyle] ?? [])
    pen.stroke(new Path2D(`M${x} ${y}h26`))
    pen.globalAlpha = 1
  }
  if (marker.content !== "none") {
    const round = marker.borderTopLeftRadius !== "0px"
    const shape = marker.clipPath !== "none" ? "m0 -6l6 11h-12z" : round ? "m-6 0a6 6 0 1 0 12 0a6 6 0 1 0 -12 0" : "m-5 -5h10v10h-10z"
    pen.fill(new Path2D(`M${x + 13} ${y}${shape}`))
  }
  pen.restore()
}

// Bokeh paints an export at the screen's pixel ratio, and has no option for another.
// It copies a legend's samples from canvases of their own, so those must be painted at that ratio first.
function paintedAt(view, ratio) {
  const real = Object.getOwnPropertyDescriptor(window, "devicePixelRatio")
  const paintLegends = () => [...view.views.all_views()].forEach((each) => each._paint_glyphs?.())
  Object.defineProperty(window, "devicePixelRatio", {value: ratio, configurable: true})
  try {
    paintLegends()
    return view.export("png").canvas
  } finally {
    Object.defineProperty(window, "devicePixelRatio", real)
    paintLegends()
  }
}

// A plot's button calls `savePlot(tool, name)`, which each page defines in terms of this.
const plotImage = async (tool) => {
  const view = [...Bokeh.index.all_views()].find(({model}) => model.sizing_mode && model.toolbar?.tools.includes(tool))
  const look = getComputedStyle(view.el)
  const {margin, leading} = CAPTION
  const width = Math.max(view.bbox.width, MIN_FIGURE_WIDTH)
  const ratio = Math.max(2, Math.ceil(PRINT_PIXELS / width))
  const marked = [...findAll(document.body, "[data-plot-context]"), ...captionAround(view.el)]
  const canvas = new OffscreenCanvas(width * ratio, 1)
  const pen = canvas.getContext("2d")
  const lines = linesOf(marked.flatMap((each) => wordsOf(each)), width - 2 * margin, pen, look)

  canvas.height = (view.bbox.height + lines.length * leading + margin) * ratio
  pen.fillStyle = look.getPropertyValue("--panel")
  pen.fillRect(0, 0, canvas.width, canvas.height)
  pen.drawImage(paintedAt(view, ratio), Math.round(((width - view.bbox.width) * ratio) / 2), 0)
  pen.scale(ratio, ratio)
  pen.fillStyle = look.getPropertyValue("--ink")
  for (const [row, line] of lines.entries()) {
    const y = view.bbox.height + (row + 1) * leading
    for (const word of line) {
      pen.font = fontOf(word, look)
      if (word.swatch) drawSwatch(pen, word.swatch, margin + word.x, y - 4)
      else pen.fillText(word.text, margin + word.x, y - 4 * (word.raised ?? 0))
    }
  }
  return canvas.convertToBlob({type: "image/png"})
}
