/** On a phone, shows each row of a table that does not fit as a block of labelled values. */

const phone = matchMedia("(max-width: 48rem)");

/** @param {HTMLTableElement} table */
function overflows(table) {
  const parent = /** @type {HTMLElement} */ (table.parentElement);
  const { paddingLeft, paddingRight } = getComputedStyle(parent);
  const padding = Number.parseFloat(paddingLeft) + Number.parseFloat(paddingRight);
  return table.offsetWidth > parent.clientWidth - padding + 1;
}

/** @param {HTMLTableElement} table */
function stack(table) {
  const titles = [...(table.tHead?.rows[0]?.cells ?? [])].map((cell) => cell.textContent?.trim());
  for (const cell of table.querySelectorAll("td")) {
    const title = titles[cell.cellIndex];
    if (title) cell.dataset.label = title;
    const hasContent = cell.textContent?.trim() || cell.querySelector("input, textarea, svg");
    cell.classList.toggle("blank", !hasContent);
  }
  table.classList.add("stacked");
}

export function fitTables() {
  for (const table of document.querySelectorAll("table")) {
    table.classList.remove("stacked");
    // A table scrolls instead if its rows make no sense alone, or its header holds its heading.
    const isList = table.matches(".table:not(.scrolls, :has(thead h2, [colspan], [rowspan]))");
    if (phone.matches && isList && overflows(table)) stack(table);
  }
}

phone.addEventListener("change", fitTables);
document.addEventListener("htmx:afterSettle", fitTables);
document.addEventListener("toggle", fitTables, true);
fitTables();
