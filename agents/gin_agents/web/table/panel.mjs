// The one dialog, which shows each panel in turn.
import { byId, makeButton } from "../viewer/dom.mjs";

/** @typedef {{id: string, text: string, act?: () => unknown, stays?: boolean, destroys?: boolean}} Action */

const panel = /** @type {HTMLDialogElement} */ (document.getElementById("panel"));
const [DOUBLE_TAP_MILLISECONDS, DOUBLE_TAP_PIXELS] = [450, 30];
let onLeave = () => {};
let showsTheMatch = false;

export const panelIsOpen = () => panel.open;

/** The second tap of a pair on a panel's button would land on whatever lay beneath it. */
export function ignoreSecondTaps() {
  /** @type {MouseEvent | null} */
  let tapInPanel = null;
  const filter = (/** @type {MouseEvent} */ tap) => {
    const first = tapInPanel;
    tapInPanel = panel.open && tap.detail ? tap : null; // a key's click has no detail
    if (!first || panel.open || !tap.detail || tap.timeStamp - first.timeStamp > DOUBLE_TAP_MILLISECONDS) return;
    if (Math.hypot(tap.clientX - first.clientX, tap.clientY - first.clientY) < DOUBLE_TAP_PIXELS) tap.stopPropagation();
  };
  document.addEventListener("click", filter, { capture: true });
}

/** For when the match has changed behind it. A form or a list stays. */
export function closeStalePanel() {
  if (showsTheMatch) closePanel({ quietly: true });
}

/** `quietly` skips what the panel does on closing. */
export function closePanel({ quietly = false } = {}) {
  const left = onLeave;
  onLeave = () => {};
  panel.close();
  if (!quietly) left();
}

/** Enter takes the last action, or the first if that one `destroys`. An action closes the panel first, unless it `stays`.
 * @param {string} title @param {(Node | string)[]} content @param {Action[]} actions
 * @param {{onClose?: () => void, onKey?: (event: KeyboardEvent) => void, ofTheMatch?: boolean}} [handlers] */
export function openPanel(
  title,
  content,
  actions = [{ id: "close", text: "Close" }],
  { onClose, onKey, ofTheMatch = false } = {},
) {
  const press = (/** @type {Action} */ { act, stays }) => {
    if (!stays) closePanel();
    act?.();
  };
  const buttons = actions.map((action) => makeButton(action.text, () => press(action), { id: action.id }));
  const confirming = buttons[actions[actions.length - 1].destroys ? 0 : buttons.length - 1];
  confirming.className = "primary";
  showsTheMatch = ofTheMatch;
  onLeave = onClose ?? (() => {});
  byId("panel-title").textContent = title;
  byId("panel-body").replaceChildren(...content);
  byId("panel-actions").replaceChildren(...buttons);
  panel.onkeydown = (event) => {
    event.stopPropagation();
    if (
      event.key === "Escape" ||
      (event.key === "Enter" && !(/** @type {Element} */ (event.target).matches("button, summary, [type=file]")))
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
      { id: "confirm", text, act, destroys: true },
    ],
    { ofTheMatch: true },
  );
