// A table's cells, as in a spreadsheet: Enter and the arrows move between them, and a block can be pasted.
function handleCells(pane, send) {
  const isCell = (node) => node.matches?.("input[data-cell]")

  function neighbour(cell, down, across) {
    const row = cell.closest("tr")
    const column = [...row.querySelectorAll("input")].indexOf(cell)
    return row.parentNode.rows[row.sectionRowIndex + down]?.querySelectorAll("input")[column + across]
  }

  pane.addEventListener("focusin", ({target}) => isCell(target) && target.select())

  pane.addEventListener("keydown", (event) => {
    const {target: cell, key, shiftKey} = event
    if (!isCell(cell) || event.isComposing) return
    if (key === "Escape" && cell.value !== cell.defaultValue) {
      event.preventDefault() // the dialog stays
      cell.value = cell.defaultValue
      cell.dispatchEvent(new Event("revert", {bubbles: true}))
      return cell.select()
    }
    // Left and right move the caret until it is at that end of the text.
    const step = {
      Enter: [shiftKey ? -1 : 1, 0],
      ArrowDown: [1, 0],
      ArrowUp: [-1, 0],
      ArrowLeft: !shiftKey && cell.selectionStart === 0 && [0, -1],
      ArrowRight: !shiftKey && cell.selectionEnd === cell.value.length && [0, 1],
    }[key]
    const next = step && neighbour(cell, ...step)
    if (next) {
      event.preventDefault()
      next.focus()
    } else if (key === "Enter") {
      cell.select()
    }
  })

  pane.addEventListener("paste", (event) => {
    const cell = isCell(event.target) ? event.target : null
    const table = cell?.closest("table") ?? event.target.closest?.("dialog")?.querySelector(".grid table")
    const text = event.clipboardData.getData("text/plain")
    if (!table || (cell && !/[\t\n;]|[\d%],?\s+[\d.]/.test(text.trim()))) return
    event.preventDefault()
    event.stopPropagation() // or the page would open it as a graph
    cell?.dispatchEvent(new Event("revert", {bubbles: true}))
    send(table, {text, cell: Number((cell ?? table.querySelector("[autofocus]")).dataset.cell)})
  })
}
