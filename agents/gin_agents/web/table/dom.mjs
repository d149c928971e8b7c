// Making elements. Text only ever goes in as text.

/** @param {string} id */
export const byId = (id) => /** @type {HTMLButtonElement} */ (document.getElementById(id));

/** @param {string} tag @param {string} className @param {(Node | string)[]} children */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/** @param {string[]} headings @param {(string | number)[][]} rows */
export function makeTable(headings, rows) {
  const row = (/** @type {string} */ tag, /** @type {(string | number)[]} */ cells) =>
    make("tr", "", ...cells.map((cell) => make(tag, "", String(cell))));
  return make("table", "", row("th", headings), ...rows.map((cells) => row("td", cells)));
}

/** @param {string} id */
export const dialog = (id) => /** @type {HTMLDialogElement} */ (document.getElementById(id));
