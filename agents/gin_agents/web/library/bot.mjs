// What `loadBot` gives. okgin.d.mts describes it.
import { adviceSteps, startHint } from "./advice.mjs";
import { parseCards } from "./cards.mjs";
import { chooseMove } from "./choosing.mjs";
import { defend } from "./defence.mjs";
import { OkginError, anyNumber, brief, knownOptions, seedWords, wholeNumber } from "./errors.mjs";
import { startGame } from "./game.mjs";
import { isSnapshot, readPosition, tidySnapshot, writtenPosition } from "./position.mjs";
import { farFrom, parseRules } from "./rules.mjs";
import { SeatMemory } from "./seat.mjs";
import { searchedMove } from "./thinking.mjs";

const TOP_LEVEL = 5;

/** @param {unknown} seed */
const shortSeed = (seed = 0) => seedWords(seed).reduce((low, high) => low ^ high);

/** @param {{milliseconds?: unknown, signal?: any}} options */
function budgetOf({ milliseconds = 300, signal }) {
  if (signal && !("aborted" in Object(signal))) {
    throw new OkginError("bad-value", `signal must be an AbortSignal, not ${brief(signal)}`);
  }
  return { milliseconds: anyNumber("milliseconds", milliseconds, 0, Infinity), signal };
}

/** @param {import("./engine.mjs").Engine} engine @returns {import("../okgin.d.mts").Bot} */
export function botOf(engine) {
  let warned = false;

  /** @param {unknown} position @param {unknown} [rules] @param {SeatMemory} [memory] */
  function consider(position, rules, memory) {
    const isFollowed = memory && isSnapshot(position);
    const checked = isFollowed
      ? memory.see(tidySnapshot(engine, position, rules))
      : readPosition(engine, position, rules);
    const difference = !warned && farFrom(engine, checked.rules, engine.metadata.rules);
    if (difference) console.warn(`The bot may play these rules badly: ${difference}`);
    warned ||= Boolean(difference);
    return checked;
  }

  /** @param {unknown} options */
  function playingOptions(options) {
    const { rules = "oklahoma", level = TOP_LEVEL, seed } = knownOptions(options, "rules", "level", "seed");
    return { rules: parseRules(engine, rules), level: anyNumber("level", level, 0, TOP_LEVEL), seed: shortSeed(seed) };
  }

  /** @type {import("../okgin.d.mts").Bot["adviseInSteps"]} */
  function adviseInSteps(position, options) {
    const { worlds, seed } = knownOptions(options, "worlds", "seed");
    const count = worlds === undefined ? 0 : wholeNumber("worlds", worlds, 2, 65536);
    return adviceSteps(engine, consider(position), count, shortSeed(seed));
  }

  /** @type {import("../okgin.d.mts").Bot["newSeat"]} */
  function newSeat(options) {
    const { state, ...others } = knownOptions(options, "rules", "level", "seed", "state");
    const { rules, level, seed } = playingOptions(others);
    const memory = new SeatMemory(engine, state);
    return {
      get startedAfresh() {
        return !memory.last?.followed;
      },
      played: (move) => memory.played(move),
      position: (snapshot) => writtenPosition(engine, consider(snapshot, rules, memory)),
      save: () => memory.save(),
      move(snapshot, options) {
        const now = anyNumber("level", knownOptions(options, "level").level ?? level, 0, TOP_LEVEL);
        const move = chooseMove(engine, consider(snapshot, rules, memory), now, seed);
        memory.played(move);
        return move;
      },
      async think(snapshot, options) {
        const given = knownOptions(options, "milliseconds", "signal", "level");
        const settings = { ...budgetOf(given), level: anyNumber("level", given.level ?? level, 0, TOP_LEVEL), seed };
        engine.require("rivals");
        const position = consider(snapshot, rules, memory);
        const sighting = memory.last;
        const move = await searchedMove(engine, position, settings);
        if (memory.last === sighting) memory.played(move); // or else the app has shown it a later table meanwhile
        return move;
      },
    };
  }

  return {
    metadata: engine.metadata,
    adviseInSteps,
    newSeat,
    move(position, options, ...rest) {
      const { rules, level, seed } = playingOptions(rest.length ? {} : options); // `map` passes an index and more
      return chooseMove(engine, consider(position, rules), level, seed);
    },
    async hint(position, options) {
      const given = knownOptions(options, "milliseconds", "signal", "seed", "rules");
      const { milliseconds, signal } = budgetOf(given);
      const settings = { seed: shortSeed(given.seed), signal };
      return startHint(engine, consider(position, given.rules), settings)(milliseconds);
    },
    advise(position, options, ...rest) {
      for (const steps = adviseInSteps(position, rest.length ? {} : options); ;) {
        const step = steps.next();
        if (step.done) return step.value;
      }
    },
    arrange(cards) {
      const hand = parseCards(cards);
      if (hand.length > 11) throw new OkginError("wrong-count", `a hand has at most 11 cards, not ${hand.length}`);
      return engine.arrange(hand);
    },
    defend: (hand, knockersMelds) => defend(engine, hand, knockersMelds),
    newGame(options) {
      const { rules = "oklahoma", seed = Math.floor(Math.random() * 2 ** 53) } = knownOptions(options, "rules", "seed");
      return startGame(engine, rules, seedWords(seed));
    },
  };
}
