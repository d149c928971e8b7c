// The bot's move at a level, as Python's `Player.move` gives it.
import { MOVES, cardOf, parseCard } from "./cards.mjs";
import { OkginError } from "./errors.mjs";
import { readPosition } from "./position.mjs";

const FINE = 1000;

/** @typedef {import("../okgin.d.mts").Move} Move */

/** In the position that was last set. @param {import("./engine.mjs").Engine} engine @param {number} level @param {number} seed */
function firstChoice(engine, level, seed) {
  const isOriginal = Number.isInteger(level) && level > 0;
  const numbers = [isOriginal ? level : Math.round(level * FINE), seed];
  return MOVES[engine.call(isOriginal ? "choose" : "choose_finely", numbers)];
}

/** Of a card that it would not have taken, since that may be one that it just took; or `move`, if there is none.
 * The snapshot must be the position that was last set.
 * @param {import("./engine.mjs").Engine} engine @param {Record<string, any>} snapshot @param {Move} move @param {() => Move} choose */
function safeDiscard(engine, snapshot, move, choose) {
  const others = engine.legalMoves().filter((other) => cardOf(other) !== cardOf(move));
  const handAfter = (/** @type {Move} */ discard) =>
    /** @type {string[]} */ (snapshot.hand).filter((card) => card !== cardOf(discard));

  /** @param {Move} discard */
  function wouldTake(discard) {
    const before = { ...snapshot, hand: handAfter(discard), discard_pile: [...snapshot.discard_pile, cardOf(discard)] };
    return [null, "offer"].some((phase) => {
      try {
        readPosition(engine, { ...before, phase });
      } catch (error) {
        if (phase && error instanceof OkginError) return false; // it is too late in the hand for an offer
        throw error;
      }
      return choose() === "take";
    });
  }

  if (!wouldTake(move)) return move;
  const deadwoodAfter = (/** @type {Move} */ other) => engine.arrange(handAfter(other).map(parseCard)).deadwood;
  const otherKind = (/** @type {Move} */ other) => Number(other.startsWith("knock") !== move.startsWith("knock"));
  others.sort((a, b) => deadwoodAfter(a) - deadwoodAfter(b) || otherKind(a) - otherKind(b));
  return others.find((other) => !wouldTake(other)) ?? move;
}

/** `position` must be the one that was last set.
 * @param {import("./engine.mjs").Engine} engine @param {import("./position.mjs").Checked} position
 * @param {number} level @param {number} seed @returns {Move} */
export function chooseMove(engine, position, level, seed) {
  return guardedMove(engine, position, firstChoice(engine, level, seed), level, seed);
}

/** The move, or from a bare snapshot another, if it might throw back a card just taken.
 * @param {import("./engine.mjs").Engine} engine @param {import("./position.mjs").Checked} position
 * @param {Move} move @param {number} level @param {number} seed @returns {Move} */
export function guardedMove(engine, { bare }, move, level, seed) {
  const choose = () => firstChoice(engine, level, seed);
  if (!bare || move === "stock" || move === "pass") return move;
  if (move !== "take") return safeDiscard(engine, bare, move, choose);
  const refusal = engine.legalMoves().includes("pass") ? "pass" : "stock";
  const [card] = bare.discard_pile.slice(-1);
  const after = { ...bare, hand: [...bare.hand, card], discard_pile: bare.discard_pile.slice(0, -1), phase: null };
  readPosition(engine, after);
  return cardOf(safeDiscard(engine, after, choose(), choose)) === card ? refusal : move;
}
