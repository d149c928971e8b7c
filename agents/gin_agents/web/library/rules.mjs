// House rules, read by the module's own table of their fields.
import { choose, knownKeys, trueOrFalse, wholeNumber } from "./errors.mjs";

/** @typedef {Required<import("../okgin.d.mts").HouseRules>} AllRules */

export const ORIGINAL_FIELDS = 8; // every call takes these, and `more_rules` the rest

/** @param {import("./engine.mjs").RuleField} field @param {unknown} value */
function checkedRule({ name, default: usual, low, high, choices }, value) {
  if (typeof usual === "string") return choose(name, value, choices);
  if (choices.length) return trueOrFalse(name, value);
  return value === null && usual === null ? null : wholeNumber(name, value, low, high);
}

/** @param {import("./engine.mjs").Engine} engine @param {unknown} given @returns {AllRules} */
export function parseRules({ metadata: { presets }, ruleFields }, given) {
  const keys = ["base", ...ruleFields.map(({ name }) => name)];
  const { base = "oklahoma", ...own } =
    typeof given === "string" ? { base: given } : knownKeys("rule", given, keys, "unknown-rule");
  const rules = { ...presets[choose("rules preset", base, Object.keys(presets), "unknown-rule")], ...own };
  return Object.fromEntries(
    ruleFields.map((field) => [
      field.name,
      field.name in rules ? checkedRule(field, rules[field.name]) : field.default,
    ]),
  );
}

/** A later field is left out where it has its default, as Python does.
 * @param {import("./engine.mjs").Engine} engine @param {AllRules} rules @returns {import("../okgin.d.mts").Rules} */
export function writtenRules({ ruleFields }, rules) {
  const kept = ruleFields.filter((field, at) => at < ORIGINAL_FIELDS || rules[field.name] !== field.default);
  return Object.fromEntries(kept.map(({ name }) => [name, rules[name]]));
}

/** Makes a call whose numbers start with the rules.
 * @param {import("./engine.mjs").Engine} engine @param {string} name @param {AllRules} rules @param {number[]} rest */
export function callWithRules(engine, name, rules, rest) {
  const numbers = engine.ruleFields.map(({ name, choices }) =>
    choices.length ? choices.indexOf(rules[name]) : Number(rules[name] ?? -1),
  );
  const later = numbers.splice(ORIGINAL_FIELDS);
  if (later.length) engine.call("more_rules", [later.length, ...later]);
  return engine.call(name, [...numbers, ...rest]);
}

/** @param {import("./engine.mjs").Engine} engine @param {Int32Array} numbers @returns {AllRules} */
export const rulesFromNumbers = ({ ruleFields }, numbers) =>
  Object.fromEntries(
    ruleFields.map(({ name, choices }, at) => [name, numbers[at] < 0 ? null : (choices[numbers[at]] ?? numbers[at])]),
  );

/** What sets these rules far from the `known` ones, as Python's `far_from` has it; or "".
 * @param {import("./engine.mjs").Engine} engine @param {AllRules} rules @param {unknown[]} known */
export function farFrom(engine, rules, known) {
  const all = [rules, ...known.map((each) => parseRules(engine, each))];
  for (const field of ["gin_bonus", "undercut_bonus", "big_gin_bonus", "winning_score"]) {
    const [value, ...others] = all.map((each) => each[field] ?? each.gin_bonus);
    const [low, high] = [Math.min(...others), Math.max(...others)];
    const far = field === "winning_score" ? value < low / 3 || value > 3 * high : value < low - 25 || value > high + 25;
    if (far) return `${field} is ${value}, and it was trained on ${low} to ${high}`;
  }
  return "";
}
