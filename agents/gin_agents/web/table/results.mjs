// How a hand or the match ended, and the score sheet.
import { make, makeTable } from "../viewer/dom.mjs";
import { laidOut, printed } from "../viewer/faces.mjs";
import { YOU } from "./match.mjs";

const [BOX_BONUS, GAME_BONUS] = [25, 100];

/** The rows that `gin_env.settle` adds up, with its usual bonuses. @param {import("../okgin.d.mts").Game} game */
export function settlement({ results, scores, winner }) {
  const bySeat = (/** @type {(seat: number) => number} */ amount) => [YOU, 1 - YOU].map(amount);
  const boxes = bySeat((seat) => BOX_BONUS * results.filter((result) => result.winner === seat).length);
  const game = bySeat((seat) => (seat === winner ? GAME_BONUS : 0));
  const shutout = bySeat((seat) => (scores[1 - seat] ? 0 : game[seat]));
  const totals = bySeat((seat) => scores[seat] + boxes[seat] + game[seat] + shutout[seat]);
  return Object.entries({ Boxes: boxes, Game: game, Shutout: shutout, Settled: totals }).map((row) => row.flat());
}

/** The engine's word for the ending, or "big gin" or "tie". @param {import("./match.mjs").Match} match @param {number} hand */
function endingOf(match, hand) {
  const { kind, showdown } = match.game.results[hand];
  if (kind !== "gin" || match.game.rules.big_gin_bonus === null) return kind === "draw" && showdown ? "tie" : kind;
  const [{ held, seat }] = match.stepsOfHand(hand).slice(-2);
  return match.bot.arrange(held[seat]).deadwood ? kind : "big gin";
}

/** @param {import("./match.mjs").Match} match */
export function scoreSheet(match) {
  const { game, settings } = match;
  const hands = game.results.map(({ winner, points }, at) => [
    `${at + 1}. ${endingOf(match, at)}`,
    ...[YOU, 1 - YOU].map((seat) => (seat === winner ? points : "")),
  ]);
  const settled = settings.settle && game.over ? settlement(game) : [];
  return makeTable(["Hand", "You", "Bot"], [...hands, ["Total", ...game.scores], ...settled]);
}

/** @param {import("../okgin.d.mts").Game} game */
export function matchOutcome({ winner, scores }) {
  const who = winner === null ? "Nobody wins" : winner === YOU ? "You win" : "The bot wins";
  return `${who} the match, ${Math.max(...scores)} to ${Math.min(...scores)}.`;
}

/** @param {string} ending @param {NonNullable<import("../okgin.d.mts").HandResult["showdown"]>} showdown @param {number} multiplier */
function sumOf(ending, { points, knocker, defender }, multiplier) {
  if (ending === "tie") return "The deadwood is equal, so nobody scores.";
  const single = points / multiplier;
  let sum = `${defender.deadwood} − ${knocker.deadwood}`;
  if (ending.endsWith("gin")) sum = `${single - defender.deadwood} for ${ending} + ${defender.deadwood} deadwood`;
  if (ending === "undercut") {
    sum = `${single - knocker.deadwood + defender.deadwood} for the undercut + ${knocker.deadwood} − ${defender.deadwood}`;
  }
  return `${multiplier > 1 ? `(${sum}) × ${multiplier} for the spade upcard` : sum} = ${points}`;
}

/** The title and the content that tell of the latest hand. @param {import("./match.mjs").Match} match */
export function showdownOf(match, isPractice = false) {
  const [{ game, bot }, hand] = [match, match.game.results.length - 1];
  const [{ winner, points, showdown }, ending] = [game.results[hand], endingOf(match, hand)];
  const [{ seat: lastMover }, { held }] = match.stepsOfHand(hand).slice(-2);
  const side = (/** @type {number} */ seat) => {
    const spread = showdown?.[seat === lastMover ? "knocker" : "defender"] ?? bot.arrange(held[seat]);
    let how = spread.layoffs.length ? printed(` laid off ${spread.layoffs.join(" ")}`) : "";
    if (showdown && seat === lastMover) how = ending.endsWith("gin") ? ` went ${ending}` : " knocked";
    return [make("p", "", `${seat === YOU ? "You" : "The bot"}${how}: deadwood ${spread.deadwood}`), laidOut(spread)];
  };
  const left = game.rules.stock_wall ? `is down to ${game.rules.stock_wall}` : "has run out";
  const sum = showdown
    ? sumOf(ending, showdown, match.stakes[hand].multiplier)
    : `The stock ${left} and nobody has knocked, so the hand is drawn.`;
  const standing = game.over ? matchOutcome(game) : `You ${game.scores[YOU]}, the bot ${game.scores[1 - YOU]}.`;
  const scorer = winner === null ? "nobody scores" : `${winner === YOU ? "you score" : "the bot scores"} ${points}`;
  const content = [
    ...(lastMover === YOU ? [] : [make("p", "", match.botsTurn(hand))]),
    ...[1 - YOU, YOU].flatMap(side),
    make("p", "", make("strong", "", sum)),
  ];
  if (isPractice)
    return { title: `Practice only: ${ending}`, content: [...content, make("p", "", "Your match is not changed.")] };
  content.push(
    make("p", "", make(game.over ? "strong" : "span", "", standing)),
    ...(game.over ? [scoreSheet(match)] : []),
  );
  return { title: `${ending[0].toUpperCase()}${ending.slice(1)}: ${scorer}`, content };
}
