// The coach's worker. It gives hints, and reviews hands as `okgin review --worlds` does.
import { startHint } from "../library/advice.mjs";
import { botOf } from "../library/bot.mjs";
import { CARDS, MOVES } from "../library/cards.mjs";
import { Engine, asFlags } from "../library/engine.mjs";
import { readPosition, setPosition } from "../library/position.mjs";
import { Race, legalFrom, runInSlices } from "../library/race.mjs";
import { Match, YOU } from "./match.mjs";

const REVIEW_WORLDS = 96;
const ENOUGH_WORLDS = 32; // for a hint's best moves
/** @type {Promise<Engine>} */
let loading;
let current = new AbortController();

/** @param {Engine} engine @param {unknown} position @param {import("../okgin.d.mts").Move} played */
function* judgeDecision(engine, position, played) {
  const checked = readPosition(engine, position);
  const settings = { purpose: "quick review", worlds: REVIEW_WORLDS, seed: 0, kept: MOVES[engine.call("assess")] };
  const race = new Race(engine, checked, legalFrom(engine, played), settings);
  yield* race.steps();
  const { recommended, values, asGood, checkedCost } = race.finish();
  const note = { chance: values[0].match_win?.mean, error: checkedCost };
  if (recommended === played) return note;
  setPosition(engine, checked);
  const others = asGood.filter((move) => move !== played);
  return {
    ...note,
    better: recommended,
    cost: checkedCost,
    reasons: engine.reasons(recommended, played),
    asGood: others,
  };
}

/** On a busy device the time may pass with few figures or none, so it answers again until they are filled in.
 * @param {Engine} engine @param {{position: any, milliseconds: number}} request @param {AbortSignal} signal
 * @param {(answer: object) => void} answer */
async function checkHint(engine, { position, milliseconds }, signal, answer) {
  const think = startHint(engine, readPosition(engine, position), { seed: 0, signal });
  for (let isFinal = false; !isFinal;) {
    const hint = await think(milliseconds);
    const worlds = Math.max(...hint.options.map((option) => option.worlds ?? 0));
    isFinal = worlds >= ENOUGH_WORLDS || hint.options.length === 1;
    if (worlds) answer({ ...hint, isFinal });
  }
}

/** @param {Engine} engine @param {Match} whole @param {number} hand @param {(answer: object) => void} answer */
function* reviewHand(engine, whole, hand, answer) {
  const { game } = whole.rewound(whole.history.findIndex((entry) => entry.hand === hand));
  let luck = 0;
  for (const [at, { seat, move, stock }] of whole.stepsOfHand(hand).entries()) {
    if (!move) break;
    if (seat === YOU && game.legalMoves().length > 1) {
      answer({ hand, note: { at, ...(yield* judgeDecision(engine, game.position(), move)) } });
    }
    game.play(move);
    if (move !== "stock") continue;
    const [drawn, ...others] = stock.map((card) => CARDS.indexOf(card));
    readPosition(engine, game.position());
    engine.call("luck", [drawn, ...asFlags(others)]);
    luck += seat === YOU ? engine.floats[0] : -engine.floats[0];
  }
  answer({ hand, luck });
}

self.onmessage = async ({ data: { module, number, hint, review } }) => {
  loading ??= Engine.load(module);
  current.abort();
  const { signal } = (current = new AbortController());
  const answer = (/** @type {object} */ content) => self.postMessage({ number, answer: content });
  try {
    const engine = await loading;
    if (hint) await checkHint(engine, hint, signal, answer);
    const whole = review && new Match(botOf(engine), review.settings, review.moves);
    for (const hand of review?.hands ?? []) await runInSlices(reviewHand(engine, whole, hand, answer), signal);
  } catch (error) {
    if (!signal.aborted) self.reportError(error);
  }
};
