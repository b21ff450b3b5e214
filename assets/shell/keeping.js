// The work lives in the browser: in the address, and in local storage for when the address is gone.
const RECENT_LIMIT = 20
const ADDRESS_MS = 350 // Safari allows 100 changes of address in 30 seconds
const recentKey = () => `cdn-explorer:recent:${document.body.dataset.page}`

function recentWork() {
  try {
    return JSON.parse(localStorage.getItem(recentKey())) ?? []
  } catch {
    return [] // storage is switched off; the address still holds the work
  }
}

// Returns whether the list has new members or a new order, rather than only a newer state of its first.
function storeWork(entry) {
  const before = recentWork()
  const others = before.filter(({id, link}) => id !== entry.id && link !== entry.link)
  const entries = [{...entry, time: new Date().toLocaleString([], {dateStyle: "medium", timeStyle: "short"})}, ...others]
  for (let count = Math.min(entries.length, RECENT_LIMIT); count > 0; count--) {
    try {
      localStorage.setItem(recentKey(), JSON.stringify(entries.slice(0, count)))
      break
    } catch {
      // Storage is full: try again without the oldest.
    }
  }
  return before[0]?.id !== entry.id
}

let wantedFragment = null
let addressTimer = null

function showFragment(fragment) {
  wantedFragment = fragment
  if (addressTimer !== null) return
  flushFragment()
  addressTimer = setTimeout(() => {
    addressTimer = null
    if (wantedFragment !== null) showFragment(wantedFragment)
  }, ADDRESS_MS)
}

function flushFragment() {
  if (wantedFragment !== null) history.replaceState(null, "", `#${wantedFragment}`)
  wantedFragment = null
}
