// Answering a knock whose melds have been declared, as Python's `defend` does.
import { CARDS, parseCard, parseCards } from "./cards.mjs";
import { OkginError, brief } from "./errors.mjs";

const [GIN_CARDS, MOST_MELDED] = [10, 11];

/** @param {number[]} cards */
const isSet = (cards) => cards.every((card) => card % 13 === cards[0] % 13);

/** @param {number[]} cards */
const isRun = (cards) =>
  cards.every((card) => CARDS[card][1] === CARDS[cards[0]][1]) &&
  Math.max(...cards) - Math.min(...cards) === cards.length - 1;

/** @param {unknown} given @param {number[]} hand */
function readMelds(given, hand) {
  if (!Array.isArray(given)) {
    throw new OkginError("bad-value", `the knocker's melds must be a list of melds, not ${brief(given)}`);
  }
  const melds = Array.from(given.slice(0, MOST_MELDED), (meld) => parseCards(meld, "a meld"));
  const named = (/** @type {number[]} */ cards) => cards.map((card) => CARDS[card]);
  const wrong = melds.find((meld) => meld.length < 3 || !(isSet(meld) || isRun(meld)));
  if (wrong) throw new OkginError("bad-value", `${brief(named(wrong).join(" "))} is not a meld`);
  const melded = melds.flat();
  parseCards(named([...hand, ...melded]), "the hand and the knocker's melds");
  if (melded.length <= MOST_MELDED) return melds;
  throw new OkginError("wrong-count", `the knocker's melds have at most ${MOST_MELDED} cards, not ${melded.length}`);
}

/** Runs come first, since a card that would also fit a set may be the link to another.
 * @param {number[]} cards @param {number[][]} melds */
function inPlayableOrder(cards, melds) {
  const layoffs = [];
  for (const fits of [isRun, isSet]) {
    const meldFor = (/** @type {number} */ card) => melds.findIndex((meld) => fits([...meld, card]));
    for (let at; (at = cards.findIndex((card) => meldFor(card) >= 0)) >= 0;) {
      const [card] = cards.splice(at, 1);
      const meld = meldFor(card);
      melds[meld].push(card);
      layoffs.push({ card: CARDS[card], meld });
    }
  }
  return layoffs;
}

/** @param {import("./engine.mjs").Engine} engine @param {unknown} hand @param {unknown} knockersMelds
 * @returns {import("../okgin.d.mts").Defence} */
export function defend(engine, hand, knockersMelds) {
  const cards = parseCards(hand);
  if (cards.length !== 10) throw new OkginError("wrong-count", `the hand must have 10 cards, not ${cards.length}`);
  const declared = readMelds(knockersMelds, cards);
  const open = declared.flat().length >= GIN_CARDS ? [] : declared;
  const { melds, layoffs, unmelded, deadwood } = engine.defend(
    cards,
    open.filter(isSet).flat(),
    open.filter(isRun).flat(),
  );
  return { melds, layoffs: inPlayableOrder(layoffs.map(parseCard), declared), unmelded, deadwood };
}
