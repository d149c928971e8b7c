// Cards and moves as text, read as Python reads them.
export const RANKS = "A23456789TJQK";
export const SUITS = "SHDC";
export const CARDS = [...SUITS].flatMap((suit) => [...RANKS].map((rank) => rank + suit));
export const MOVES = [
  ...["discard", "knock"].flatMap((verb) => CARDS.map((card) => `${verb} ${card}`)),
  "stock",
  "take",
  "pass",
];
const RUN_TOGETHER = new RegExp(`^(?:(?:[${RANKS}][${SUITS}])+|(?:[${SUITS}][${RANKS}])+)$`);

/** A value for a message. @param {unknown} value */
export function brief(value) {
  const text = typeof value === "string" ? `'${value}'` : (JSON.stringify(value) ?? String(value));
  return text.length <= 60 ? text : `${text.slice(0, 57)}...`;
}

/** @param {string} what @param {unknown} value @param {number} low @param {number} high */
export function wholeNumber(what, value, low, high) {
  if (typeof value === "number" && Number.isInteger(value) && value >= low && value <= high) return value;
  throw new Error(`${what} must be a whole number from ${low} to ${high}, not ${brief(value)}`);
}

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
  const index = Math.max(CARDS.indexOf(plain), CARDS.indexOf([...plain].reverse().join("")));
  if (index < 0) throw new Error(`${brief(card)} is not a card: write a rank from ${RANKS}, then a suit from ${SUITS}`);
  return index;
}

/** @param {unknown} cards */
export function parseCards(cards) {
  const split = (/** @type {string} */ word) =>
    RUN_TOGETHER.test(plainCard(word)) ? plainCard(word).match(/../g) : word;
  const listed = typeof cards === "string" ? (cards.match(/[^\s,;]+/g) ?? []).flatMap(split) : cards;
  if (!Array.isArray(listed))
    throw new Error(`the hand must be a list of cards or one string of them, not ${brief(cards)}`);
  const indices = Array.from(listed, parseCard);
  const repeated = indices.find((card, at) => indices.indexOf(card) < at);
  if (repeated !== undefined) throw new Error(`duplicate card ${CARDS[repeated]} in the hand`);
  return indices;
}

/** @param {unknown} move */
export function parseMove(move) {
  const [verb, card, ...rest] = typeof move === "string" ? move.trim().toLowerCase().split(/\s+/) : [];
  const withCard = (verb === "discard" || verb === "knock") && card && !rest.length;
  const action = withCard ? MOVES.indexOf(`${verb} ${CARDS[parseCard(card)]}`) : card ? -1 : MOVES.indexOf(verb);
  if (action >= 0) return action;
  throw new Error(`${brief(move)} is not a move: write 'discard CARD', 'knock CARD', 'stock', 'take' or 'pass'`);
}

/** The discard pile, from the bottom up. @param {string} upcard @param {string[]} moves */
export function pileAfter(upcard, moves) {
  const pile = [upcard];
  for (const move of moves) {
    if (move === "take") pile.pop();
    else if (move.includes(" ")) pile.push(move.slice(-2));
  }
  return pile;
}
