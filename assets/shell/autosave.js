// The work lives in the browser: in the address, and in local storage for when the address is gone.
const RECENT_LIMIT = 20
const ADDRESS_MS = 350 // Safari allows 100 changes of address in 30 seconds
const recentKey = () => `${PREFIX}recent:${document.body.dataset.page}`
const recentWork = () => readItem("localStorage", recentKey()) ?? []

let timeFormat = null
const timeNow = () => (timeFormat ??= new Intl.DateTimeFormat([], {dateStyle: "medium", timeStyle: "medium"})).format()
globalThis.requestIdleCallback?.(timeNow) // loading the locale would hold up the first edit

// Returns whether the list has new members or a new order, rather than only a newer state of its first.
function storeWork(entry) {
  if (IS_FIGURE) return false
  const before = recentWork()
  // An entry with the same content keeps its id: it may be the only copy of what another tab shows.
  const {id} = before.find(({link}) => link === entry.link) ?? entry
  const others = before.filter((other) => other.id !== id && other.id !== entry.id)
  const entries = [{...entry, id, time: timeNow()}, ...others].slice(0, RECENT_LIMIT)
  while (entries.length && !writeItem("localStorage", recentKey(), entries)) entries.pop() // make room
  return before[0]?.id !== id || before.length !== entries.length
}

// The address lags behind a drag, and holds only what the server has answered. So the tab also remembers its
// latest state, under a mark that tells this entry of the tab's history from the others.
const tabKey = () => `${PREFIX}tab:${document.body.dataset.page}`
const tabState = {mark: Math.random()}
const remember = (news) => writeItem("sessionStorage", tabKey(), Object.assign(tabState, news))

function stateBeforeLoading() {
  const state = readItem("sessionStorage", tabKey())
  if (!state) return {}
  const reloaded = performance.getEntriesByType("navigation")[0]?.type === "reload"
  // The browser's error page wipes the mark. So does a reload that overtakes a change of address.
  const addresses = reloaded ? [state.address, state.earlierAddress] : [state.address]
  if (state.mark !== history.state && !addresses.includes(location.href)) return {}
  // A duplicated tab has the same state, but must not store its work over the original's.
  return reloaded ? state : {...state, work: null}
}

let wantedFragment = null
let addressTimer = null

// A page is a figure or not from the start, so a change of address to or from one loads it afresh.
let leaving = false
addEventListener("hashchange", (event) => {
  if (!IS_FIGURE && !namesFigure(location.hash)) return
  event.stopImmediatePropagation()
  leaving = true
  wantedFragment = null
  location.reload()
})

// A figure keeps the address that its author gave it.
function showFragment(fragment) {
  if (IS_FIGURE || leaving) return
  wantedFragment = fragment
  if (addressTimer !== null) return
  flushFragment()
  addressTimer = setTimeout(() => {
    addressTimer = null
    if (wantedFragment !== null) showFragment(wantedFragment)
  }, ADDRESS_MS)
}

function flushFragment() {
  if (wantedFragment === null) return
  const earlierAddress = location.href
  // A needless change could land on the entry that Back is just bringing up.
  if (location.hash !== `#${wantedFragment}`) history.replaceState(tabState.mark, "", `#${wantedFragment}`)
  remember({address: location.href, earlierAddress})
  wantedFragment = null
}
