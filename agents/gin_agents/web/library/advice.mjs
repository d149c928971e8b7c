// Ranking a position's moves, as `okgin advise --json` does.
import { CARDS, MOVES, pileAfter } from "./cards.mjs";

const Q_TEMPERATURE = 0.04;
const FIRST_WORLDS = 32;
const FINALISTS = 3;
const RARE_POINTS = 15; // the swing of an ending, such as an undercut, that a few worlds may all miss

/** @param {number[]} values */
const sum = (values) => values.reduce((total, value) => total + value, 0);

/** The variance of the sum of values like these. @param {number[]} values */
function varianceOfSum(values) {
  const mean = sum(values) / values.length;
  return values.length > 1
    ? (sum(values.map((value) => (value - mean) ** 2)) * values.length) /
        (values.length - 1)
    : 0;
}

/** A total over independent groups of worlds, with Student's 95% point by its series. @param {number[][]} groups */
function estimateOf(...groups) {
  const degrees = groups[0].length - 1;
  const quantile =
    degrees === 1
      ? 12.71
      : 1.96 + 2.372 / degrees + 2.823 / degrees ** 2 + 3.6 / degrees ** 3;
  const [mean, margin] = [
    sum(groups.flat()),
    quantile * Math.sqrt(sum(groups.map(varianceOfSum))),
  ];
  return { mean, low: mean - margin, high: mean + margin };
}

/** @param {{mean: number, high: number}} estimate @param {number} error */
function widened({ mean, high }, error) {
  const margin = Math.hypot(high - mean, 2 * error);
  return { mean, low: mean - margin, high: mean + margin };
}

/** How far one move's points fall behind another's, on the worlds that both played. @param {number[]} own @param {number[]} best */
const behind = (own, best) =>
  estimateOf(own.map((points, world) => (best[world] - points) / own.length));

/** @param {import("./engine.mjs").Engine} engine @param {number[]} hand @param {string} move @param {string} top */
function handAfter(engine, hand, move, top) {
  const without = (/** @type {number} */ gone) =>
    hand.filter((card) => card !== gone);
  if (move !== "take")
    return engine.arrange(without(CARDS.indexOf(move.split(" ")[1])));
  const spreads = hand.map((gone) =>
    engine.arrange([CARDS.indexOf(top), ...without(gone)]),
  );
  return spreads.reduce((best, spread) =>
    spread.deadwood < best.deadwood ? spread : best,
  );
}

/** Every move gets the first worlds. Each later round doubles them for the better half, less those far behind.
 * @param {(move: string, world: number) => number} playOut @param {string[]} moves the bot's own first @param {number} worlds */
function* race(playOut, moves, worlds) {
  const results = moves.map(() => /** @type {number[]} */ ([]));
  let racing = [...moves.keys()];
  for (let done = 0; done < worlds;) {
    const stop = Math.min(Math.max(2 * done, FIRST_WORLDS), worlds);
    for (; done < stop; done++) {
      for (const at of racing) {
        results[at].push(playOut(moves[at], done));
        yield done / worlds;
      }
    }
    racing.sort((a, b) => sum(results[b]) - sum(results[a]));
    const [leader, places] = [
      results[racing[0]],
      Math.max(Math.ceil(racing.length / 2), FINALISTS),
    ];
    if (done === worlds) break;
    racing = racing.filter((at, place) => {
      const { mean, high } = behind(results[at], leader);
      return mean <= 1.5 * (high - mean) && (at === 0 || place < places);
    });
  }
  return { results, best: results[racing[0]] };
}

/** @param {import("./engine.mjs").Engine} engine @param {ReturnType<typeof import("./position.mjs").setPosition>} position
 * @param {number} worlds @param {number} seed @returns {Generator<number, import("../okgin.d.mts").Advice>} */
export function* adviceSteps(
  engine,
  { hand, upcard, actions, numbers },
  worlds,
  seed,
) {
  engine.call("position", numbers);
  const move = MOVES[engine.call("assess")];
  const [scores, legal] = [Array.from(engine.floats), engine.legalMoves()];
  const temperature = engine.metadata.config.algo === "dqn" ? Q_TEMPERATURE : 1;
  const weights = legal.map((each) =>
    Math.exp(
      (scores[MOVES.indexOf(each)] - scores[MOVES.indexOf(move)]) / temperature,
    ),
  );
  const top =
    pileAfter(
      CARDS[upcard],
      actions.map((action) => MOVES[action]),
    ).at(-1) ?? "";
  /** @type {import("../okgin.d.mts").Option[]} */
  const options = legal.map((each, at) => ({
    move: each,
    preference: weights[at] / sum(weights),
    hand: handAfter(engine, hand, each, top),
  }));
  options.sort(
    (a, b) =>
      Number(b.move === move) - Number(a.move === move) ||
      b.preference - a.preference ||
      a.hand.deadwood - b.hand.deadwood,
  );
  if (worlds) {
    const playOut = (
      /** @type {string} */ each,
      /** @type {number} */ world,
    ) => {
      engine.call("position", numbers); // between two steps, the bot may have been asked about another
      engine.call("play_out", [MOVES.indexOf(each), seed, world]);
      return engine.floats[0];
    };
    const { results, best } = yield* race(
      playOut,
      options.map((option) => option.move),
      worlds,
    );
    results.forEach((own, at) => {
      // The best move played more worlds, and shows how lucky the shared ones were.
      const shared = own.map(
        (points, world) =>
          points / own.length +
          best[world] * (1 / best.length - 1 / own.length),
      );
      const rest = best.slice(own.length).map((each) => each / best.length);
      const points = widened(
        estimateOf(shared, rest),
        RARE_POINTS / own.length,
      );
      const cost = widened(
        behind(own, best),
        own === best ? 0 : RARE_POINTS / own.length,
      );
      Object.assign(options[at], {
        points,
        cost: {
          ...cost,
          mean: Math.max(cost.mean, 0),
          high: Math.max(cost.high, 0),
        },
        worlds: own.length,
      });
    });
    options.sort((a, b) =>
      a.cost && b.cost
        ? a.cost.mean - b.cost.mean || a.cost.high - b.cost.high
        : 0,
    );
  }
  return { schema: 1, move, value: scores[MOVES.length], options };
}
