// The app's own game. It keeps no log of moves, and knows nothing of the bot.
import type { Card, Move } from "okgin-bot";

export class Hand {
  stock = [..."SHDC"].flatMap((suit) => [..."A23456789TJQK"].map((rank) => (rank + suit) as Card));
  cards: Card[][];
  pile: Card[];
  turn = 0;
  knocker: number | null = null;

  constructor() {
    for (let at = this.stock.length - 1; at > 0; at--) {
      const other = Math.floor(Math.random() * (at + 1));
      [this.stock[at], this.stock[other]] = [this.stock[other], this.stock[at]];
    }
    this.cards = [this.stock.splice(0, 10), this.stock.splice(0, 10)];
    this.pile = this.stock.splice(0, 1);
  }

  get over(): boolean {
    return this.knocker !== null || (this.stock.length === 2 && this.cards[this.turn].length === 10);
  }

  play(move: Move): void {
    const [verb, card] = move.split(" ") as [string, Card?];
    const held = this.cards[this.turn];
    if (!card) {
      held.push(...(verb === "take" ? this.pile : this.stock).splice(-1));
      return;
    }
    this.pile.push(...held.splice(held.indexOf(card), 1));
    if (verb === "knock") this.knocker = this.turn;
    this.turn = 1 - this.turn;
  }
}
