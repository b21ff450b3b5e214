// Make the children of `shown` equal those of `wanted`, keeping the nodes that can stay, and with them
// focus, scroll and drags. `inUse(control)` says that the visitor's value is newer than the server's.
function patchChildren(shown, wanted, inUse) {
  let cursor = shown.firstChild
  for (let node = wanted.firstChild, next; node; node = next) {
    next = node.nextSibling
    if (cursor && isEntry(node) && cursor.isEqualNode(node)) {
      cursor = cursor.nextSibling // a list may hold thousands
      continue
    }
    let match = cursor
    if (keyOf(node) !== null) {
      while (match && !isSame(match, node)) match = match.nextSibling
    }
    if (!match || !isSame(match, node)) {
      shown.insertBefore(node, cursor)
      continue
    }
    removeUpTo(cursor, match)
    cursor = match.nextSibling
    patchNode(match, node, inUse)
  }
  removeUpTo(cursor, null)
}

const isEntry = ({nodeName}) => nodeName === "OPTION" || nodeName === "OPTGROUP"
const keyOf = (node) => node.getAttribute?.("data-key") ?? node.getAttribute?.("data-row") ?? null
const isSame = (a, b) => a.nodeName === b.nodeName && keyOf(a) === keyOf(b)

function removeUpTo(node, end) {
  while (node !== end) {
    const next = node.nextSibling
    node.remove()
    node = next
  }
}

function patchNode(shown, wanted, inUse) {
  if (shown.nodeType !== Node.ELEMENT_NODE) {
    if (shown.nodeValue !== wanted.nodeValue) shown.nodeValue = wanted.nodeValue
    return
  }
  const isControl = shown.matches("input:not([type=file]), select, textarea")
  if (isControl && inUse(shown)) return
  const {value, checked} = wanted
  const retyped = "number" in shown.dataset && shown.value !== value && shown.matches(":focus")
  // Whether a fold or dialog is open, and where a menu sits, are the browser's business.
  const isOurs = (name) => name !== "open" && !(name === "style" && shown.popover)
  for (const name of shown.getAttributeNames()) {
    if (isOurs(name) && !wanted.hasAttribute(name)) shown.removeAttribute(name)
  }
  for (const {name, value} of wanted.attributes) {
    if (isOurs(name) && shown.getAttribute(name) !== value) shown.setAttribute(name, value)
  }
  patchChildren(shown, wanted, inUse)
  if (isControl && shown.value !== value) shown.value = value
  // Tab selects a field's text and a new value would undo that, so the next keys would be appended to it.
  if (retyped) shown.select()
  if (shown.type === "checkbox") shown.checked = checked
}
