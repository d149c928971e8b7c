// The WebAssembly modules' calls. Every rule of the game is on the other side of them.
import { CARDS, MOVES } from "./cards.mjs";
import { OkginError } from "./errors.mjs";
import { compileSource, explainRefusal, fromBase64 } from "./sources.mjs";

const MODULE_VERSION = 1;
const RACE_MODULE = "$race_module"; // export fills it in
const [IN_SET, IN_RUN, LOOSE, LAID_OFF] = [1, 2, 3, 4];

/** @typedef {{name: string, default: any, meaning: string, low: number, high: number, choices: any[]}} RuleField */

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

/** What a module of the first revision does not say of itself. @param {any} metadata */
function withLaterKeys(metadata) {
  const fields = Object.entries(metadata.presets.oklahoma).map(([name, usual]) => {
    const [low, high] = metadata.rule_ranges[name] ?? [];
    const choices = typeof usual === "boolean" ? [false, true] : ["winner", "loser", "alternate"];
    return { name, default: usual, low, high, choices: high ? [] : choices };
  });
  const temperature = metadata.config.algo === "dqn" ? 0.04 : 1;
  return { revision: 1, rule_fields: fields, temperature, problem_codes: [], ...metadata };
}

/** @param {WebAssembly.Module} module */
function readMetadata(module) {
  let metadata;
  try {
    const ascii = new Uint8Array(WebAssembly.Module.customSections(module, "oklahoma_gin")[0]);
    metadata = JSON.parse(Array.from(ascii, (code) => String.fromCharCode(code)).join("")); // jsdom has no TextDecoder
  } catch (cause) {
    throw new OkginError("bad-module", "this module is not a bot from `okgin export`, or it is truncated", { cause });
  }
  if (metadata.version === MODULE_VERSION) return withLaterKeys(metadata);
  const advice = "load it with the okgin.mjs that came with it";
  throw new OkginError("bad-module", `the bot has format version ${metadata.version}: ${advice}`);
}

export class Engine {
  /** @param {unknown} source */
  static async load(source) {
    const module = await compileSource(source);
    const metadata = readMetadata(module);
    const { exports } = await WebAssembly.instantiate(module).catch(explainRefusal);
    // An older module has no race inside it.
    const race =
      "okgin_race" in exports
        ? exports
        : (await WebAssembly.instantiate(await compileSource(fromBase64(RACE_MODULE)))).exports;
    return new Engine(exports, race, metadata);
  }

  /** @param {any} exports @param {any} race @param {any} metadata */
  constructor(exports, race, metadata) {
    this.exports = exports;
    this.race = race;
    this.metadata = metadata;
    /** @type {RuleField[]} */
    this.ruleFields = metadata.rule_fields;
    this.numbers = new Int32Array(exports.memory.buffer, exports.okgin_numbers(), 512);
    this.floats = new Float32Array(exports.memory.buffer, exports.okgin_floats(), MOVES.length + 1);
  }

  /** @param {string} name */
  has(name) {
    return `okgin_${name}` in this.exports;
  }

  /** @param {string} name */
  require(name) {
    if (!this.has(name)) throw new OkginError("old-module", `the module has no '${name}' call: export the bot again`);
  }

  /** @param {string} name @param {number[]} numbers @returns {number} */
  call(name, numbers = []) {
    this.require(name);
    this.numbers.set(numbers);
    return this.exports[`okgin_${name}`]();
  }

  /** The bytes of the module's one game or seat. @param {"game" | "seat"} name */
  bytesOf(name) {
    return new Uint8Array(this.exports.memory.buffer, this.call(name), this.call(`${name}_size`));
  }

  /** The problem that the last call returned. @param {number} problem @param {import("../okgin.d.mts").ErrorCode} [code] */
  error(problem, before = "", code = this.metadata.problem_codes[problem] ?? "impossible-position") {
    const [number, , limit] = this.numbers;
    const parts = { card: CARDS[number], number, limit, rule: this.ruleFields[number]?.name };
    return new OkginError(code, before + filled(this.metadata.problems[problem], parts));
  }

  /** In the position that was last set. */
  legalMoves() {
    this.call("legal");
    return MOVES.filter((_, action) => this.numbers[action]);
  }

  /** For a move in the position that was last set, against another or else against the obvious one.
   * @param {import("../okgin.d.mts").Move} move @param {import("../okgin.d.mts").Move} [rival] */
  reasons(move, rival) {
    const call = ["explain_against", "explain"].find((name) => this.has(name));
    const count = call ? this.call(call, [MOVES.indexOf(move), rival ? MOVES.indexOf(rival) : -1]) : 0;
    return Array.from({ length: count }, (_, at) => {
      const [sentence, card, a, b] = this.numbers.subarray(4 * at);
      return filled(this.metadata.reasons[sentence], { card: CARDS[card], a, b });
    });
  }

  /** @param {number[]} cards */
  arrange(cards) {
    this.call("arrange", asFlags(cards));
    return spreadOf(this.numbers);
  }

  /** @param {number[]} cards @param {number[]} knockersSets @param {number[]} knockersRuns */
  defend(cards, knockersSets, knockersRuns) {
    this.call("defend", [cards, knockersSets, knockersRuns].flatMap(asFlags));
    return spreadOf(this.numbers);
  }

  /** @param {number[]} knocker @param {number[]} defender */
  layDown(knocker, defender) {
    this.call("lay_down", [...asFlags(knocker), ...asFlags(defender)]);
    return { knocker: spreadOf(this.numbers), defender: spreadOf(this.numbers.subarray(CARDS.length)) };
  }
}

/** @param {string} sentence @param {Record<string, unknown>} parts */
const filled = (sentence, parts) => sentence.replace(/\{(\w+)\}/g, (_, name) => String(parts[name]));
