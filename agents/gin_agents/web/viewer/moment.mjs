// One move of a recorded hand: the table just after it, and what happened in words.
import { cardOf } from "../library/cards.mjs";
import { make, makeList } from "./dom.mjs";
import { laidOut, printed, stillCard } from "./faces.mjs";
import { asAdvice, asNews, holdingKey } from "./steps.mjs";

/** @typedef {import("./viewer.mjs").ViewedHand} Hand */
/** @typedef {import("./steps.mjs").Step} Move */

/** @param {string} name */
export const asSubject = (name) => (["you", "the bot"].includes(name) ? name[0].toUpperCase() + name.slice(1) : name);

/** @param {Hand} hand @param {Move} step @param {Move} after @param {import("./viewer.mjs").Note} [note] */
export function drawFelt(hand, step, after, note) {
  const { record, showdown } = hand;
  const better = note?.better === "take" ? step.top : cardOf(note?.better ?? "");
  const marks = { [better ?? ""]: "better", [step.card ?? ""]: "played" };
  const side = (/** @type {number} */ seat) => {
    const laid = !step.move && showdown && (seat === step.seat ? showdown.defender : showdown.knocker);
    const spread = laid || hand.spreads[holdingKey(after.held[seat])];
    const name = make("span", "", asSubject(record.players[seat]));
    return [
      make("p", "name", name, `: deadwood ${spread.deadwood}, score ${record.scores[seat]}`),
      laidOut(spread, marks),
    ];
  };
  const top = after.top ? stillCard(after.top) : make("span", "card empty");
  if (after.top && marks[after.top]) top.classList.add(marks[after.top]);
  const stakes = (hand.limit ? `Knock at ${hand.limit}` : "Gin only") + (hand.multiplier > 1 ? ", doubled" : "");
  const middle = make("div", "between", `${after.stock.length} in the stock`, make("span", "card back"), top, stakes);
  return [...side(1 - hand.seat), middle, ...side(hand.seat).reverse()];
}

/** @param {boolean} withMistakes */
export const keyToMarks = (withMistakes) =>
  [
    ["swatch played", "the card moved"],
    ...(withMistakes ? [["swatch better", "the better card"]] : []),
    ["line", "a meld"],
    ["line laid-off", "laid off"],
  ]
    .map(([kind, meaning]) => make("span", "", make("i", kind), meaning))
    .concat(withMistakes ? [make("span", "mistake", "? a mistake")] : []);

/** A drawn hand also leaves the score at nil, and the match goes on. @param {Hand} hand @param {Hand} [before] */
export function beginsAMatch({ record }, before) {
  const isAtNil = (/** @type {number[]} */ scores) => scores.every((score) => score === 0);
  const earlier = before?.record;
  const goesOn =
    earlier?.result?.winner === null && isAtNil(earlier.scores) && `${earlier.players}` === `${record.players}`;
  return isAtNil(record.scores) && !goesOn;
}

/** @param {Hand} hand */
function endingInWords({ record: { players, scores, result }, target }) {
  if (!result) return ["The hand was left here."];
  const { kind, winner, points } = result;
  const scorer = winner === null ? "nobody scored" : `${players[winner]} scored ${points}`;
  const lines = [`${kind[0].toUpperCase()}${kind.slice(1)}: ${scorer}.`];
  if (winner === null || scores[winner] + points < target) return lines;
  return [
    ...lines,
    `${asSubject(players[winner])} won the match, ${scores[winner] + points} to ${scores[1 - winner]}.`,
  ];
}

/** @param {Hand} hand @param {Move} step @param {import("./viewer.mjs").Note} [note] */
export function narration(hand, { seat, move, card, top }, note) {
  if (!move) return endingInWords(hand).map((line) => make("p", "", make("strong", "", line)));
  const done = make("p", "", make("strong", "", `${asSubject(hand.record.players[seat])} ${asNews(move, card)}.`));
  if (!note?.better) return [done];
  const verdict = note.cost ? `That cost about ${note.cost.toFixed(1)} points.` : "The bot disagrees.";
  done.append(" ", make("span", "mistake", verdict));
  const better = make("p", "", make("strong", "better-move", `Better: ${asAdvice(note.better, top)}.`));
  return [done, better, makeList((note.reasons ?? []).map(printed))];
}
