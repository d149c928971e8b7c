// The saved matches. Each has a key of its own, and only the tab that has claimed it writes there.
import { errorRate } from "./coaching.mjs";
import { Match } from "./match.mjs";

const SAVE_VERSION = 2;
const BUNDLE_VERSION = 1;
const MATCH_PREFIX = "okgin-match:"; // pages that share the browser's storage share their matches
const FIRST_KEY = `${MATCH_PREFIX}${location.pathname}`; // version 1 kept its one match here
const NOT_SAVED =
  "This match is not being saved, as the browser's storage is full or off. It will be lost if you leave.";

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

/** The storage may be off or full, which `save` reports. @template T @param {() => T} act */
function ifStorageWorks(act) {
  try {
    return act();
  } catch {
    return undefined;
  }
}

/** @param {{settings: unknown, moves: unknown, handsSeen: unknown}} match */
export const playOf = ({ settings, moves, handsSeen }) => JSON.stringify([settings, moves, handsSeen]);

const randomName = () => `${Date.now()}-${Math.random().toString(36).slice(2)}`;

export class Shelf {
  /** Where this tab's match is kept, and what was last seen there. */
  key = "";
  text = /** @type {string | null} */ (null);
  /** Why a match could not be opened, by key. @type {Map<string, string>} */
  damaged = new Map();
  tab = randomName();
  /** This tab's match, while the storage will not take it. */
  unsaved = "";

  /** @param {import("../okgin.d.mts").Bot} bot @param {{name: string}} page the settings that it was written with */
  constructor(bot, page) {
    this.bot = bot;
    this.name = page.name;
    this.page = JSON.stringify(page);
  }

  /** The latest first. */
  entries() {
    const stored = ifStorageWorks(() => Object.entries(localStorage)) ?? [];
    const entries = stored.filter(([key]) => key.startsWith(MATCH_PREFIX)).map(([key, text]) => entryOf(key, text));
    for (const entry of entries) entry.problem ||= this.damaged.get(entry.key) ?? "";
    return entries.sort((a, b) => b.saved.savedAt - a.saved.savedAt);
  }

  /** What a reload of this tab goes back to. @returns {{key?: string, review?: {hand: number, at: number}}} */
  get place() {
    const place = ifStorageWorks(() => JSON.parse(sessionStorage[FIRST_KEY]));
    return place?.bot === this.name ? place : {};
  }

  /** @param {{hand: number, at: number}} [review] */
  keepPlace(review) {
    ifStorageWorks(() => sessionStorage.setItem(FIRST_KEY, JSON.stringify({ bot: this.name, key: this.key, review })));
  }

  /** This tab's own match, or else the latest that was played from this page. */
  resume() {
    const isOurs = (/** @type {Entry} */ { key, saved }) =>
      saved.page ? saved.page === this.page : key === FIRST_KEY || key.startsWith(`${FIRST_KEY}#`);
    const entries = this.entries();
    for (const entry of [...entries.filter(({ key }) => key === this.place.key), ...entries.filter(isOurs)]) {
      const match = this.open(entry);
      if (match) return match;
    }
    return null;
  }

  /** Makes it this tab's match. If it is damaged, this gives null, and it is left as it is. @param {Entry} entry */
  open({ key, text, saved, problem }) {
    try {
      if (problem) throw new Error(problem);
      const match = new Match(this.bot, saved.settings, [...saved.moves]);
      if (match.handsSeen > 0 && saved.handsSeen < match.handsSeen) match.handsSeen -= 1;
      match.reviews = saved.reviews.slice(0, match.game.results.length);
      errorRate(match.reviews); // throws if they are not reviews
      const { sorting, places } = saved.arrangement ?? match.arrangement;
      match.arrangement = { sorting, places: places.map((/** @type {any} */ cards) => [...(cards ?? [])]) };
      Object.assign(this, { key, text });
      return match;
    } catch (error) {
      this.damaged.set(key, /** @type {Error} */ (error).message);
      return null;
    }
  }

  /** This tab's match as another tab has saved it since, or null. */
  newer() {
    const { stored } = this;
    return stored && stored.text !== this.text ? this.open(stored) : null;
  }

  /** This tab's match as it is stored now, with any damage left for `open` to find. */
  get stored() {
    const there = this.key && ifStorageWorks(() => localStorage.getItem(this.key));
    return there ? entryOf(this.key, there) : null;
  }

  get isClaimedElsewhere() {
    return (this.stored?.saved.tab ?? this.tab) !== this.tab;
  }

  claim() {
    if (!this.isClaimedElsewhere) return;
    const text = JSON.stringify({ ...this.stored?.saved, tab: this.tab });
    ifStorageWorks(() => {
      localStorage.setItem(this.key, text);
      this.text = text;
    });
  }

  /** The next save goes under a new key. */
  begin() {
    Object.assign(this, { key: "", text: null });
  }

  /** Returns what the player must be told, or "". @param {Match} match */
  save(match) {
    if (this.isClaimedElsewhere) return "";
    const { settings, moves, handsSeen, reviews, arrangement, game } = match;
    const outcome = { scores: game.scores, over: game.over, winner: game.winner, errorRate: errorRate(reviews) };
    const content = { settings, moves, handsSeen, reviews, arrangement, ...outcome };
    try {
      const there = this.key ? localStorage.getItem(this.key) : null;
      const clashes = there !== null && there !== this.text;
      const before = there === null || clashes ? null : entryOf(this.key, there).saved;
      const hasGoneOn = !before || playOf(before) !== playOf(match);
      const { savedAt, page, bot } = hasGoneOn ? { savedAt: Date.now(), page: this.page, bot: this.name } : before;
      const text = JSON.stringify({ version: SAVE_VERSION, savedAt, page, bot, tab: this.tab, ...content });
      const key = this.key && !clashes ? this.key : `${FIRST_KEY}#${randomName()}`;
      if (text !== there) localStorage.setItem(key, text);
      const isNew = key !== this.key;
      Object.assign(this, { key, text, unsaved: "" });
      if (isNew) this.keepPlace();
      return clashes ? "This match also went on in another tab. Both versions are kept under Matches." : "";
    } catch {
      this.unsaved = JSON.stringify({ version: SAVE_VERSION, savedAt: Date.now(), bot: this.name, ...content });
      return NOT_SAVED;
    }
  }

  /** @param {string} key */
  remove(key) {
    localStorage.removeItem(key);
  }

  /** Every match, as the text of one file. */
  bundle() {
    const stored = this.entries().map(({ text }) => text);
    return JSON.stringify({ version: BUNDLE_VERSION, matches: [...stored, this.unsaved].filter(Boolean) });
  }

  /** Adds the matches of such a file that are not here, and replaces none. Returns how many. @param {string} text */
  addBundle(text) {
    const { version, matches } = JSON.parse(text) ?? {};
    if (!Array.isArray(matches) || matches.some((each) => typeof each !== "string"))
      throw new Error("it is not from Save all");
    if (version !== BUNDLE_VERSION) throw new Error("it is from another version of this page");
    const identityOf = (/** @type {Entry} */ { text, saved, problem }) => (problem ? text : playOf(saved));
    const known = new Set(this.entries().map(({ key, text }) => identityOf(entryOf(key, text))));
    const added = matches.filter((each) => !known.has(identityOf(entryOf("", each))));
    for (const each of added) localStorage.setItem(`${FIRST_KEY}#${randomName()}`, each);
    return added.length;
  }
}

/** @param {string} name @param {string} text */
export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
