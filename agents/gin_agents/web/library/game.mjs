// A match, kept as the bytes of one of the engine's tables.
import { CARDS, MOVES, parseMove } from "./cards.mjs";
import { parseRules, ruleNumbers, setPosition } from "./position.mjs";

/** @typedef {import("../okgin.d.mts").Seat} Seat */

/** What the `look` call shows of the module's table. @param {import("./engine.mjs").Engine} engine */
function lookAtTable(engine) {
  engine.call("look");
  const numbers = Array.from(engine.numbers.subarray(0, 120 + engine.numbers[13]));
  const seatAt = (/** @type {number} */ at) => (numbers[at] < 0 ? null : /** @type {Seat} */ (numbers[at]));
  return {
    bytes: engine.game.slice(),
    toMove: seatAt(0) ?? 0,
    dealer: seatAt(1) ?? 0,
    scores: numbers.slice(2, 4),
    result: numbers[4]
      ? { kind: String(engine.metadata.endings[numbers[5]]), winner: seatAt(6), points: numbers[7] }
      : null,
    over: Boolean(numbers[8]),
    winner: seatAt(9),
    knockLimit: numbers[10],
    multiplier: numbers[11],
    stockLeft: numbers[12],
    deck: numbers.slice(16, 68).map((card) => CARDS[card]),
    hands: [0, 1].map((seat) => [...CARDS.keys()].filter((card) => numbers[68 + card] === seat)),
    moves: numbers.slice(120).map((action) => MOVES[action]),
  };
}

export class EngineGame {
  #engine;
  #table;
  #rulesAsGiven;
  /** @type {ReturnType<typeof lookAtTable>[]} */
  #finished = [];
  /** @type {import("../okgin.d.mts").HandResult[]} */
  results = [];

  /** @param {import("./engine.mjs").Engine} engine @param {import("../okgin.d.mts").Rules} rules @param {number} seed */
  constructor(engine, rules, seed) {
    this.#engine = engine;
    this.rules = parseRules(engine, rules);
    this.#rulesAsGiven = typeof rules === "string" ? rules.trim().toLowerCase() : this.rules;
    engine.call("new_game", [...ruleNumbers(this.rules), seed % 2 ** 32, Math.floor(seed / 2 ** 32)]);
    this.#table = lookAtTable(engine);
  }

  get scores() {
    return [...this.#table.scores];
  }
  get over() {
    return this.#table.over;
  }
  get winner() {
    return this.#table.winner;
  }
  get toMove() {
    return this.#table.toMove;
  }
  get knockLimit() {
    return this.#table.knockLimit;
  }
  get multiplier() {
    return this.#table.multiplier;
  }
  get stockLeft() {
    return this.#table.stockLeft;
  }

  position(seat = this.toMove) {
    this.#requireRunning();
    const { scores, dealer, deck, moves, hands } = this.#table;
    return {
      rules: this.#rulesAsGiven,
      score: [scores[seat], scores[1 - seat]],
      dealer: dealer === seat,
      upcard: deck[20],
      moves: [...moves],
      hand: hands[seat].map((card) => CARDS[card]),
    };
  }

  legalMoves() {
    if (this.over) return [];
    setPosition(this.#engine, this.position());
    return this.#engine.legalMoves();
  }

  /** @param {string} move */
  play(move) {
    const [engine, action] = [this.#engine, parseMove(move)];
    this.#requireRunning();
    engine.game.set(this.#table.bytes);
    const problem = engine.call("play", [action]);
    if (problem) throw new Error(`illegal move '${MOVES[action]}': ${engine.describe(problem)}`);
    const { result, hands, toMove, over } = (this.#table = lookAtTable(engine));
    if (!result) return;
    const shown = result.kind === "draw" ? null : engine.layDown(hands[toMove], hands[1 - toMove]);
    this.results.push({ ...result, showdown: shown && { kind: result.kind, points: result.points, ...shown } });
    this.#finished.push(this.#table);
    if (over) return;
    engine.call("next_hand");
    this.#table = lookAtTable(engine);
  }

  /** @returns {import("../okgin.d.mts").HandRecord[]} */
  records(players = ["seat 0", "seat 1"]) {
    return [...this.#finished, ...(this.over ? [] : [this.#table])].map(({ scores, dealer, deck, moves, result }) => ({
      version: 1,
      rules: this.#rulesAsGiven,
      players,
      scores: scores.map((score, seat) => score - (result?.winner === seat ? result.points : 0)),
      dealer,
      hands: [deck.slice(0, 10).join(" "), deck.slice(10, 20).join(" ")],
      upcard: deck[20],
      stock: deck.slice(21).join(" "),
      moves: [...moves],
      result,
    }));
  }

  #requireRunning() {
    if (this.over) throw new Error("the match is over, so nobody is to move");
  }
}
