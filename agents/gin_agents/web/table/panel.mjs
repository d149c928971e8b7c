// The one dialog, which shows each panel in turn.
import { byId, makeButton } from "../viewer/dom.mjs";

/** @typedef {{id: string, text: string, act?: () => unknown, stays?: boolean}} Action */

const panel = /** @type {HTMLDialogElement} */ (document.getElementById("panel"));
let onLeave = () => {};

export const panelIsOpen = () => panel.open;

/** `quietly` skips what the panel does on closing. */
export function closePanel({ quietly = false } = {}) {
  const left = onLeave;
  onLeave = () => {};
  panel.close();
  if (!quietly) left();
}

/** The last action is the one that Enter takes. An action closes the panel first, unless it `stays`.
 * @param {string} title @param {(Node | string)[]} content @param {Action[]} actions
 * @param {{onClose?: () => void, onKey?: (event: KeyboardEvent) => void}} [handlers] */
export function openPanel(title, content, actions = [{ id: "close", text: "Close" }], { onClose, onKey } = {}) {
  const press = (/** @type {Action} */ { act, stays }) => {
    if (!stays) closePanel();
    act?.();
  };
  const buttons = actions.map((action) => makeButton(action.text, () => press(action), { id: action.id }));
  const confirming = Object.assign(buttons[buttons.length - 1], { className: "primary" });
  onLeave = onClose ?? (() => {});
  byId("panel-title").textContent = title;
  byId("panel-body").replaceChildren(...content);
  byId("panel-actions").replaceChildren(...buttons);
  panel.onkeydown = (event) => {
    event.stopPropagation();
    if (
      event.key === "Escape" ||
      (event.key === "Enter" && !(/** @type {Element} */ (event.target).matches("button, summary")))
    ) {
      event.preventDefault();
      if (event.key === "Escape") closePanel();
      else confirming.click();
    } else onKey?.(event);
  };
  panel.onclose = () => panel.open || closePanel(); // as by a phone's Back
  if (!panel.open) panel.showModal();
  byId("panel-body").scrollTop = 0;
  confirming.focus();
}

/** @param {string} title @param {string} question @param {string} text @param {() => void} act */
export const confirmFirst = (title, question, text, act) =>
  openPanel(
    title,
    [question],
    [
      { id: "close", text: "Cancel" },
      { id: "confirm", text, act },
    ],
  );
