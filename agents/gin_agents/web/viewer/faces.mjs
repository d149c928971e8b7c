// Drawing cards, and naming them for people and for screen readers.
import { RANKS, SUITS } from "../library/cards.mjs";
import { make } from "./dom.mjs";

const RANK_NAMES = [
  "ace",
  "two",
  "three",
  "four",
  "five",
  "six",
  "seven",
  "eight",
  "nine",
  "ten",
  "jack",
  "queen",
  "king",
];
const SUIT_NAMES = ["spades", "hearts", "diamonds", "clubs"];
// For two to ten: the heights of the pairs of pips at the sides, and of those in the middle.
const PIPS = [
  [[], [30, 110]],
  [[], [30, 70, 110]],
  [[30, 110], []],
  [[30, 110], [70]],
  [[30, 70, 110], []],
  [[30, 70, 110], [50]],
  [
    [30, 70, 110],
    [50, 90],
  ],
  [[30, 57, 83, 110], [70]],
  [
    [30, 57, 83, 110],
    [43, 97],
  ],
];
const TURNED = 'transform="rotate(180 50 70)"';

/** @param {string} card */
export const spoken = (card) => `${RANK_NAMES[RANKS.indexOf(card[0])]} of ${SUIT_NAMES[SUITS.indexOf(card[1])]}`;

/** Text with each card's name as it is printed on the card. @param {string} text */
export const printed = (text) =>
  text.replace(/\b([A2-9TJQK])([SHDC])\b/g, (_, rank, suit) => rank.replace("T", "10") + "♠♥♦♣"[SUITS.indexOf(suit)]);

/** @param {string} card */
function faceOf([rank, suit]) {
  const pip = (/** @type {number} */ x, /** @type {number} */ y, size = 19) =>
    `<use href="#${suit}" x="${x - size / 2}" y="${Math.min(y, 140 - y) - size / 2}" width="${size}" height="${size}" ${y > 70 ? TURNED : ""}/>`;
  const twice = (/** @type {string} */ half) => `${half}<g ${TURNED}>${half}</g>`;
  const index =
    rank === "T"
      ? '<text x="14" y="25" textLength="23" lengthAdjust="spacingAndGlyphs">10</text>'
      : `<text x="14" y="25">${rank}</text>`;
  const [sides, middle] = PIPS[RANKS.indexOf(rank) - 1] ?? [[], []];
  let centre = [...sides.flatMap((y) => [pip(36, y), pip(64, y)]), ...middle.map((y) => pip(50, y))].join("");
  if (rank === "A") centre = pip(50, 70, 46);
  if ("JQK".includes(rank)) {
    const frame = '<rect x="26" y="16" width="48" height="108" rx="3" fill="#f7f0dc" stroke="#3567b0"/>';
    centre = frame + twice(`<use href="#figure"/><use href="#${rank}"/>`);
  }
  return `<svg viewBox="0 0 100 140" aria-hidden="true">${twice(index + pip(14, 39, 17))}${centre}</svg>`;
}

/** Makes an element show a card, or an empty place. @param {HTMLElement} element @param {string | undefined} card */
export function showCard(element, card, label = card ? spoken(card) : "empty") {
  element.className = card ? `card${"HD".includes(card[1]) ? " red" : ""}` : "card empty";
  element.innerHTML = card ? faceOf(card) : "";
  element.dataset.card = card ?? "";
  element.append(make("span", "unseen", label));
  return element;
}

/** @param {string} card */
export const stillCard = (card) => showCard(make("span", ""), card);

/** A hand's cards in a row, with a line under each meld.
 * @param {import("../okgin.d.mts").Spread} spread @param {Record<string, string>} marks a class for some cards */
export function laidOut({ melds, layoffs, unmelded }, marks = {}) {
  const draw = (/** @type {string} */ card) => {
    const element = stillCard(card);
    if (marks[card]) element.classList.add(marks[card]);
    return element;
  };
  const group = (/** @type {string[]} */ cards, ariaLabel = "meld", className = "meld") =>
    Object.assign(make("span", className, ...cards.map(draw)), { role: "group", ariaLabel });
  const laidOff = layoffs.length ? [group(layoffs, "laid off", "meld laid-off")] : [];
  return make("div", "row", ...melds.map((meld) => group(meld)), ...laidOff, ...unmelded.map(draw));
}
