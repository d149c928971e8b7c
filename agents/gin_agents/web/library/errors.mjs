// Refusing bad input, in the words that Python uses.

export class OkginError extends Error {
  /** @param {import("../okgin.d.mts").ErrorCode} code @param {string} message @param {ErrorOptions} [options] */
  constructor(code, message, options) {
    super(message, options);
    this.name = "OkginError";
    this.code = code;
  }
}

/** A value for a message. @param {unknown} value */
export function brief(value) {
  let text = typeof value === "string" ? `'${value}'` : String(value);
  try {
    if (typeof value === "object") text = JSON.stringify(value);
  } catch {
    // An app's state may refer to itself.
  }
  return text.length <= 60 ? text : `${text.slice(0, 57)}...`;
}

/** @param {string} what @param {unknown} value @param {number} low @param {number} high */
export function wholeNumber(what, value, low, high) {
  if (typeof value === "number" && Number.isInteger(value) && value >= low && value <= high) return value;
  throw new OkginError("bad-value", `${what} must be a whole number from ${low} to ${high}, not ${brief(value)}`);
}

/** @param {string} what @param {unknown} value @param {number} low @param {number} high */
export function anyNumber(what, value, low, high) {
  if (typeof value === "number" && value >= low && value <= high) return value;
  throw new OkginError("bad-value", `${what} must be a number from ${low} to ${high}, not ${brief(value)}`);
}

/** @param {string} what @param {unknown} value */
export function trueOrFalse(what, value) {
  if (typeof value === "boolean") return value;
  throw new OkginError("bad-value", `${what} must be true or false, not ${brief(value)}`);
}

/** Any whole number, as its low and its high 32 bits. @param {unknown} seed */
export function seedWords(seed) {
  if (typeof seed !== "bigint" && !Number.isInteger(seed)) {
    throw new OkginError("bad-value", `seed must be a whole number, not ${brief(seed)}`);
  }
  const whole = BigInt(/** @type {number} */ (seed));
  return [whole, whole >> BigInt(32)].map((word) => Number(BigInt.asUintN(32, word)));
}

/** @param {string} what @param {unknown} value @param {string[]} choices @param {import("../okgin.d.mts").ErrorCode} code */
export function choose(what, value, choices, code = "bad-value") {
  const word = typeof value === "string" ? value.trim().toLowerCase() : "";
  if (choices.includes(word)) return word;
  throw new OkginError(code, `unknown ${what} ${brief(value)}. Choose from ${choices.join(", ")}`);
}

/** An object's entries, less those that are undefined.
 * @param {string} what @param {unknown} data @param {string[]} keys @param {import("../okgin.d.mts").ErrorCode} code
 * @returns {Record<string, any>} */
export function knownKeys(what, data, keys, code) {
  if (!data || typeof data !== "object" || Array.isArray(data)) {
    throw new OkginError("bad-value", `expected an object of ${what}s (${keys.join(", ")}), not ${brief(data)}`);
  }
  const given = Object.entries(data).filter(([, value]) => value !== undefined);
  const known = Object.fromEntries(given.map(([key, value]) => [choose(what, key, keys, code), value]));
  if (Object.keys(known).length === given.length) return known;
  throw new OkginError("bad-value", `a ${what} is given twice among ${brief(given.map(([key]) => key))}`);
}

/** @param {unknown} options @param {string[]} keys */
export function knownOptions(options, ...keys) {
  return knownKeys("option", options ?? {}, keys, "unknown-option");
}
