// A recorded hand, move by move, and its moves in words.
import { cardOf } from "../library/cards.mjs";
import { printed } from "./faces.mjs";

/** @typedef {import("../okgin.d.mts").Card} Card */
/** The table before a move, and the card that it moves. The last step has no move.
 * @typedef {{seat: number, move?: import("../okgin.d.mts").Move, card?: Card, held: Card[][], top?: Card, stock: Card[]}} Step */

/** @param {import("../okgin.d.mts").HandRecord} record @param {boolean} eleven whether the upcard is the non-dealer's */
export function stepsOf({ hands, upcard, stock: undrawn, dealer, moves }, eleven) {
  const cardsIn = (/** @type {string} */ text) => /** @type {Card[]} */ (text.split(" "));
  const [held, stock, pile] = [hands.map(cardsIn), cardsIn(undrawn), eleven ? [] : [upcard]];
  let seat = 1 - dealer;
  if (eleven) held[seat].push(upcard);
  return [...moves, undefined].map((move) => {
    /** @type {Step} */
    const step = { seat, move, held: held.map((cards) => [...cards]), top: pile.at(-1), stock: [...stock] };
    const thrown = move && cardOf(move);
    step.card = move === "stock" ? stock.shift() : move === "take" ? pile.pop() : thrown;
    if (thrown) pile.push(...held[seat].splice(held[seat].indexOf(thrown), 1));
    else if (step.card) held[seat].push(step.card);
    if (thrown || move === "pass") seat = 1 - seat;
    return step;
  });
}

/** @param {Card[]} cards */
export const holdingKey = (cards) => [...cards].sort().join("");

/** "Take the 7♥", as advice. @param {string} move @param {string} [top] */
export function asAdvice(move, top) {
  const plain = { stock: "Draw from the stock", take: `Take the ${top}`, pass: "Pass" }[move];
  return printed(plain ?? `${move.startsWith("knock") ? "Knock with" : "Discard"} the ${cardOf(move)}`);
}

/** "took the 7♥", as news. @param {string} move @param {string} [card] left out where it stays hidden */
export function asNews(move, card) {
  const drew = card ? `drew the ${card}` : "drew from the stock";
  const plain = { stock: drew, take: `took the ${card}`, pass: "passed" }[move];
  return printed(plain ?? `${move.startsWith("knock") ? "knocked with" : "discarded"} the ${cardOf(move)}`);
}

/** @param {number} number */
export const signed = (number, digits = 0) => `${number < 0 ? "−" : "+"}${Math.abs(number).toFixed(digits)}`;
