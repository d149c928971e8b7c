// A match, kept as the bytes of one of the engine's tables.
import { CARDS, MOVES, parseMove } from "./cards.mjs";
import { OkginError } from "./errors.mjs";
import { readPosition } from "./position.mjs";
import { callWithRules, parseRules, writtenRules } from "./rules.mjs";

/** @typedef {import("../okgin.d.mts").Seat} Seat */

/** What the `look` call shows of the module's table. @param {import("./engine.mjs").Engine} engine */
function lookAtTable(engine) {
  engine.call("look");
  const numbers = Array.from(engine.numbers.subarray(0, 120 + engine.numbers[13]));
  const seatAt = (/** @type {number} */ at) => (numbers[at] < 0 ? null : /** @type {Seat} */ (numbers[at]));
  return {
    shown: {
      toMove: seatAt(0) ?? 0,
      dealer: seatAt(1) ?? 0,
      scores: numbers.slice(2, 4),
      over: Boolean(numbers[8]),
      winner: seatAt(9),
      knockLimit: numbers[10],
      multiplier: numbers[11],
      stockLeft: numbers[12],
      upcard: CARDS[numbers[engine.metadata.revision > 1 ? 14 : 36]] ?? null,
      moves: numbers.slice(120).map((action) => MOVES[action]),
    },
    result: numbers[4] ? { kind: engine.metadata.endings[numbers[5]], winner: seatAt(6), points: numbers[7] } : null,
    deck: numbers.slice(16, 68).map((card) => CARDS[card]),
    hands: [0, 1].map((seat) => [...CARDS.keys()].filter((card) => numbers[68 + card] === seat)),
    bytes: engine.bytesOf("game").slice(),
  };
}

/** Frameworks wrap a game in a Proxy, and watch what goes through it. So each method reads `this.shown`, which each
 * move replaces, while the engine and the hidden cards stay in this closure, out of their reach.
 * @param {import("./engine.mjs").Engine} engine @param {unknown} given @param {number[]} seed
 * @returns {import("../okgin.d.mts").Game} */
export function startGame(engine, given, seed) {
  const rules = parseRules(engine, given);
  const written =
    typeof given === "string" ? /** @type {any} */ (given.trim().toLowerCase()) : writtenRules(engine, rules);
  callWithRules(engine, "new_game", rules, seed);
  let table = lookAtTable(engine);
  const finished = /** @type {(typeof table)[]} */ ([]);
  const requireRunning = () => {
    if (table.shown.over) throw new OkginError("illegal-move", "the match is over, so nobody is to move");
  };

  const game = {
    rules: { ...rules },
    results: /** @type {import("../okgin.d.mts").HandResult[]} */ ([]),
    shown: table.shown,

    /** @param {Seat} [seat] */
    position(seat) {
      const { scores, dealer, upcard, moves, toMove } = this.shown;
      requireRunning();
      seat ??= toMove;
      const [score, hand] = [[scores[seat], scores[1 - seat]], table.hands[seat].map((card) => CARDS[card])];
      return { rules: written, score, dealer: dealer === seat, upcard, moves: [...moves], hand };
    },

    legalMoves() {
      if (this.shown.over) return [];
      readPosition(engine, this.position());
      return engine.legalMoves();
    },

    /** @param {string} move */
    play(move) {
      const action = parseMove(move);
      requireRunning();
      engine.bytesOf("game").set(table.bytes);
      const problem = engine.call("play", [action]);
      if (problem) throw engine.error(problem, `illegal move '${MOVES[action]}': `, "illegal-move");
      const { result, hands, shown } = (table = lookAtTable(engine));
      if (result) {
        const laid = MOVES[action].startsWith("knock") && engine.layDown(hands[shown.toMove], hands[1 - shown.toMove]);
        finished.push(table);
        if (!shown.over) engine.call("next_hand");
        if (!shown.over) table = lookAtTable(engine);
        this.results.push({ ...result, showdown: laid ? { kind: result.kind, points: result.points, ...laid } : null });
      }
      this.shown = table.shown;
    },

    records(players = ["seat 0", "seat 1"]) {
      return [...finished, ...(this.shown.over ? [] : [table])].map(({ shown, deck, result }) => ({
        version: 1,
        rules: written,
        players,
        scores: shown.scores.map((score, seat) => score - (result?.winner === seat ? result.points : 0)),
        dealer: shown.dealer,
        hands: [deck.slice(0, 10).join(" "), deck.slice(10, 20).join(" ")],
        upcard: deck[20],
        stock: deck.slice(21).join(" "),
        moves: [...shown.moves],
        result,
      }));
    },
  };
  for (const name of ["scores", "over", "winner", "toMove", "knockLimit", "multiplier", "stockLeft"]) {
    Object.defineProperty(game, name, {
      enumerable: true,
      get() {
        return name === "scores" ? [...this.shown.scores] : this.shown[name];
      },
    });
  }
  return /** @type {any} */ (game);
}
