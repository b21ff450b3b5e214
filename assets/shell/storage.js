// The browser's storage, which may be full or switched off.
const PREFIX = "cdn-explorer:"
const STORED = `${PREFIX}stored:`

// `area` is "localStorage" or "sessionStorage". Even to name one throws when storage is off.
function readItem(area, key) {
  try {
    return JSON.parse(window[area].getItem(key))
  } catch {
    return null
  }
}

// Returns whether it was written. A null value removes the item.
function writeItem(area, key, value) {
  try {
    if (value === null) window[area].removeItem(key)
    else window[area].setItem(key, JSON.stringify(value))
    return true
  } catch {
    warnOfStorage()
    return false
  }
}

let warned = false

function warnOfStorage() {
  if (!warned) document.getElementById("unkept").hidden = false
  warned = true
}

function localKeys(prefix) {
  try {
    return Object.keys(localStorage).filter((key) => key.startsWith(prefix))
  } catch {
    return []
  }
}

const storedValues = (keys = localKeys(STORED)) =>
  Object.fromEntries(keys.map((key) => [key.slice(STORED.length), readItem("localStorage", key)]))
