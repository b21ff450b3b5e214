// The visitor's events that the server has yet to answer. The tab remembers them, and after a reload the
// "replay" event offers each to the panes and canvases; the one that sends it again prevents the default.
const MAX_JOURNAL_UPLOAD_BYTES = 1e6 // session storage takes about five times that
const STALL_MS = 2500
const CONTROL_WAIT_MS = 4000 // for a lesson or a table to be read, and its controls to appear

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms))

async function eventually(condition, ms) {
  for (const end = performance.now() + ms; !condition(); await pause(25)) {
    if (performance.now() > end) return false
  }
  return true
}

class Journal {
  events = []
  last = 0
  answered = 0
  remembered = true
  replaying = false // an event is replayed once at most, in case it is what brought the server down
  timer = null

  // `ping(number)` sends an event that does nothing.
  constructor(ping) {
    this.ping = ping
  }

  // Returns the number to send with the event. Of a drag or a run of typing, only the newest value counts.
  note(event) {
    const number = ++this.last
    if (this.replaying) return number
    if (event.gesture && event.gesture === this.events.at(-1)?.gesture) this.events.pop()
    const tooLarge = event.value?.size > MAX_JOURNAL_UPLOAD_BYTES
    this.events.push(tooLarge ? {number, lost: event.value.name} : {number, ...event})
    this.remembered = remember({events: this.events})
    if (this.timer === null) this.watch()
    return number
  }

  take(answered) {
    this.answered = answered
    this.events = this.events.filter(({number}) => number > answered)
    this.remembered = remember({events: this.events})
    clearTimeout(this.timer)
    this.timer = null
    showStall(false)
    if (this.events.length) this.watch()
  }

  // The server says nothing to an event from a pane that it has removed, so ask before calling it a stall.
  watch() {
    this.timer = setTimeout(() => {
      this.ping(++this.last)
      this.timer = setInterval(() => showStall(true), STALL_MS)
    }, STALL_MS)
  }

  // Send the events again, each after the answer to the last. Returns how many found no taker.
  async replay(events) {
    let missed = 0
    this.replaying = true
    for (const detail of events) {
      const taken = () => !dispatchEvent(new CustomEvent("replay", {detail, cancelable: true}))
      if (!(await eventually(taken, missed || detail.lost ? 0 : CONTROL_WAIT_MS))) missed++
      const number = this.last
      await eventually(() => this.answered >= number, CONTROL_WAIT_MS)
    }
    this.replaying = false
    return missed
  }
}
