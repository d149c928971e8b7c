// JavaScript's host of the race between moves. All its arithmetic is in `analysis/race.py`, compiled.
import { MOVES } from "./cards.mjs";
import { setPosition } from "./position.mjs";

const PURPOSES = ["advice", "review", "search", "hint", "quick review"];
const [MOST_MOVES, FIGURES] = [22, 10];
const POINT_PRICE = 0.005; // stands in for the chance of the match, which the first revision's playouts lack

export class Race {
  /** The first move is the one in question. `kept` races on until it is clearly worse.
   * @param {import("./engine.mjs").Engine} engine @param {import("./position.mjs").Checked} position
   * @param {import("../okgin.d.mts").Move[]} moves
   * @param {{purpose: string, worlds: number, seed: number, kept?: import("../okgin.d.mts").Move}} settings */
  constructor(engine, position, moves, { purpose, worlds, seed, kept }) {
    this.engine = engine;
    this.position = position;
    this.moves = moves;
    this.seed = seed;
    this.worlds = worlds;
    this.done = 0;
    this.state = this.field(Uint8Array, "race", engine.race.okgin_race_size()).slice().fill(0);
    this.call("start", () => {
      this.field(Int32Array, "arguments", 3).set([PURPOSES.indexOf(purpose), moves.length, worlds]);
      if (kept) this.field(Int32Array, "kept", 2 * MOST_MOVES)[2 * moves.indexOf(kept)] = 1;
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
    const flags = this.field(Int32Array, "racing", 2 * MOST_MOVES); // the low halves of 64-bit numbers
    this.done = done;
    this.racing = done < stop ? [...this.moves.keys()].filter((at) => flags[2 * at]) : [];
    return result;
  }

  /** Runs it, a playout a step, and yields the share that is done. It may be left at any step. */
  *steps() {
    const { engine, moves } = this;
    while (this.racing?.length) {
      const results = new Float64Array(2 * MOST_MOVES);
      for (const at of this.racing) {
        setPosition(engine, this.position); // between two steps, the bot may have been asked about another
        engine.call("play_out", [MOVES.indexOf(moves[at]), this.seed, this.done]);
        results[at] = engine.floats[0];
        results[MOST_MOVES + at] = engine.metadata.revision > 1 ? engine.floats[1] : 0.5 + POINT_PRICE * results[at];
        yield Math.min(this.done / this.worlds, 1);
      }
      this.call("add_world", () => this.field(Float64Array, "results", results.length).set(results));
    }
  }

  /** What the worlds so far show. */
  finish() {
    const recommended = this.moves[this.call("finish")];
    const figures = this.field(Float64Array, "figures", MOST_MOVES * FIGURES);
    const estimate = (/** @type {number} */ at) => ({ mean: figures[at], low: figures[at + 1], high: figures[at + 2] });
    const values = this.moves.map((_, move) => ({
      points: estimate(move * FIGURES),
      cost: estimate(move * FIGURES + 3),
      ...(this.engine.metadata.revision > 1 && { match_win: estimate(move * FIGURES + 6) }),
      worlds: figures[move * FIGURES + 9],
    }));
    return { recommended, values, checkedCost: this.field(Float64Array, "cost", 1)[0] };
  }
}

/** The entrants of a full race, in the position that was last set.
 * @param {import("./engine.mjs").Engine} engine @param {import("../okgin.d.mts").Move} first */
export const legalFrom = (engine, first) => [first, ...engine.legalMoves().filter((move) => move !== first)];
