// The table: it keeps the match, the screen and the saves in step.
import { byId, make, makeButton } from "../viewer/dom.mjs";
import { stillCard } from "../viewer/faces.mjs";
import { drawTable } from "./felt.mjs";
import { HandOfCards } from "./hand.mjs";
import { giveHint } from "./hints.mjs";
import { Match } from "./match.mjs";
import { openMatches, openSetup } from "./matches.mjs";
import { closePanel, confirmFirst, openPanel, panelIsOpen } from "./panel.mjs";
import { scoreSheet, showdownOf } from "./results.mjs";
import { openReview, verdictOnRetry } from "./review.mjs";
import { Shelf, download } from "./shelf.mjs";
import { helpFor, whyNot } from "./words.mjs";

const BOT_PAUSE = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 550;
const newSeed = () => crypto.getRandomValues(new Uint32Array(1))[0];

/** @param {string} text */
export const notify = (text) => void Object.assign(byId("notice"), { textContent: text, hidden: !text });

export class Table {
  cards = new HandOfCards(() => this.draw());
  /** The move of the hint on show. */
  advised = "";
  botTimer = 0;
  saveProblem = "";
  /** While a position is tried again: the real match, and where the mistake was.
   * @type {{real: Match, hand: number, note: import("./coaching.mjs").Decision, moves: number} | null} */
  practice = null;

  /** @param {import("../okgin.d.mts").Bot} bot @param {import("./coaching.mjs").Coach} coach
   * @param {{name: string} & Partial<import("./match.mjs").Settings>} settings of the first match */
  constructor(bot, coach, { name, ...settings }) {
    this.coach = coach;
    this.name = name;
    this.shelf = new Shelf(bot);
    const entries = this.shelf.entries();
    const resumed = entries.reduce(
      (found, entry) => found ?? this.shelf.open(entry),
      /** @type {Match | null} */ (null),
    );
    this.match =
      resumed ?? new Match(bot, { rules: "oklahoma", level: 5, settle: false, seed: newSeed(), ...settings });
    this.advance();
    const [problem] = this.shelf.damaged.values();
    if (problem) notify(`A saved match could not be resumed (${problem}). It is kept under Matches.`);
  }

  draw() {
    drawTable(this.match, this.name, this.cards, this.advised);
    byId("advice").hidden = !this.advised;
    byId("story").hidden = Boolean(this.advised);
    const offers = this.match.game.over
      ? [makeButton("Review", () => this.review(0)), makeButton("New match", () => this.setUp())]
      : [];
    const back = makeButton("Back to the review", () => this.endPractice(), { id: "back" });
    byId("offers").replaceChildren(...(this.practice ? [back] : offers));
  }

  save() {
    const problem = this.practice ? "" : this.shelf.save(this.match);
    if (problem && byId("notice").hidden) notify(problem);
    if (!this.practice) this.saveProblem = problem;
  }

  /** After every change to the match. A tab that only follows another leaves the bot's moves to it, for a while.
   * @param {Match} match */
  advance(match = this.match, pause = BOT_PAUSE) {
    [this.match, this.advised, this.cards.chosen] = [match, "", ""];
    clearTimeout(this.botTimer);
    this.coach.stop();
    this.save();
    this.draw();
    if (match.showdownDue) this.showdown();
    if (!match.botIsDue) return;
    this.botTimer = window.setTimeout(() => {
      if (panelIsOpen()) return this.wait();
      match.playForBot();
      this.advance();
    }, pause);
  }

  /** The bot does not move behind a panel. */
  wait() {
    this.botTimer = window.setTimeout(() => (panelIsOpen() ? this.wait() : this.advance()), 200);
  }

  /** @param {StorageEvent} event */
  followOtherTab(event) {
    const match = !this.practice && this.shelf.follow(event);
    if (!match) return;
    const stateOf = (/** @type {Match} */ { settings, moves, handsSeen }) =>
      JSON.stringify([settings, moves, handsSeen]);
    const moved = stateOf(match) !== stateOf(this.match);
    if (!moved) return void (this.match.reviews = match.reviews);
    closePanel({ quietly: true });
    this.advance(match, BOT_PAUSE + 1000);
  }

  /** @param {string} move */
  play(move) {
    const chosen = this.match.choices.find((each) => each === move);
    if (!chosen) return notify(whyNot(this.match, move));
    const isRetry = this.practice && this.match.history.length === this.practice.moves;
    notify(this.practice && isRetry ? verdictOnRetry(this.practice.note, chosen, this.match.seen.pile.at(-1)) : "");
    this.match.play(chosen);
    this.advance();
  }

  hint() {
    const { choices } = this.match;
    if (choices.length < 2) return notify(choices.length ? "There is only one move." : whyNot(this.match, ""));
    notify("");
    const show = (/** @type {string} */ move) => {
      this.advised = move;
      this.draw();
    };
    if (!this.advised) return giveHint(this.match, this.coach, show);
    this.coach.stop();
    show("");
  }

  undo() {
    const { match, practice } = this;
    if (match.lastDecision < (practice?.moves ?? 0)) return notify("There is no move of yours to take back.");
    const undo = () => this.advance(match.rewound(match.lastDecision));
    notify("");
    if (match.history[match.lastDecision].hand === match.game.results.length) return undo();
    const what = match.game.over ? "the end of the match" : "the score of the last hand";
    confirmFirst(
      "Undo a finished hand?",
      `This takes back ${what}, and you have seen the bot's cards.`,
      "Undo it",
      undo,
    );
  }

  showdown() {
    const [{ match }, { title, content }] = [this, showdownOf(this.match)];
    if (this.practice) {
      return openPanel(title, content, [{ id: "close", text: "Back to the review" }], {
        onClose: () => this.endPractice(),
      });
    }
    const review = { id: "review", text: "Review", stays: true, act: () => this.review(match.game.results.length - 1) };
    const goOn = () => {
      match.handsSeen = match.game.results.length;
      this.advance();
    };
    openPanel(title, content, [review, { id: "close", text: match.game.over ? "Close" : "Next hand" }], {
      onClose: goOn,
    });
  }

  /** @param {number} hand */
  review(hand, at = 0) {
    const onClose = () => this.practice || this.advance();
    const onRetry = (/** @type {number} */ hand, /** @type {import("./coaching.mjs").Decision} */ note) => {
      const moves = this.match.history.findIndex((entry) => entry.hand === hand) + note.at;
      this.practice = { real: this.match, hand, note, moves };
      closePanel();
      notify("Try this position again. Your match is not changed.");
      this.advance(this.match.rewound(moves));
    };
    openReview(this.match, this.coach, { hand, at }, { onReviewed: () => this.save(), onRetry, onClose });
  }

  endPractice() {
    if (!this.practice) return;
    const { real, hand, note } = this.practice;
    this.practice = null;
    notify("");
    this.advance(real);
    this.review(hand, note.at);
  }

  /** @param {Match} match */
  switchTo(match) {
    this.practice = null;
    notify("");
    this.advance(match);
  }

  setUp() {
    openSetup(this.practice?.real ?? this.match, !this.saveProblem, (settings) => {
      if ((this.practice?.real ?? this.match).history.some(({ yours }) => yours)) this.shelf.begin();
      this.switchTo(new Match(this.match.bot, { ...settings, seed: newSeed() }));
    });
  }

  listMatches() {
    const onOpen = (/** @type {import("./shelf.mjs").Entry} */ entry) => {
      const match = this.shelf.open(entry);
      closePanel();
      if (match) this.switchTo(match);
      else notify(`That match could not be resumed (${this.shelf.damaged.get(entry.key)}).`);
    };
    const question = "The match in play is not saved, so it will be lost.";
    const askFirst = (/** @type {import("./shelf.mjs").Entry} */ entry) =>
      confirmFirst("Leave this match?", question, "Leave it", () => onOpen(entry));
    openMatches(this.shelf, { onOpen: this.saveProblem ? askFirst : onOpen, onNew: () => this.setUp() });
  }

  showScores() {
    const { match, name } = this;
    const { level, seed } = match.settings;
    const lines = match.records(level < 5 ? `level:${level}:${name}` : name).map((hand) => `${JSON.stringify(hand)}\n`);
    const forFinished = [
      { id: "download", text: "Download", stays: true, act: () => download(`match-${seed}.jsonl`, lines.join("")) },
      { id: "review", text: "Review", stays: true, act: () => this.review(0) },
    ];
    const actions = lines.length && !this.practice ? forFinished : [];
    openPanel("Score sheet", [scoreSheet(match)], [...actions, { id: "close", text: "Close" }]);
  }

  showPile() {
    openPanel("The pile, from the bottom up", [make("div", "row", ...this.match.seen.pile.map(stillCard))]);
  }

  showHelp() {
    openPanel("Help", helpFor(this.match));
  }
}
