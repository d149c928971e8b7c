// Making elements. Text only ever goes in as text.

/** @param {string} id */
export const byId = (id) => /** @type {HTMLButtonElement} */ (document.getElementById(id));

/** @param {string} tag @param {string} className @param {(Node | string)[]} children */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/** @param {string} text @param {() => unknown} onclick @param {object} [properties] */
export const makeButton = (text, onclick, properties = {}) =>
  Object.assign(make("button", "", text), { type: "button", onclick: () => void onclick() }, properties);

/** @param {string[]} headings @param {(Node | string | number)[][]} rows */
export function makeTable(headings, rows) {
  const row = (/** @type {string} */ tag, /** @type {(Node | string | number)[]} */ cells) =>
    make("tr", "", ...cells.map((cell) => make(tag, "", typeof cell === "number" ? String(cell) : cell)));
  const table = make("table", "", row("th", headings), ...rows.map((cells) => row("td", cells)));
  return Object.assign(make("div", "scroll", table), { tabIndex: 0, role: "group", ariaLabel: headings.join(", ") });
}

/** @param {string[]} sentences */
export const makeList = (sentences) => make("ul", "", ...sentences.map((sentence) => make("li", "", sentence)));
