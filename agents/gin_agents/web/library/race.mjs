// JavaScript's host of the race between moves. All its arithmetic is compiled from `search/race.py` and `figures.py`.
import { MOVES } from "./cards.mjs";
import { setPosition } from "./position.mjs";
import { farFrom } from "./rules.mjs";

const PURPOSES = ["advice", "review", "search", "hint", "quick review"];
const SLOTS = 23;
// Each move has this many figures, and search/figures.py writes them at these places.
const FIGURES = 12;
const [POINTS_AT, COST_AT, CHANCE_AT, WORLDS_AT, AS_GOOD_AT] = [0, 3, 6, 9, 10];
const [UNMEASURED, MEASURED, UNAVOIDABLE] = [0, 1, 2];
const STOCK_SIZE = 31;
const SLICE_MILLISECONDS = 25;
const POINT_PRICE = 0.005; // stands in for the chance of the match, which the first revision's playouts lack

/** @param {import("./engine.mjs").Engine} engine @param {import("./rules.mjs").AllRules} rules */
function knownOfValues(engine, rules) {
  if (!engine.has("play_to_the_end")) return UNAVOIDABLE;
  const familiar = !farFrom(engine, rules, Object.keys(engine.metadata.presets));
  return engine.metadata.values_measured && familiar ? MEASURED : UNMEASURED;
}

export class Race {
  /** The first move is the one in question. `kept` races on until it is clearly worse.
   * @param {import("./engine.mjs").Engine} engine @param {import("./position.mjs").Checked} position
   * @param {import("../okgin.d.mts").Move[]} moves
   * @param {{purpose: string, worlds: number, seed: number, kept?: import("../okgin.d.mts").Move, priors?: number[]}} settings */
  constructor(engine, position, moves, { purpose, worlds, seed, kept, priors }) {
    this.engine = engine;
    this.position = position;
    this.moves = moves;
    this.seed = seed;
    this.worlds = worlds;
    this.done = 0;
    // A playout gives the points, the chance of the match, and that chance in points.
    this.measure = purpose === "search" && engine.metadata.plays_for_match ? 2 : 0;
    this.state = this.field(Uint8Array, "race", engine.race.okgin_race_size()).slice().fill(0);
    this.call("start", () => {
      this.field(Int32Array, "arguments", 3).set([PURPOSES.indexOf(purpose), moves.length, worlds]);
      if (kept) this.field(Int32Array, "kept", 2 * SLOTS)[2 * moves.indexOf(kept)] = 1;
      if (priors) this.field(Float64Array, "priors", priors.length).set(priors);
      const draws = position.actions.filter((action) => MOVES[action] === "stock").length;
      this.field(Int32Array, "stock_left", 1)[0] = STOCK_SIZE - draws;
      this.field(Int32Array, "may_knock", 1)[0] = Number(moves.some((move) => move.startsWith("knock")));
      this.field(Int32Array, "values", 1)[0] = knownOfValues(engine, position.rules);
    });
  }

  /** @template T @param {new (buffer: ArrayBuffer, at: number, length: number) => T} Kind @param {string} name @param {number} length */
  field(Kind, name, length) {
    return new Kind(this.engine.race.memory.buffer, this.engine.race[`okgin_${name}`](), length);
  }

  /** The module holds one race at a time, so this one's bytes go in and out. @param {string} name @returns {number} */
  call(name, prepare = () => {}) {
    const held = this.field(Uint8Array, "race", this.state.length);
    held.set(this.state);
    prepare();
    const result = this.engine.race[`okgin_${name}`]();
    this.state.set(held);
    const [[done], [stop]] = ["done", "stop"].map((each) => this.field(Int32Array, each, 1));
    this.done = done;
    this.racing = done < stop ? this.slotsThatAre("racing") : [];
    this.toTheEnd = this.engine.has("play_to_the_end") ? this.slotsThatAre("to_the_end") : [];
    return result;
  }

  /** @param {string} flag */
  slotsThatAre(flag) {
    const flags = this.field(Int32Array, flag, 2 * SLOTS); // the low halves of 64-bit numbers
    return [...Array(SLOTS).keys()].filter((at) => flags[2 * at]);
  }

  /** Runs it, a playout a step, and yields the share that is done. It may be left at any step. */
  *steps() {
    const { engine, moves } = this;
    while (this.racing?.length) {
      const results = new Float64Array(2 * SLOTS);
      for (const at of this.racing) {
        setPosition(engine, this.position); // between two steps, the bot may have been asked about another
        const move = moves[at] ?? moves[0]; // the anchor's slot follows the moves'
        const call = this.toTheEnd?.includes(at) ? "play_to_the_end" : "play_out";
        engine.call(call, [MOVES.indexOf(move), this.seed, this.done]);
        results[at] = engine.floats[this.measure];
        results[SLOTS + at] = engine.metadata.revision > 1 ? engine.floats[1] : 0.5 + POINT_PRICE * results[at];
        yield Math.min(this.done / this.worlds, 1);
      }
      this.call("add_world", () => this.field(Float64Array, "results", results.length).set(results));
    }
  }

  /** The first move, unless the worlds so far show another to beat it. */
  verdict() {
    return this.moves[this.call("finish")];
  }

  /** What the worlds so far show. */
  finish() {
    const recommended = this.verdict();
    const figures = this.field(Float64Array, "figures", this.moves.length * FIGURES);
    const estimate = (/** @type {number} */ at) => ({ mean: figures[at], low: figures[at + 1], high: figures[at + 2] });
    const values = this.moves.map((_, move) => ({
      points: estimate(move * FIGURES + POINTS_AT),
      cost: estimate(move * FIGURES + COST_AT),
      ...(this.engine.metadata.revision > 1 && { match_win: estimate(move * FIGURES + CHANCE_AT) }),
      worlds: figures[move * FIGURES + WORLDS_AT],
    }));
    const asGood = this.moves.filter((_, move) => figures[move * FIGURES + AS_GOOD_AT]);
    return { recommended, values, asGood, checkedCost: this.field(Float64Array, "cost", 1)[0] };
  }
}

/** Runs the steps in slices, so that the thread stays free for other work.
 * @param {Iterable<unknown>} steps @param {AbortSignal} [signal] */
export async function runInSlices(steps, signal, milliseconds = Infinity) {
  const deadline = performance.now() + milliseconds;
  let pauseAt = performance.now() + SLICE_MILLISECONDS;
  for (const iterator = steps[Symbol.iterator](); !signal?.aborted;) {
    if (performance.now() >= deadline || iterator.next().done) return;
    if (performance.now() < pauseAt) continue;
    await new Promise((resume) => setTimeout(resume));
    pauseAt = performance.now() + SLICE_MILLISECONDS;
  }
  throw signal.reason;
}

/** The entrants of a full race, in the position that was last set.
 * @param {import("./engine.mjs").Engine} engine @param {import("../okgin.d.mts").Move} first */
export const legalFrom = (engine, first) => [first, ...engine.legalMoves().filter((move) => move !== first)];
