// Ranking a position's moves, as `okgin advise --json` does, and hints within a budget of time.
import { CARDS, MOVES, cardOf } from "./cards.mjs";
import { pileOf, setPosition } from "./position.mjs";
import { Race, legalFrom, runInSlices } from "./race.mjs";

/** @typedef {import("../okgin.d.mts").Advice} Advice */

const [HINT_WORLDS, FEWEST_WORLDS] = [1024, 4];

/** @param {import("./engine.mjs").Engine} engine @param {import("./position.mjs").Checked} position @param {string} move */
function handAfter(engine, position, move) {
  const without = (/** @type {string | undefined} */ gone) => position.hand.filter((card) => CARDS[card] !== gone);
  if (move !== "take") return engine.arrange(without(cardOf(move)));
  const top = CARDS.indexOf(pileOf(position).slice(-1)[0]);
  const spreads = position.hand.map((gone) => engine.arrange([top, ...without(CARDS[gone])]));
  return spreads.reduce((best, spread) => (spread.deadwood < best.deadwood ? spread : best));
}

/** The bot's opinion, and that of a race that it began, if there is one.
 * @param {import("./engine.mjs").Engine} engine @param {import("./position.mjs").Checked} position @param {Race} [race]
 * @returns {Advice} */
function adviceOf(engine, position, race) {
  setPosition(engine, position);
  const move = MOVES[engine.call("assess")];
  const [scores, legal] = [Array.from(engine.floats), legalFrom(engine, move)];
  const scoreOf = (/** @type {import("../okgin.d.mts").Move} */ each) => scores[MOVES.indexOf(each)];
  const weights = legal.map((each) => Math.exp((scoreOf(each) - scoreOf(move)) / engine.metadata.temperature));
  const total = weights.reduce((sum, weight) => sum + weight);
  const { recommended, values } = race?.finish() ?? { recommended: move, values: [] };
  const reasons = engine.reasons(recommended);
  /** @type {import("../okgin.d.mts").Option[]} */
  const options = legal.map((each, at) => ({
    move: each,
    preference: weights[at] / total,
    hand: handAfter(engine, position, each),
    ...values[at],
  }));
  options.sort(
    (a, b) =>
      (a.cost && b.cost && (a.cost.mean - b.cost.mean || a.cost.high - b.cost.high)) ||
      Number(b.move === move) - Number(a.move === move) ||
      b.preference - a.preference ||
      a.hand.deadwood - b.hand.deadwood,
  );
  return { schema: 1, move, value: scores[MOVES.length], options, recommended, reasons };
}

/** @param {import("./engine.mjs").Engine} engine @param {import("./position.mjs").Checked} position
 * @param {{purpose: string, worlds: number, seed: number}} settings */
function startRace(engine, position, settings) {
  setPosition(engine, position);
  return new Race(engine, position, legalFrom(engine, MOVES[engine.call("assess")]), settings);
}

/** @param {import("./engine.mjs").Engine} engine @param {import("./position.mjs").Checked} position
 * @param {number} worlds @param {number} seed @returns {Generator<number, Advice>} */
export function* adviceSteps(engine, position, worlds, seed) {
  const race = worlds ? startRace(engine, position, { purpose: "advice", worlds, seed }) : undefined;
  if (race) yield* race.steps();
  return adviceOf(engine, position, race);
}

/** A hint that can go on thinking. Each call of the result adds so many milliseconds.
 * @param {import("./engine.mjs").Engine} engine @param {import("./position.mjs").Checked} position
 * @param {{seed: number, signal?: AbortSignal}} settings
 * @returns {(milliseconds: number) => Promise<import("../okgin.d.mts").Hint>} */
export function startHint(engine, position, { seed, signal }) {
  const race = startRace(engine, position, { purpose: "hint", worlds: HINT_WORLDS, seed });
  const steps = race.moves.length > 1 ? race.steps() : [];
  return async (milliseconds) => {
    await runInSlices(steps, signal, milliseconds);
    const played = race.done < FEWEST_WORLDS ? undefined : race;
    const { recommended, reasons, options } = adviceOf(engine, position, played);
    options.sort((a, b) => Number(b.move === recommended) - Number(a.move === recommended));
    const asGood = played?.finish().asGood ?? [];
    const others = options.slice(1);
    const close = others.map(({ move }) => move).filter((move) => asGood.includes(move));
    const ownCost = options[0].cost?.mean ?? 0;
    const worse = others.filter(({ move, cost }) => cost && cost.low > ownCost && !close.includes(move));
    return { move: recommended, reasons, options, close, worse: worse.map(({ move }) => move) };
  };
}
