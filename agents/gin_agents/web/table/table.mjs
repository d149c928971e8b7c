// The table: it keeps the match, the screen and the saves in step.
import { byId, make, makeButton } from "../viewer/dom.mjs";
import { stillCard } from "../viewer/faces.mjs";
import { drawTable } from "./felt.mjs";
import { HandOfCards } from "./hand.mjs";
import { giveHint } from "./hints.mjs";
import { Match } from "./match.mjs";
import { openMatches, openSetup } from "./matches.mjs";
import { closePanel, closeStalePanel, confirmFirst, openPanel, panelIsOpen } from "./panel.mjs";
import { scoreSheet, showdownOf } from "./results.mjs";
import { openReview, verdictOnRetry } from "./review.mjs";
import { Shelf, download, playOf } from "./shelf.mjs";
import { helpFor, whyNot } from "./words.mjs";

const BOT_PAUSE = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 550;
const newSeed = () => crypto.getRandomValues(new Uint32Array(1))[0];

/** @param {string} text */
export const notify = (text) => void Object.assign(byId("notice"), { textContent: text, hidden: !text });

export class Table {
  cards = new HandOfCards(() => this.drawAndSave());
  /** The move of the hint on show. */
  advised = "";
  botTimer = 0;
  botsThought = new AbortController();
  saveProblem = "";
  /** The notice that says why a tap was refused, which lasts only until the match moves on. */
  refusal = "";
  /** While a position is tried again: the real match, where the mistake was, and what the new try was worth.
   * @type {{real: Match, hand: number, note: import("./coaching.mjs").Decision, moves: number, verdict: string} | null} */
  practice = null;

  /** @param {import("../okgin.d.mts").Bot} bot @param {import("./coaching.mjs").Coach} coach
   * @param {{name: string} & Partial<import("./match.mjs").Settings>} page its bot, and its first match's settings */
  constructor(bot, coach, page) {
    const { name, ...settings } = page;
    this.coach = coach;
    this.name = name;
    this.shelf = new Shelf(bot, page);
    const { key, review } = this.shelf.place;
    const usual = { rules: /** @type {const} */ ("oklahoma"), level: 5, settle: false, seed: newSeed() };
    this.match = this.shelf.resume() ?? new Match(bot, { ...usual, ...settings });
    this.switchTo(this.match);
    if (review && key === this.shelf.key && review.hand < this.match.game.results.length)
      this.review(review.hand, review.at);
    const [problem] = this.shelf.damaged.values();
    if (problem) notify(`A saved match could not be resumed (${problem}). It is kept under Matches.`);
  }

  /** Only one tab plays a match. The others show it as it goes on. */
  get isWatching() {
    return !this.practice && this.shelf.isClaimedElsewhere;
  }

  draw() {
    drawTable(this.match, this.name, this.cards, this.advised);
    byId("advice").hidden = !this.advised;
    byId("story").hidden = Boolean(this.advised);
    if (this.isWatching) byId("prompt").textContent = "This match is open in another tab.";
    byId("offers").replaceChildren(...this.offers());
  }

  offers() {
    if (this.practice) return [makeButton("Back to the review", () => this.endPractice(), { id: "back" })];
    if (this.isWatching) return [makeButton("Play it here", () => this.takeOver() && this.advance(), { id: "here" })];
    return this.match.game.over
      ? [makeButton("Review", () => this.review(0)), makeButton("New match", () => this.setUp())]
      : [];
  }

  save() {
    if (this.practice) return;
    this.saveProblem = this.shelf.save(this.match);
    if (this.saveProblem && byId("notice").hidden) notify(this.saveProblem);
  }

  drawAndSave() {
    this.draw();
    this.save();
  }

  /** After every change to the match. @param {Match} match */
  advance(match = this.match) {
    [this.match, this.advised, this.cards.chosen] = [match, "", ""];
    clearTimeout(this.botTimer);
    this.botsThought.abort();
    this.coach.stop();
    if (this.refusal === byId("notice").textContent) notify("");
    this.drawAndSave();
    if (this.isWatching) return;
    if (match.showdownDue) this.showdown();
    if (match.botIsDue) this.botTimer = window.setTimeout(() => this.moveForBot(), BOT_PAUSE);
  }

  /** The bot does not move behind a panel. */
  async moveForBot() {
    if (this.isWatching) return;
    const { signal } = (this.botsThought = new AbortController());
    try {
      const move = panelIsOpen() ? null : await this.match.botsMove(signal);
      if (signal.aborted || this.isWatching) return;
      if (!move || panelIsOpen())
        return void (this.botTimer = window.setTimeout(() => this.moveForBot(), BOT_PAUSE + 100));
      this.match.play(move);
      this.advance();
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }

  /** For when the storage has changed. */
  followOtherTab() {
    if (!this.isWatching) return;
    const newer = this.shelf.newer();
    if (!newer) return this.draw();
    if (playOf(newer) !== playOf(this.match)) {
      closeStalePanel();
      return this.advance(newer);
    }
    Object.assign(this.match, { reviews: newer.reviews, arrangement: newer.arrangement });
    this.draw();
  }

  /** Claims the match for this tab. Says whether what was on show is still how it stands. */
  takeOver() {
    if (!this.isWatching) return true;
    const shown = this.match;
    this.followOtherTab();
    this.shelf.claim();
    if (this.match !== shown) this.advance();
    return this.match === shown;
  }

  /** @param {string} reason */
  refuse(reason) {
    notify((this.refusal = reason));
  }

  /** @param {string} move */
  play(move) {
    const chosen = this.match.choices.find((each) => each === move);
    if (!chosen) return this.refuse(this.isWatching ? "Press Play it here first." : whyNot(this.match, move));
    if (!this.takeOver()) return;
    const { practice, match } = this;
    const isRetry = practice && match.history.length === practice.moves;
    if (isRetry) practice.verdict = verdictOnRetry(practice.note, chosen, match.seen.pile.at(-1));
    notify(isRetry ? practice.verdict : "");
    if (match.lastDecision < 0) navigator.storage?.persist?.().catch(() => {}); // or the browser may clear it
    match.play(chosen);
    this.advance();
  }

  hint() {
    const { choices } = this.match;
    if (choices.length < 2) return this.refuse(choices.length ? "There is only one move." : whyNot(this.match, ""));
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
    if (match.lastDecision < (practice?.moves ?? 0)) return this.refuse("There is no move of yours to take back.");
    const undo = () => this.takeOver() && this.advance(match.rewound(match.lastDecision));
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
    const { match, practice } = this;
    const { title, content } = showdownOf(match, Boolean(practice));
    if (practice) {
      const verdict = make("p", "verdict", make("strong", "", practice.verdict));
      const handlers = { onClose: () => this.endPractice() };
      return openPanel(title, [verdict, ...content], [{ id: "close", text: "Back to the review" }], handlers);
    }
    const review = { id: "review", text: "Review", stays: true, act: () => this.review(match.game.results.length - 1) };
    const goOn = () => {
      if (!this.takeOver()) return;
      match.handsSeen = match.game.results.length;
      this.advance();
    };
    const close = { id: "close", text: match.game.over ? "Close" : "Next hand" };
    openPanel(title, content, [review, close], { onClose: goOn, ofTheMatch: true });
  }

  /** @param {number} hand */
  review(hand, at = 0) {
    const onClose = () => {
      this.shelf.keepPlace();
      if (!this.practice) this.advance();
    };
    const onRetry = (/** @type {number} */ hand, /** @type {import("./coaching.mjs").Decision} */ note) => {
      const moves = this.match.history.findIndex((entry) => entry.hand === hand) + note.at;
      this.practice = { real: this.match, hand, note, moves, verdict: "" };
      closePanel();
      notify("Try this position again. Your match is not changed.");
      this.advance(this.match.rewound(moves));
    };
    const onMove = (/** @type {{hand: number, at: number}} */ place) => this.shelf.keepPlace(place);
    openReview(this.match, this.coach, { hand, at }, { onReviewed: () => this.save(), onRetry, onClose, onMove });
  }

  endPractice() {
    if (!this.practice) return;
    const { real, hand, note } = this.practice;
    this.practice = null;
    notify("");
    this.advance(this.shelf.newer() ?? real); // another tab may have gone on with it
    if (hand < this.match.game.results.length) this.review(hand, note.at);
  }

  /** @param {Match} match */
  switchTo(match) {
    this.practice = null;
    notify("");
    this.shelf.claim();
    this.advance(match);
    this.shelf.keepPlace();
  }

  setUp() {
    openSetup(this.practice?.real ?? this.match, !this.saveProblem, (settings) => {
      const hasBegun = (this.practice?.real ?? this.match).history.some(({ yours }) => yours);
      if (hasBegun || this.shelf.isClaimedElsewhere) this.shelf.begin();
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
    const askFirst = (/** @type {import("./shelf.mjs").Entry} */ entry) => {
      const { bot = this.name, over } = entry.saved;
      const doubts = [
        this.saveProblem && "The match in play is not saved, so it will be lost.",
        bot !== this.name && !over && `That match was against ${bot}. Here, ${this.name} takes its place.`,
      ].filter(Boolean);
      if (doubts.length) confirmFirst("Open that match?", doubts.join(" "), "Open it", () => onOpen(entry));
      else onOpen(entry);
    };
    openMatches(this.shelf, { onOpen: askFirst, onNew: () => this.setUp() });
  }

  showScores() {
    const { match } = this;
    const name = this.shelf.stored?.saved.bot ?? this.name;
    const { seed } = match.settings;
    const lines = match.records(match.playerNamed(name)).map((hand) => `${JSON.stringify(hand)}\n`);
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
