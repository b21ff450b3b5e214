// The browser's storage, which may be full or switched off.
const PREFIX = "cdn-explorer:"
const STORED = `${PREFIX}stored:`

// A figure shares its storage with the visitor's own work, and with other figures, so it uses none.
const namesFigure = (hash) => new URLSearchParams(hash.slice(1)).has("figure")
const IS_FIGURE = namesFigure(location.hash)

// `area` is "localStorage" or "sessionStorage". Even to name one throws when storage is off.
function readItem(area, key) {
  if (IS_FIGURE) return null
  try {
    return JSON.parse(window[area].getItem(key))
  } catch {
    return null
  }
}

// Returns whether it was written. A null value removes the item.
function writeItem(area, key, value) {
  if (IS_FIGURE) return false
  try {
    if (value === null) window[area].removeItem(key)
    else window[area].setItem(key, JSON.stringify(value))
    return true
  } catch {
    warnOfStorage()
    return false
  }
}

// Unlike a notice, which the next edit clears, this stays until it is dismissed.
function showUnkept(text) {
  const banner = document.getElementById("unkept")
  banner.firstElementChild.textContent = text
  banner.hidden = false
}

const STORAGE_WARNING =
  "This browser's storage is full or switched off, so earlier work, lesson answers and uploaded files may not be kept. " +
  "Your model is still in this page's address: save it or bookmark it before you leave."
let warned = false

function warnOfStorage() {
  if (!warned) showUnkept(STORAGE_WARNING)
  warned = true
}

function localKeys(prefix) {
  if (IS_FIGURE) return []
  try {
    return Object.keys(localStorage).filter((key) => key.startsWith(prefix))
  } catch {
    return []
  }
}

const storedValues = (keys = localKeys(STORED)) =>
  Object.fromEntries(keys.map((key) => [key.slice(STORED.length), readItem("localStorage", key)]))
