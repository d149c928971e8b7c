// What one seat remembers of its snapshots, as Python's `Seat` does, and its saved form.
import { CARDS, MOVES, parseCard, parseMove } from "./cards.mjs";
import { OkginError, brief, trueOrFalse } from "./errors.mjs";
import { callWithSnapshot, ifBare, readPosition, rebuiltPosition, setPosition, tidySnapshot } from "./position.mjs";
import { parseRules, writtenRules } from "./rules.mjs";

const STATE_VERSION = 1;
const SIGHTINGS_KEPT = 2; // a turn has at most two decisions, and an app may run it twice
const NOTES_AT = 61;

/** A snapshot, and the module's seat once it had followed that.
 * @typedef {{snapshot: import("./position.mjs").Tidy, position: import("./position.mjs").Checked, bytes: Uint8Array,
 *   followed: boolean, guessedUpcard: boolean, toldUpcard: number, played: number}} Sighting */

/** @param {unknown} first @param {unknown} second */
const areAlike = (first, second) => JSON.stringify(first) === JSON.stringify(second);

export class SeatMemory {
  /** @param {import("./engine.mjs").Engine} engine @param {any} state */
  constructor(engine, state) {
    engine.require("seat");
    this.engine = engine;
    /** @type {Sighting[]} */
    this.seen = state === undefined || state === null ? [] : this.read(state);
  }

  /** @returns {Sighting | undefined} */
  get last() {
    return this.seen[this.seen.length - 1];
  }

  /** Makes the snapshot the module's position. @param {import("./position.mjs").Tidy} snapshot */
  see(snapshot) {
    const again = this.seen.findIndex((earlier) => areAlike(earlier.snapshot, snapshot));
    const seen = again < 0 ? [...this.seen, this.follow(snapshot)] : this.seen.slice(0, again + 1);
    this.seen = seen.slice(-SIGHTINGS_KEPT);
    const { position, followed } = seen[seen.length - 1];
    if (again >= 0) setPosition(this.engine, position);
    return { ...position, bare: followed ? undefined : ifBare(snapshot) };
  }

  /** @param {import("./position.mjs").Tidy} snapshot @returns {Sighting} */
  follow(snapshot) {
    const { engine, last } = this;
    const held = engine.bytesOf("seat"); // the module holds one seat at a time
    if (last) held.set(last.bytes);
    else held.fill(0);
    if (last && last.played >= 0) engine.call("played", [last.played]);
    callWithSnapshot(engine, "follow", snapshot);
    const [guessed, toldUpcard, followed] =
      engine.metadata.revision > 2 ? engine.numbers.subarray(NOTES_AT) : [0, -1, 1];
    const notes = { followed: followed === 1, guessedUpcard: guessed === 1, toldUpcard, played: -1 };
    return { snapshot, position: rebuiltPosition(engine, snapshot), bytes: held.slice(), ...notes };
  }

  /** @param {unknown} move */
  played(move) {
    const action = parseMove(move);
    if (this.last) this.last.played = action;
  }

  /** @returns {import("../okgin.d.mts").SeatState} */
  save() {
    this.engine.require("recall_position");
    return { version: STATE_VERSION, seen: this.seen.map((each) => this.written(each)) };
  }

  /** @param {import("./rules.mjs").AllRules} rules */
  shortestRules(rules) {
    const { engine } = this;
    const isSame = (/** @type {string} */ name) =>
      areAlike(writtenRules(engine, parseRules(engine, name)), writtenRules(engine, rules));
    return Object.keys(engine.metadata.presets).find(isSame) ?? writtenRules(engine, rules);
  }

  /** @param {Sighting} sighting */
  written({ snapshot, position, followed, guessedUpcard, toldUpcard, played }) {
    const cards = ["hand", "discard_pile", "opponent_cards"].filter((key) => key in snapshot);
    const rules = this.shortestRules(snapshot.rules);
    const positionsRules = this.shortestRules(position.rules); // a table that its own rules cannot explain is given others
    return {
      snapshot: {
        ...snapshot,
        ...Object.fromEntries(cards.map((key) => [key, snapshot[key].join(" ")])),
        rules,
        score: [...snapshot.score],
      },
      history: {
        dealer: position.dealer,
        upcard: CARDS[position.upcard] ?? null,
        moves: position.actions.map((action) => MOVES[action]).join(),
        ...(!areAlike(rules, positionsRules) && { rules: positionsRules }),
      },
      followed,
      guessed_upcard: guessedUpcard,
      told_upcard: CARDS[toldUpcard] ?? null,
      played: MOVES[played] ?? null,
    };
  }

  /** @param {any} state */
  read(state) {
    this.engine.require("recall_position");
    if (state.version > STATE_VERSION) {
      throw new OkginError("bad-value", `the seat's state has version ${state.version}, which is from a newer release`);
    }
    if (state.version !== STATE_VERSION || !Array.isArray(state.seen)) {
      throw new OkginError("bad-value", `state must be what a seat's save() gave, not ${brief(state)}`);
    }
    try {
      return state.seen.slice(-SIGHTINGS_KEPT).map((/** @type {any} */ each) => this.recall(each));
    } catch (cause) {
      throw new OkginError("bad-value", `the seat's state is damaged: ${/** @type {Error} */ (cause).message}`, {
        cause,
      });
    }
  }

  /** @param {any} stored @returns {Sighting} */
  recall(stored) {
    const { engine } = this;
    const snapshot = tidySnapshot(engine, stored.snapshot, "oklahoma");
    const { rules, score, hand } = snapshot;
    const position = readPosition(engine, { rules, score, hand, ...stored.history });
    const guessedUpcard = trueOrFalse("guessed_upcard", stored.guessed_upcard);
    const toldUpcard = stored.told_upcard === null ? -1 : parseCard(stored.told_upcard);
    const held = engine.bytesOf("seat").fill(0);
    if (engine.call("recall_position", [Number(guessedUpcard), toldUpcard]))
      throw new Error("it is not the seat's turn");
    callWithSnapshot(engine, "recall_snapshot", snapshot);
    const played = stored.played === null ? -1 : parseMove(stored.played);
    const followed = trueOrFalse("followed", stored.followed);
    return { snapshot, position, bytes: held.slice(), followed, guessedUpcard, toldUpcard, played };
  }
}
