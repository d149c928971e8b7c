// The bot's move with search, as Python's `search:PLAYER` gives it, within a budget of time.
import { MOVES } from "./cards.mjs";
import { chooseMove, guardedMove } from "./choosing.mjs";
import { setPosition } from "./position.mjs";
import { Race, runInSlices } from "./race.mjs";

// The most worlds follow from the budget, so that a device that keeps up always finds the same move.
const WORLDS_A_MILLISECOND = 1;
const [FEWEST_SEARCHED, MOST_SEARCHED] = [2, 65536];

/** `position` must be the one that was last set.
 * @param {import("./engine.mjs").Engine} engine @param {import("./position.mjs").Checked} position
 * @param {{level: number, seed: number, milliseconds: number, signal?: AbortSignal}} settings
 * @returns {Promise<import("../okgin.d.mts").Move>} */
export async function searchedMove(engine, position, { level, seed, milliseconds, signal }) {
  const count = engine.call("rivals");
  const moves = Array.from(engine.numbers.subarray(0, count), (action) => MOVES[action]);
  const priors = Array.from(engine.floats.subarray(0, 2 * count));
  const quick = chooseMove(engine, position, level, seed);
  // A bare snapshot does not show a card just taken, so the bot must be able to work out whether it would have taken it.
  const isBareDraw = position.bare && position.hand.length < 11;
  const entered = quick === moves[0] && !isBareDraw ? moves : [quick]; // a level's lapse stands
  const worlds = Math.min(Math.max(Math.round(milliseconds * WORLDS_A_MILLISECOND), FEWEST_SEARCHED), MOST_SEARCHED);
  const race = new Race(engine, position, entered, { purpose: "search", worlds, seed, priors });
  await runInSlices(race.steps(), signal, milliseconds);
  if (race.done < FEWEST_SEARCHED) return quick;
  setPosition(engine, position);
  return guardedMove(engine, position, race.verdict(), level, seed);
}
