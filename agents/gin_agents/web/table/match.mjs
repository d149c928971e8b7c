// A match against the bot. Its settings and its moves are all that it takes to bring it back.
import { pileAfter, wholeNumber } from "../library/cards.mjs";

export const YOU = 0;

/** @typedef {{ rules: import("../okgin.d.mts").Rules, level: number, seed: number, settle: boolean }} Settings */

export class Match {
  /** @type {{ move: string, yours: boolean, forced: boolean }[]} */
  history = [];
  /** The hands whose showdown has been seen. */
  handsSeen = 0;

  /** Throws if the settings or the moves are impossible.
   * @param {import("../okgin.d.mts").Bot} bot @param {Settings} settings @param {string[]} moves */
  constructor(bot, settings, moves = []) {
    this.bot = bot;
    this.settings = settings;
    wholeNumber("level", settings.level, 1, 5);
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

  /** The moves that you may make now. */
  get choices() {
    return this.game.toMove === YOU && !this.showdownDue ? this.game.legalMoves() : [];
  }

  get botIsDue() {
    return !this.game.over && !this.showdownDue && this.game.toMove !== YOU;
  }

  /** Where your last real decision is in the history, or -1. */
  get lastDecision() {
    return this.history.findLastIndex(({ yours, forced }) => yours && !forced);
  }

  /** @param {string} move */
  play(move) {
    const entry = { move, yours: this.game.toMove === YOU, forced: this.game.legalMoves().length === 1 };
    this.game.play(move);
    this.history.push(entry);
  }

  playForBot() {
    this.play(this.bot.move(this.game.position(), this.settings));
  }

  undone() {
    return new Match(this.bot, this.settings, this.moves.slice(0, this.lastDecision));
  }

  /** What you have seen of this hand: the pile, the cards that the bot took and holds, and what it last did. */
  get seen() {
    const { upcard, moves, dealer } = this.game.position(YOU);
    const taken = new Set(/** @type {string[]} */ ([]));
    let [botsTurn, news] = [dealer, /** @type {string[]} */ ([])];
    moves.forEach((move, at) => {
      const top = pileAfter(upcard, moves.slice(0, at)).at(-1) ?? "";
      const card = move.split(" ")[1];
      if (botsTurn && !card) news = [{ take: `took the ${top}`, stock: "drew from the stock" }[move] ?? "passed"];
      if (botsTurn && move === "take") taken.add(top);
      if (botsTurn && card) news.push(`discarded the ${card}`);
      if (card) taken.delete(card);
      if (card || move === "pass") botsTurn = !botsTurn;
    });
    const drawn = botsTurn && ["take", "stock"].includes(moves.at(-1) ?? "");
    return { pile: pileAfter(upcard, moves), taken: [...taken], held: 10 + Number(drawn), news };
  }
}
