// The WebAssembly module's calls. Every rule of the game is on the other side of them.
import { CARDS, MOVES } from "./cards.mjs";

const MODULE_VERSION = 1;
const [IN_SET, IN_RUN, LOOSE, LAID_OFF] = [1, 2, 3, 4];

/** @param {number[]} cards */
export const asFlags = (cards) => CARDS.map((_, card) => Number(cards.includes(card)));

/** A hand laid out, from the module's label for each card. @param {Int32Array} labels @returns {import("../okgin.d.mts").Spread} */
function spreadOf(labels) {
  const having = (/** @type {number} */ label) => [...CARDS.keys()].filter((card) => labels[card] === label);
  const melds = [...Array(13).keys()].map((rank) => having(IN_SET).filter((card) => card % 13 === rank));
  for (const card of having(IN_RUN)) {
    if (card % 13 === 0 || labels[card - 1] !== IN_RUN) melds.push([]);
    melds[melds.length - 1].push(card);
  }
  const loose = having(LOOSE).sort((a, b) => (b % 13) - (a % 13));
  const named = (/** @type {number[]} */ cards) => cards.map((card) => CARDS[card]);
  return {
    melds: melds.filter((meld) => meld.length).map(named),
    unmelded: named(loose),
    deadwood: loose.reduce((total, card) => total + Math.min((card % 13) + 1, 10), 0),
    layoffs: named(having(LAID_OFF)),
  };
}

export class Engine {
  /** @param {BufferSource} bytes */
  static async load(bytes) {
    let module, metadata;
    try {
      module = await WebAssembly.compile(bytes);
    } catch (error) {
      throw new Error(`this is not a WebAssembly module, or it is truncated (${error})`, { cause: error });
    }
    try {
      metadata = JSON.parse(new TextDecoder().decode(WebAssembly.Module.customSections(module, "oklahoma_gin")[0]));
    } catch (error) {
      throw new Error("this module is not a bot from `okgin export`, or it is truncated", { cause: error });
    }
    if (metadata.version !== MODULE_VERSION) {
      throw new Error(`the bot has format version ${metadata.version}: load it with the okgin.mjs that came with it`);
    }
    return new Engine((await WebAssembly.instantiate(module)).exports, metadata);
  }

  /** @param {any} exports @param {any} metadata */
  constructor(exports, metadata) {
    this.exports = exports;
    this.metadata = metadata;
    this.numbers = new Int32Array(exports.memory.buffer, exports.okgin_numbers(), 512);
    this.floats = new Float32Array(exports.memory.buffer, exports.okgin_floats(), MOVES.length + 1);
    this.game = new Uint8Array(exports.memory.buffer, exports.okgin_game(), exports.okgin_game_size());
  }

  /** @param {string} name @param {number[]} numbers @returns {number} */
  call(name, numbers = []) {
    this.numbers.set(numbers);
    return this.exports[`okgin_${name}`]();
  }

  /** The wording of the problem that the last call returned. @param {number} problem @returns {string} */
  describe(problem) {
    const [number, , limit] = this.numbers;
    return this.metadata.problems[problem]
      .replace("{card}", CARDS[number])
      .replace("{number}", number)
      .replace("{limit}", limit);
  }

  /** In the position that was last set. */
  legalMoves() {
    this.call("legal");
    return MOVES.filter((_, action) => this.numbers[action]);
  }

  /** @param {number[]} cards */
  arrange(cards) {
    this.call("arrange", asFlags(cards));
    return spreadOf(this.numbers);
  }

  /** @param {number[]} knocker @param {number[]} defender */
  layDown(knocker, defender) {
    this.call("lay_down", [...asFlags(knocker), ...asFlags(defender)]);
    return { knocker: spreadOf(this.numbers), defender: spreadOf(this.numbers.subarray(CARDS.length)) };
  }
}
