// The saved matches. Each has a key of its own, and is written only over what this tab last saw there.
import { errorRate } from "./coaching.mjs";
import { Match } from "./match.mjs";

const SAVE_VERSION = 2;
const FIRST_KEY = `okgin-match:${location.pathname}`; // version 1 kept its one match here

/** @typedef {{key: string, text: string, saved: any, problem: string}} Entry */

/** @param {string} key @param {string} text @returns {Entry} */
function entryOf(key, text) {
  try {
    const saved = JSON.parse(text);
    if (![1, SAVE_VERSION].includes(saved.version)) throw new Error("it is from another version of this page");
    return { key, text, saved: { savedAt: 0, reviews: [], ...saved }, problem: "" };
  } catch (error) {
    return { key, text, saved: { savedAt: 0 }, problem: /** @type {Error} */ (error).message };
  }
}

export class Shelf {
  /** Where the match in play is kept, and what was last seen there. */
  key = "";
  text = /** @type {string | null} */ (null);
  /** Why a match could not be opened, by key. @type {Map<string, string>} */
  damaged = new Map();

  /** @param {import("../okgin.d.mts").Bot} bot */
  constructor(bot) {
    this.bot = bot;
  }

  /** The latest first; none if storage is off. */
  entries() {
    let stored = /** @type {[string, string][]} */ ([]);
    try {
      stored = Object.entries(localStorage).filter(([key]) => key === FIRST_KEY || key.startsWith(`${FIRST_KEY}#`));
    } catch {
      // `save` reports it.
    }
    const entries = stored.map(([key, text]) => entryOf(key, text));
    for (const entry of entries) entry.problem ||= this.damaged.get(entry.key) ?? "";
    return entries.sort((a, b) => b.saved.savedAt - a.saved.savedAt);
  }

  /** Makes it the match in play. If it is damaged, this gives null, and it is left as it is. @param {Entry} entry */
  open({ key, text, saved, problem }) {
    try {
      if (problem) throw new Error(problem);
      const match = new Match(this.bot, saved.settings, [...saved.moves]);
      if (match.handsSeen > 0 && saved.handsSeen < match.handsSeen) match.handsSeen -= 1;
      match.reviews = saved.reviews.slice(0, match.game.results.length);
      errorRate(match.reviews); // throws if they are not reviews
      Object.assign(this, { key, text });
      return match;
    } catch (error) {
      this.damaged.set(key, /** @type {Error} */ (error).message);
      return null;
    }
  }

  /** The match in play as another tab has just saved it, or null. @param {StorageEvent} event */
  follow({ key, newValue }) {
    return key === this.key && newValue && newValue !== this.text ? this.open(entryOf(key, newValue)) : null;
  }

  /** The next save goes under a new key. */
  begin() {
    Object.assign(this, { key: "", text: null });
  }

  /** Returns what the player must be told, or "". @param {Match} match */
  save({ settings, moves, handsSeen, reviews, game: { scores, over, winner } }) {
    const content = { settings, moves, handsSeen, reviews, scores, over, winner, errorRate: errorRate(reviews) };
    const textAt = (/** @type {number} */ savedAt) => JSON.stringify({ version: SAVE_VERSION, savedAt, ...content });
    try {
      const there = this.key ? localStorage.getItem(this.key) : null;
      if (there !== null && there === textAt(entryOf(this.key, there).saved.savedAt)) {
        this.text = there;
        return "";
      }
      const clashes = there !== null && there !== this.text;
      const newKey = FIRST_KEY in localStorage ? `${FIRST_KEY}#${Date.now()}-${settings.seed}` : FIRST_KEY;
      const [key, text] = [this.key && !clashes ? this.key : newKey, textAt(Date.now())];
      localStorage.setItem(key, text);
      Object.assign(this, { key, text });
      return clashes ? "This match also went on in another tab. Both versions are kept under Matches." : "";
    } catch {
      return "This match is not being saved, as the browser's storage is full or off. It will be lost if you leave.";
    }
  }

  /** @param {string} key */
  remove(key) {
    localStorage.removeItem(key);
  }
}

/** @param {string} name @param {string} text */
export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
