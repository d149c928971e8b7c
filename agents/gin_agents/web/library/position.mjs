// Handing positions and snapshots to the module.
import { CARDS, MOVES, parseCard, parseCards, parseMove, pileAfter } from "./cards.mjs";
import { asFlags } from "./engine.mjs";
import { OkginError, brief, choose, knownKeys, trueOrFalse, wholeNumber } from "./errors.mjs";
import { callWithRules, parseRules, rulesFromNumbers, writtenRules } from "./rules.mjs";

/** A position in numbers; a card that is left out is -1. `bare` is its snapshot, if that hides cards just taken.
 * @typedef {{rules: import("./rules.mjs").AllRules, score: number[], dealer: boolean, upcard: number, hand: number[], actions: number[], bare?: Tidy}} Checked */
/** A snapshot from `tidySnapshot`. @typedef {Record<string, any>} Tidy */

const POSITION_KEYS = ["rules", "score", "dealer", "upcard", "moves", "hand"];
const SNAPSHOT_KEYS = [
  ...["rules", "score", "dealer", "upcard", "knock_limit"],
  ...["hand", "discard_pile", "just_took", "opponent_cards", "phase"],
];
const PHASES = ["offer", "forced draw", "draw", "discard"]; // the last two follow from the hand
const MAX_MOVES = 202;

/** @param {unknown} given */
function parseMoves(given) {
  const moves = typeof given === "string" ? given.split(/[,;]/).filter((move) => move.trim()) : given;
  if (!Array.isArray(moves) || moves.length > MAX_MOVES) {
    throw new OkginError("bad-value", `moves must be a list of at most ${MAX_MOVES} moves, not ${brief(moves)}`);
  }
  return Array.from(moves, (move, at) => {
    try {
      return parseMove(move);
    } catch (error) {
      const { code, message } = /** @type {OkginError} */ (error);
      throw new OkginError(code, `move ${at + 1}: ${message}`, { cause: error });
    }
  });
}

/** @param {import("./engine.mjs").Engine} engine @param {Record<string, any>} data @param {unknown} usualRules */
function rulesAndScore(engine, data, usualRules) {
  const [rules, score] = [
    parseRules(engine, "rules" in data ? data.rules : usualRules),
    "score" in data ? data.score : [0, 0],
  ];
  if (!Array.isArray(score) || score.length !== 2) {
    throw new OkginError("bad-value", `score must be two numbers, not ${brief(score)}`);
  }
  const check = (/** @type {unknown} */ points) =>
    wholeNumber("a score in a running match", points, 0, rules.winning_score - 1);
  return { rules, score: Array.from(score, check) };
}

/** Makes it the module's position. @param {import("./engine.mjs").Engine} engine @param {Checked} position */
export function setPosition(engine, { rules, score, dealer, upcard, hand, actions }) {
  const numbers = [...score, Number(dealer), upcard, ...asFlags(hand), actions.length, ...actions];
  const problem = callWithRules(engine, "position", rules, numbers);
  const at = engine.numbers[1];
  if (problem) throw engine.error(problem, at < 0 ? "" : `move ${at + 1}, '${MOVES[actions[at]]}', is impossible: `);
}

/** @param {import("./engine.mjs").Engine} engine @param {unknown} given @param {unknown} usualRules @returns {Checked} */
function readHistory(engine, given, usualRules) {
  const data = knownKeys("position key", given, POSITION_KEYS, "unknown-key");
  const { rules, score } = rulesAndScore(engine, data, usualRules);
  const mayLackUpcard =
    rules.opening === "eleven" && rules.knock_limit !== null && !rules.ace_means_gin && !rules.spades_double;
  const missing = POSITION_KEYS.slice(2).find((key) => !(key in data) && !(key === "upcard" && mayLackUpcard));
  if (missing) {
    throw new OkginError(
      "missing-key",
      missing === "moves" ? engine.metadata.no_moves : `the position has no '${missing}'`,
    );
  }
  const [dealer, hand] = [trueOrFalse("dealer", data.dealer), parseCards(data.hand)];
  const upcard = mayLackUpcard && (data.upcard ?? null) === null ? -1 : parseCard(data.upcard);
  const checked = { rules, score, dealer, upcard, hand, actions: parseMoves(data.moves) };
  setPosition(engine, checked);
  return checked;
}

/** Checks its values, and writes each in one way, so that equal tables give equal snapshots. Null means left out.
 * @param {import("./engine.mjs").Engine} engine @param {unknown} given @param {unknown} usualRules @returns {Tidy} */
export function tidySnapshot(engine, given, usualRules) {
  const entries = Object.entries(knownKeys("snapshot key", given, SNAPSHOT_KEYS, "unknown-key"));
  const data = Object.fromEntries(entries.filter(([, value]) => value !== null));
  const missing = ["hand", "discard_pile"].find((key) => !(key in data));
  if (missing) throw new OkginError("missing-key", `the snapshot has no '${missing}'`);
  const optional = (/** @type {string} */ key, /** @type {(value: unknown) => unknown} */ read) =>
    key in data && { [key]: read(data[key]) };
  const inOrder = (/** @type {number[]} */ cards) => CARDS.filter((_, card) => cards.includes(card));
  const { rules, score } = rulesAndScore(engine, data, usualRules);
  const hand = inOrder(parseCards(data.hand));
  const pile = parseCards(data.discard_pile, "'discard_pile'").map((card) => CARDS[card]);
  const phase = "phase" in data ? choose("phase", data.phase, PHASES) : "";
  if (phase && hand.length === (phase === "discard" ? 10 : 11)) {
    throw new OkginError("wrong-count", `'phase' is '${phase}', but the hand has ${hand.length} cards`);
  }
  const known = inOrder(parseCards(data.opponent_cards ?? [], "'opponent_cards'"));
  return {
    rules,
    score,
    hand,
    discard_pile: pile,
    ...(phase && { phase }),
    ...(known.length && { opponent_cards: known }),
    ...optional("dealer", (value) => trueOrFalse("dealer", value)),
    ...optional("knock_limit", (value) => wholeNumber("knock_limit", value, 0, 10)),
    ...optional("upcard", (value) => CARDS[parseCard(value)]),
    ...optional("just_took", (value) => CARDS[parseCard(value)]),
  };
}

/** @param {import("./engine.mjs").Engine} engine @param {string} call @param {Tidy} snapshot */
export function callWithSnapshot(engine, call, snapshot) {
  const phase = PHASES.indexOf(snapshot.phase);
  const problem = callWithRules(engine, call, snapshot.rules, [
    ...snapshot.score,
    Number(snapshot.dealer ?? -1),
    CARDS.indexOf(snapshot.upcard),
    ...asFlags(snapshot.hand.map(parseCard)),
    snapshot.knock_limit ?? -1,
    CARDS.indexOf(snapshot.just_took),
    phase < 2 ? phase : -1,
    ...asFlags(parseCards(snapshot.opponent_cards ?? [])),
    snapshot.discard_pile.length,
    ...snapshot.discard_pile.map(parseCard),
  ]);
  if (problem) throw engine.error(problem);
}

/** The position that the module has just rebuilt from this snapshot.
 * @param {import("./engine.mjs").Engine} engine @param {Tidy} snapshot @returns {Checked} */
export function rebuiltPosition(engine, snapshot) {
  const [dealer, upcard, count] = engine.numbers;
  return {
    rules: rulesFromNumbers(engine, engine.numbers.subarray(3)),
    score: snapshot.score,
    dealer: dealer === 1,
    upcard,
    hand: snapshot.hand.map(parseCard),
    actions: Array.from(engine.numbers.subarray(64, 64 + count)),
  };
}

/** The snapshot, if it hides any card just taken. @param {Tidy} snapshot */
export const ifBare = (snapshot) => (snapshot.just_took || snapshot.rules.rediscard ? undefined : snapshot);

/** @param {unknown} given */
const keysOf = (given) =>
  Object.entries(given ?? {}).flatMap(([key, value]) => (value === undefined ? [] : [key.trim().toLowerCase()]));

/** @param {unknown} given */
export const isSnapshot = (given) => keysOf(given).includes("discard_pile") && !keysOf(given).includes("moves");

/** Checks a position or a snapshot, and makes it the module's.
 * @param {import("./engine.mjs").Engine} engine @param {unknown} given @param {unknown} usualRules @returns {Checked} */
export function readPosition(engine, given, usualRules = "oklahoma") {
  if (isSnapshot(given)) {
    const snapshot = tidySnapshot(engine, given, usualRules);
    callWithSnapshot(engine, "snapshot", snapshot);
    return { ...rebuiltPosition(engine, snapshot), bare: ifBare(snapshot) };
  }
  if (keysOf(given).includes("top_discard") && !keysOf(given).includes("moves")) {
    throw new OkginError("missing-key", engine.metadata.no_moves);
  }
  return readHistory(engine, given, usualRules);
}

/** @param {import("./engine.mjs").Engine} engine @param {Checked} position @returns {import("../okgin.d.mts").FullPosition} */
export const writtenPosition = (engine, { rules, score, dealer, upcard, hand, actions }) => ({
  rules: writtenRules(engine, rules),
  score: [...score],
  dealer,
  upcard: CARDS[upcard] ?? null,
  moves: actions.map((action) => MOVES[action]),
  hand: hand.map((card) => CARDS[card]),
});

/** @param {Checked} position */
export const pileOf = ({ rules, upcard, actions }) =>
  pileAfter(
    rules.opening === "eleven" ? [] : [CARDS[upcard]],
    actions.map((action) => MOVES[action]),
  );
