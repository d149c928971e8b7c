// Reading rules and positions into the module's numbers.
import { MOVES, brief, parseCard, parseCards, parseMove, wholeNumber } from "./cards.mjs";
import { asFlags } from "./engine.mjs";

const NEXT_DEALERS = ["winner", "loser", "alternate"];
const POSITION_KEYS = ["rules", "score", "dealer", "upcard", "moves", "hand"];
const MAX_MOVES = 202;

/** @param {string} what @param {unknown} value @param {string[]} choices */
function choose(what, value, choices) {
  const word = typeof value === "string" ? value.trim().toLowerCase() : "";
  if (choices.includes(word)) return word;
  throw new Error(`unknown ${what} ${brief(value)}. Choose from ${choices.join(", ")}`);
}

/** @param {string} what @param {object} data @param {string[]} keys @returns {Record<string, any>} */
function knownKeys(what, data, keys) {
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [choose(what, key, keys), value]));
}

/** @param {import("./engine.mjs").Engine} engine @param {unknown} given @returns {import("../okgin.d.mts").HouseRules} */
export function parseRules({ metadata: { presets, rule_ranges: ranges } }, given) {
  if (!given || typeof given !== "object") return { ...presets[choose("rules preset", given, Object.keys(presets))] };
  const rules = { ...presets.oklahoma, ...knownKeys("rule", given, Object.keys(presets.oklahoma)) };
  for (const [name, usual] of Object.entries(presets.oklahoma)) {
    if (name in ranges && (usual !== null || rules[name] !== null))
      wholeNumber(name, rules[name], ranges[name][0], ranges[name][1]);
    if (typeof usual === "boolean" && typeof rules[name] !== "boolean") {
      throw new Error(`${name} must be true or false, not ${brief(rules[name])}`);
    }
  }
  return { ...rules, next_dealer: choose("next_dealer", rules.next_dealer, NEXT_DEALERS) };
}

/** @param {import("../okgin.d.mts").HouseRules} rules */
export const ruleNumbers = (rules) =>
  Object.values(rules).map((value) => (typeof value === "string" ? NEXT_DEALERS.indexOf(value) : Number(value ?? -1)));

/** What sets these rules far from those that the bot was trained on, as Python's `far_from` has it.
 * @param {import("./engine.mjs").Engine} engine @param {import("../okgin.d.mts").HouseRules} rules */
export function rulesWarning(engine, rules) {
  const all = [rules, ...engine.metadata.rules.map((/** @type {unknown} */ each) => parseRules(engine, each))];
  for (const field of ["gin_bonus", "undercut_bonus", "big_gin_bonus", "winning_score"]) {
    const [value, ...known] = all.map((each) => each[field] ?? each.gin_bonus);
    const [low, high] = [Math.min(...known), Math.max(...known)];
    const far = field === "winning_score" ? value < low / 3 || value > 3 * high : value < low - 25 || value > high + 25;
    if (far) return `The bot may play these rules badly: ${field} is ${value}, and it was trained on ${low} to ${high}`;
  }
  return "";
}

/** @param {unknown} given */
function parseMoves(given) {
  const moves = typeof given === "string" ? given.split(/[,;]/).filter((move) => move.trim()) : given;
  if (!Array.isArray(moves) || moves.length > MAX_MOVES) {
    throw new Error(`moves must be a list of at most ${MAX_MOVES} moves, not ${brief(moves)}`);
  }
  return Array.from(moves, (move, at) => {
    try {
      return parseMove(move);
    } catch (error) {
      throw new Error(`move ${at + 1}: ${/** @type {Error} */ (error).message}`, { cause: error });
    }
  });
}

/** Hands a position to the module, or throws. `numbers` hands it over again.
 * @param {import("./engine.mjs").Engine} engine @param {unknown} position */
export function setPosition(engine, position) {
  if (!position || typeof position !== "object" || Array.isArray(position)) {
    throw new Error(`a position is an object with the keys ${POSITION_KEYS.join(", ")}, not ${brief(position)}`);
  }
  if ("top_discard" in position && !("moves" in position)) throw new Error(engine.metadata.no_moves);
  const data = knownKeys("position key", position, POSITION_KEYS);
  const missing = POSITION_KEYS.slice(2).find((key) => !(key in data));
  if (missing) throw new Error(missing === "moves" ? engine.metadata.no_moves : `the position has no '${missing}'`);
  if (typeof data.dealer !== "boolean") throw new Error(`dealer must be true or false, not ${brief(data.dealer)}`);
  const rules = parseRules(engine, data.rules ?? "oklahoma");
  const score = data.score ?? [0, 0];
  if (!Array.isArray(score) || score.length !== 2) throw new Error(`score must be two numbers, not ${brief(score)}`);
  for (const points of score) wholeNumber("a score in a running match", points, 0, rules.winning_score - 1);
  const [hand, upcard, actions] = [parseCards(data.hand), parseCard(data.upcard), parseMoves(data.moves)];
  const numbers = [
    ...ruleNumbers(rules),
    ...score,
    Number(data.dealer),
    upcard,
    ...asFlags(hand),
    actions.length,
    ...actions,
  ];
  const problem = engine.call("position", numbers);
  if (problem) {
    const at = engine.numbers[1];
    throw new Error(
      (at < 0 ? "" : `move ${at + 1}, '${MOVES[actions[at]]}', is impossible: `) + engine.describe(problem),
    );
  }
  return { rules, hand, upcard, actions, numbers };
}
