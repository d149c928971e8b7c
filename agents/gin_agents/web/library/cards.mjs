// Cards and moves as text, read as Python reads them.
import { OkginError, brief } from "./errors.mjs";

/** @typedef {import("../okgin.d.mts").Card} Card */
/** @typedef {import("../okgin.d.mts").Move} Move */

export const RANKS = "A23456789TJQK";
export const SUITS = "SHDC";
export const CARDS = /** @type {Card[]} */ ([...SUITS].flatMap((suit) => [...RANKS].map((rank) => rank + suit)));
export const MOVES = /** @type {Move[]} */ ([
  ...["discard", "knock"].flatMap((verb) => CARDS.map((card) => `${verb} ${card}`)),
  ...["stock", "take", "pass"],
]);
const RUN_TOGETHER = new RegExp(`^(?:(?:[${RANKS}][${SUITS}])+|(?:[${SUITS}][${RANKS}])+)$`);

/** The card that a discard or a knock names. @param {string} move */
export const cardOf = (move) => /** @type {Card | undefined} */ (move.split(" ")[1]);

/** @param {string} text */
function plainCard(text) {
  const lettered = text.replace(/[♠♥♦♣♤♡♢♧]/g, (symbol) => SUITS["♠♥♦♣♤♡♢♧".indexOf(symbol) % 4]);
  return lettered
    .trim()
    .toUpperCase()
    .replace(/\ufe0e|\ufe0f/g, "")
    .replaceAll("10", "T");
}

/** @param {unknown} card */
export function parseCard(card) {
  const plain = typeof card === "string" ? plainCard(card) : "";
  const index = CARDS.findIndex((each) => each === plain || each[1] + each[0] === plain);
  if (index >= 0) return index;
  const how = `write a rank from ${RANKS}, then a suit from ${SUITS}`;
  throw new OkginError("bad-card", `${brief(card)} is not a card: ${how}`);
}

/** @param {unknown} cards */
export function parseCards(cards, what = "the hand") {
  const split = (/** @type {string} */ word) =>
    RUN_TOGETHER.test(plainCard(word)) ? plainCard(word).match(/../g) : word;
  const listed = typeof cards === "string" ? (cards.match(/[^\s,;]+/g) ?? []).flatMap(split) : cards;
  if (!Array.isArray(listed)) {
    throw new OkginError("bad-value", `${what} must be a list of cards or one string of them, not ${brief(cards)}`);
  }
  const indices = Array.from(listed.slice(0, CARDS.length + 1), parseCard); // any more must hold a duplicate
  const repeated = indices.find((card, at) => indices.indexOf(card) < at);
  if (repeated !== undefined) throw new OkginError("duplicate-card", `duplicate card ${CARDS[repeated]} in ${what}`);
  return indices;
}

/** @param {unknown} move */
export function parseMove(move) {
  const [verb, card, ...rest] = typeof move === "string" ? move.trim().toLowerCase().split(/\s+/) : [];
  const withCard = (verb === "discard" || verb === "knock") && card && !rest.length;
  const text = withCard ? `${verb} ${CARDS[parseCard(card)]}` : card ? "" : verb;
  const action = MOVES.findIndex((each) => each === text);
  if (action >= 0) return action;
  const how = "write 'discard CARD', 'knock CARD', 'stock', 'take' or 'pass'";
  throw new OkginError("bad-move", `${brief(move)} is not a move: ${how}`);
}

/** The discard pile, from the bottom up. @param {Card[]} dealt the upcard, if there is one @param {readonly Move[]} moves */
export function pileAfter(dealt, moves) {
  const pile = [...dealt];
  for (const move of moves) {
    const card = cardOf(move);
    if (card) pile.push(card);
    else if (move === "take") pile.pop();
  }
  return pile;
}
