// A hint: the bot's move and its reasons at once, and then what the coach's playouts make of it.
import { byId, make, makeButton, makeList, makeTable } from "../viewer/dom.mjs";
import { printed } from "../viewer/faces.mjs";
import { asAdvice, signed } from "../viewer/steps.mjs";
import { openPanel } from "./panel.mjs";

const HINT_MILLISECONDS = 750; // between one answer and the next

/** @param {import("../okgin.d.mts").Hint & {isFinal: boolean}} hint */
function figuresOf({ options, close, worse, isFinal }) {
  const verdictOn = (/** @type {import("../okgin.d.mts").Move} */ move) =>
    close.includes(move) ? "close" : worse.includes(move) ? "worse" : "not clear";
  const rows = options.map(({ move, points, match_win: wins }, at) => [
    printed(move),
    at === 0 ? "the hint" : verdictOn(move),
    points ? `${signed(points.mean, 1)} ± ${(points.high - points.mean).toFixed(1)}` : "",
    wins ? `${Math.round(100 * wins.mean)}%` : "",
  ]);
  const worlds = Math.max(...options.map((option) => option.worlds ?? 0));
  const method = `The bot played each move out for both sides, on up to ${worlds} guesses at the hidden cards. Points are this
    hand's, with 95% intervals. Verdicts compare the moves on the same guesses, which is far more exact.
    The hint is the bot's own move, unless another is clearly better for the match.`;
  const working = isFinal ? [] : [make("p", "", "Still working…")];
  return [...working, makeTable(["Move", "Verdict", "Points", "Match"], rows), make("small", "", method)];
}

/** @param {{move: string, reasons: string[], close?: string[]}} hint @param {string | undefined} top @param {Node} corner */
function drawHint({ move, reasons, close = [] }, top, corner) {
  const headline = make("span", "", make("strong", "", `${asAdvice(move, top)}.`), close.length ? " It is close." : "");
  byId("advice").replaceChildren(make("p", "", headline, corner), makeList(reasons.map(printed)));
}

/** @param {import("./match.mjs").Match} match @param {import("./coaching.mjs").Coach} coach
 * @param {(move: string) => void} onAdvice */
export function giveHint({ bot, game, seen }, coach, onAdvice) {
  const [position, top] = [game.position(), seen.pile.at(-1)];
  const { move, reasons } = bot.advise(position);
  drawHint(
    { move, reasons },
    top,
    makeButton("Checking…", () => {}, { className: "quiet", disabled: true }),
  );
  onAdvice(move);
  let shown = move;
  const figures = make("div", "");
  const button = makeButton("Figures", () => openPanel("The figures", [figures]), {
    className: "quiet",
    id: "figures",
  });
  coach.ask({ hint: { position, milliseconds: HINT_MILLISECONDS } }, (hint) => {
    const hadFocus = document.activeElement === button;
    figures.replaceChildren(...figuresOf(hint));
    drawHint(hint, top, button);
    if (hint.move !== shown) onAdvice((shown = hint.move));
    if (hadFocus) button.focus();
  });
}
