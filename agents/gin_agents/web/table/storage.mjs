// Keeping a match across a reload. The table works as well without.
import { Match } from "./match.mjs";

const SAVE_VERSION = 1;
const storageKey = () => `okgin-match:${location.pathname}`;

/** @param {Match} match */
export function saveMatch({ settings, moves, handsSeen }) {
  try {
    localStorage.setItem(storageKey(), JSON.stringify({ version: SAVE_VERSION, settings, moves, handsSeen }));
  } catch {
    // Storage is off or full.
  }
}

/** The saved match, or null if there is none. Throws, with the reason, if it cannot be used.
 * @param {import("../okgin.d.mts").Bot} bot */
export function savedMatch(bot) {
  let text;
  try {
    text = localStorage.getItem(storageKey());
  } catch {
    return null;
  }
  if (text === null) return null;
  const { version, settings, moves, handsSeen } = JSON.parse(text);
  if (version !== SAVE_VERSION) throw new Error("it is from another version of this page");
  const match = new Match(bot, settings, [...moves]);
  if (match.handsSeen > 0 && handsSeen < match.handsSeen) match.handsSeen -= 1;
  return match;
}

/** The record that `okgin review` reads. @param {Match} match @param {string} name */
export function downloadRecord(match, name) {
  const lines = match.game.records(["you", name]).map((hand) => `${JSON.stringify(hand)}\n`);
  const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  Object.assign(document.createElement("a"), { href, download: `match-${match.settings.seed}.jsonl` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
