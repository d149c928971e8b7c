// A match against the bot. Its settings and its moves are all that it takes to bring it back.
import { cardOf, pileAfter } from "../library/cards.mjs";
import { anyNumber, wholeNumber } from "../library/errors.mjs";
import { asNews, stepsOf } from "../viewer/steps.mjs";

export const YOU = 0;
/** The levels below this are the library's. Here the bot searches. */
export const SEARCH_LEVEL = 6;

/** @typedef {import("../okgin.d.mts").Move} Move */
/** @typedef {{rules: import("../okgin.d.mts").Rules, level: number, seed: number, settle: boolean}} Settings */

export class Match {
  /** @type {{move: Move, hand: number, yours: boolean, forced: boolean}[]} */
  history = [];
  /** The hands whose showdown has been seen. */
  handsSeen = 0;
  /** Each hand's knock limit and multiplier. @type {{limit: number, multiplier: number}[]} */
  stakes = [];
  /** By hand, where one has been made. @type {(import("./coaching.mjs").HandReview | null)[]} */
  reviews = [];
  /** How you like your cards: a way of sorting, or "" and then the place of each card that you have held, by hand.
   * @type {{sorting: string, places: import("../okgin.d.mts").Card[][]}} */
  arrangement = { sorting: "melds", places: [] };

  /** Throws if the settings or the moves are impossible.
   * @param {import("../okgin.d.mts").Bot} bot @param {Settings} settings @param {Move[]} moves */
  constructor(bot, settings, moves = []) {
    this.bot = bot;
    this.settings = settings;
    if (settings.level !== SEARCH_LEVEL) anyNumber("level", settings.level, 0, 5);
    this.game = bot.newGame({ rules: settings.rules, seed: wholeNumber("seed", settings.seed, 0, 2 ** 32 - 1) });
    for (const move of moves) this.play(move);
    this.handsSeen = this.game.results.length;
  }

  get moves() {
    return this.history.map(({ move }) => move);
  }

  get showdownDue() {
    return this.handsSeen < this.game.results.length;
  }

  /** Whether there are cards on the table. */
  get inPlay() {
    return !this.game.over && !this.showdownDue;
  }

  /** The moves that you may make now. */
  get choices() {
    return this.inPlay && this.game.toMove === YOU ? this.game.legalMoves() : [];
  }

  get botIsDue() {
    return this.inPlay && this.game.toMove !== YOU;
  }

  /** Where your last real decision is in the history, or -1. */
  get lastDecision() {
    return this.history.findLastIndex(({ yours, forced }) => yours && !forced);
  }

  /** Those of the finished hands, which alone may be shown whole. @param {string} [botName] */
  records(botName = "the bot") {
    return this.game.records(["you", botName]).filter(({ result }) => result);
  }

  /** @param {number} hand */
  stepsOfHand(hand) {
    return stepsOf(this.game.records()[hand], this.game.rules.opening === "eleven");
  }

  /** @param {Move} move */
  play(move) {
    const { game } = this;
    const entry = {
      move,
      hand: game.results.length,
      yours: game.toMove === YOU,
      forced: game.legalMoves().length === 1,
    };
    this.stakes[entry.hand] = { limit: game.knockLimit, multiplier: game.multiplier };
    game.play(move);
    this.history.push(entry);
  }

  /** @param {AbortSignal} signal */
  async botsMove(signal) {
    const { level, seed } = this.settings;
    const position = this.game.position();
    if (level === SEARCH_LEVEL) return this.bot.newSeat({ seed }).think(position, { signal });
    return this.bot.move(position, { level, seed });
  }

  /** The opponent, as Python would name it. @param {string} name */
  playerNamed(name) {
    const { level } = this.settings;
    if (level === SEARCH_LEVEL) return `search:${name}`;
    return level < 5 ? `level:${level}:${name}` : name;
  }

  /** The match as it stood after so many moves. @param {number} count */
  rewound(count) {
    const match = new Match(this.bot, this.settings, this.moves.slice(0, count));
    match.reviews = this.reviews.slice(0, match.game.results.length);
    match.arrangement = structuredClone(this.arrangement);
    return match;
  }

  /** What you saw of the bot's latest turn in a hand, or "". @param {number} hand */
  botsTurn(hand) {
    let told = /** @type {string[]} */ ([]);
    for (const { seat, move, card } of this.stepsOfHand(hand)) {
      if (seat === YOU || !move) continue;
      told = [...(cardOf(move) ? told.slice(-1) : []), asNews(move, move === "stock" ? undefined : card)];
    }
    return told.length ? `The bot ${told.join(" and ")}.` : "";
  }

  /** What you have seen of this hand: the pile, how many cards the bot holds, and those of them that you know. */
  get seen() {
    const [{ upcard, moves, dealer }, steps] = [this.game.position(YOU), this.stepsOfHand(this.game.results.length)];
    const [eleven, theirs] = [this.game.rules.opening === "eleven", steps[steps.length - 1].held[1 - YOU]];
    const shown = steps.filter(({ seat, move }) => seat !== YOU && move === "take").map(({ card }) => card);
    if (eleven && dealer) shown.push(upcard);
    const pile = pileAfter(eleven ? [] : [upcard], moves);
    return { pile, held: theirs.length, known: theirs.filter((card) => shown.includes(card)) };
  }
}
