// What opens over the table: a showdown, the score sheet and the pile.
import { byId, dialog, make, makeTable } from "./dom.mjs";
import { layOut, printed, stillCard } from "./faces.mjs";
import { YOU } from "./match.mjs";

const [BOX_BONUS, GAME_BONUS] = [25, 100];

/** @param {string} title @param {string} closing @param {HTMLElement[]} content */
function openPanel(title, closing, ...content) {
  byId("panel-title").textContent = title;
  byId("panel-body").replaceChildren(...content);
  byId("close").textContent = closing;
  if (!dialog("panel").open) dialog("panel").showModal();
}

/** The rows that `gin_env.settle` adds up, with its usual bonuses. @param {import("../okgin.d.mts").Game} game */
function settlement({ results, scores, winner }) {
  const bySeat = (/** @type {(seat: number) => number} */ amount) => [YOU, 1 - YOU].map(amount);
  const boxes = bySeat((seat) => BOX_BONUS * results.filter((result) => result.winner === seat).length);
  const game = bySeat((seat) => (seat === winner ? GAME_BONUS : 0));
  const shutout = bySeat((seat) => (scores[1 - seat] ? 0 : game[seat]));
  const totals = bySeat((seat) => scores[seat] + boxes[seat] + game[seat] + shutout[seat]);
  return [
    ["Boxes", ...boxes],
    ["Game", ...game],
    ["Shutout", ...shutout],
    ["Settled", ...totals],
  ];
}

/** @param {import("./match.mjs").Match} match */
function scoreSheet({ game, settings }) {
  const hands = game.results.map(({ kind, winner, points }, at) => [
    `${at + 1}. ${kind}`,
    ...[YOU, 1 - YOU].map((seat) => (seat === winner ? points : "")),
  ]);
  return makeTable(
    ["Hand", "You", "Bot"],
    [...hands, ["Total", ...game.scores], ...(settings.settle && game.over ? settlement(game) : [])],
  );
}

/** @param {NonNullable<import("../okgin.d.mts").HandResult["showdown"]>} showdown @param {import("../okgin.d.mts").HouseRules} rules @param {boolean} doubled */
function sumOf({ kind, points, knocker, defender }, rules, doubled) {
  const single = doubled ? points / 2 : points;
  const sums = {
    gin: `${single - defender.deadwood} for gin + ${defender.deadwood} deadwood`,
    undercut: `${rules.undercut_bonus} for the undercut + ${knocker.deadwood} − ${defender.deadwood}`,
  };
  return `${sums[/** @type {keyof sums} */ (kind)] ?? `${defender.deadwood} − ${knocker.deadwood}`}${doubled ? ", doubled" : ""} = ${points}`;
}

/** @param {import("./match.mjs").Match} match */
export function openShowdown(match) {
  const { game } = match;
  const { kind, winner, points, showdown } = game.results[game.results.length - 1];
  const content = [make("p", "", "The hand is drawn, and nobody scores.")];
  if (showdown) {
    const youKnocked = (winner === YOU) !== (kind === "undercut");
    const hand = (/** @type {boolean} */ yours) => {
      const spread = yours === youKnocked ? showdown.knocker : showdown.defender;
      const how =
        yours === youKnocked
          ? kind === "gin"
            ? " went gin"
            : " knocked"
          : spread.layoffs.length
            ? printed(` laid off ${spread.layoffs.join(" ")}`)
            : "";
      return [
        make("p", "", `${yours ? "You" : "The bot"}${how}: deadwood ${spread.deadwood}`),
        make("div", "hand small", ...layOut(spread)),
      ];
    };
    const doubled = game.rules.spades_double && game.records()[game.results.length - 1].upcard[1] === "S";
    content.splice(
      0,
      1,
      ...hand(false),
      ...hand(true),
      make("p", "", make("strong", "", sumOf(showdown, game.rules, doubled))),
    );
  }
  const scorer = winner === null ? "" : `: ${winner === YOU ? "you score" : "the bot scores"} ${points}`;
  const ending = game.winner === null ? "Nobody wins" : game.winner === YOU ? "You win" : "The bot wins";
  if (game.over) content.push(make("p", "", make("strong", "", `${ending} the match.`)), scoreSheet(match));
  else content.push(make("p", "", `You ${game.scores[YOU]}, the bot ${game.scores[1 - YOU]}.`));
  openPanel(kind[0].toUpperCase() + kind.slice(1) + scorer, game.over ? "Close" : "Next hand", ...content);
}

/** @param {import("./match.mjs").Match} match */
export function openScoreSheet(match) {
  openPanel("Score sheet", "Close", scoreSheet(match));
}

/** @param {import("./match.mjs").Match} match */
export function openPile(match) {
  openPanel("The pile, from the bottom up", "Close", make("div", "hand small", ...match.seen.pile.map(stillCard)));
}
