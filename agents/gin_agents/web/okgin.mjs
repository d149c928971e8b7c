// A trained gin rummy bot, for browsers, workers and Node. okgin.d.mts describes it.
import { adviceSteps } from "./library/advice.mjs";
import { MOVES, parseCards, wholeNumber } from "./library/cards.mjs";
import { Engine } from "./library/engine.mjs";
import { EngineGame } from "./library/game.mjs";
import { rulesWarning, setPosition } from "./library/position.mjs";

const MAX_SEED = 2 ** 32 - 1;

/** @param {BufferSource | Response | URL | string} source */
async function readModule(source) {
  if (typeof source === "string" || source instanceof URL) {
    const local =
      "process" in globalThis && !("document" in globalThis) && !/^(https?|data|blob):/.test(String(source));
    if (local) {
      const files = "node:fs/promises"; // in a variable, so that bundlers for browsers leave it alone
      return (await import(files)).readFile(String(source).startsWith("file:") ? new URL(source) : source);
    }
    source = await fetch(source);
  }
  if (typeof Response === "undefined" || !(source instanceof Response)) return source;
  if (!source.ok) throw new Error(`cannot fetch the bot: ${source.status} ${source.url}`);
  return source.arrayBuffer();
}

/** @type {typeof import("./okgin.d.mts").loadBot} */
export const loadBot = async (source) => {
  const engine = await Engine.load(await readModule(source));
  let warned = false;

  /** @param {import("./okgin.d.mts").Position} position */
  function consider(position) {
    const checked = setPosition(engine, position);
    const warning = !warned && rulesWarning(engine, checked.rules);
    if (warning) console.warn(warning);
    warned ||= Boolean(warning);
    return checked;
  }

  /** @type {import("./okgin.d.mts").Bot["adviseInSteps"]} */
  function adviseInSteps(position, { worlds, seed = 0 } = {}) {
    const count = worlds === undefined ? 0 : wholeNumber("worlds", worlds, 2, 65536);
    return adviceSteps(engine, consider(position), count, wholeNumber("seed", seed, 0, MAX_SEED));
  }

  return {
    metadata: engine.metadata,
    move(position, { level = 5, seed = 0 } = {}) {
      const options = [wholeNumber("level", level, 1, 5), wholeNumber("seed", seed, 0, MAX_SEED)];
      consider(position);
      return MOVES[engine.call("choose", options)];
    },
    adviseInSteps,
    advise(position, options) {
      for (const steps = adviseInSteps(position, options); ;) {
        const step = steps.next();
        if (step.done) return step.value;
      }
    },
    arrange(cards) {
      const hand = parseCards(cards);
      if (hand.length > 11) throw new Error(`a hand has at most 11 cards, not ${hand.length}`);
      return engine.arrange(hand);
    },
    newGame({ rules = "oklahoma", seed = Math.floor(Math.random() * 2 ** 53) } = {}) {
      return new EngineGame(engine, rules, wholeNumber("seed", seed, 0, Number.MAX_SAFE_INTEGER));
    },
  };
};
