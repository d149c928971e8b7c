export type Rank = "A" | "2" | "3" | "4" | "5" | "6" | "7" | "8" | "9" | "T" | "J" | "Q" | "K";
export type Suit = "S" | "H" | "D" | "C";
/** A rank and then a suit, such as "TD". */
export type Card = `${Rank}${Suit}`;
/** "discard QH", "knock QH", "stock", "take" or "pass". */
export type Move = `discard ${Card}` | `knock ${Card}` | "stock" | "take" | "pass";
export type Preset = "oklahoma" | "club" | "standard";
export type Seat = 0 | 1;
/** A list, or one string such as "AS 2S 3S". */
export type Cards = readonly Card[] | string;
/** Any whole number. */
export type Seed = number | bigint;

export interface HouseRules {
  [exportListsTheFields: string]: any;
}
/** A preset, or the fields that differ from `base`. Without `base` that is "oklahoma", whose limit is the upcard. */
export type Rules = Preset | (Partial<HouseRules> & { base?: Preset });

/** All that the seat about to move knows. `score` is its own, then the opponent's. */
export interface Position {
  rules?: Rules;
  score?: readonly number[];
  dealer: boolean;
  /** Under the "eleven" opening, it is null unless the rules depend on it. */
  upcard: Card | null;
  moves: readonly Move[];
  hand: Cards;
}

export interface FullPosition extends Required<Position> {
  score: number[];
  upcard: Card;
  moves: Move[];
  hand: Card[];
}

/** The table as the seat about to move sees it. */
export interface Snapshot {
  /** Ten cards when a draw is due, and eleven when a discard is. */
  hand: Cards;
  /** From the bottom up. */
  discard_pile: Cards;
  rules?: Rules;
  score?: readonly number[];
  dealer?: boolean;
  /** Give this or `knock_limit` where the rules depend on the upcard. */
  upcard?: Card | null;
  knock_limit?: number | null;
  /** The card just taken from the pile. */
  just_took?: Card | null;
  /** Those that the opponent took and still holds. */
  opponent_cards?: Cards | null;
  /** Needed only for the first two, at the start of a hand. */
  phase?: "offer" | "forced draw" | "draw" | "discard" | null;
}

export interface Spread {
  melds: Card[][];
  /** Highest first. */
  unmelded: Card[];
  deadwood: number;
  layoffs: Card[];
}

export interface Defence {
  melds: Card[][];
  /** In an order that can be played. `meld` is an index into the knocker's melds. */
  layoffs: { card: Card; meld: number }[];
  /** Highest first. */
  unmelded: Card[];
  deadwood: number;
}

/** A mean and its 95% interval. */
export interface Estimate {
  mean: number;
  low: number;
  high: number;
}

export interface Option {
  move: Move;
  preference: number;
  hand: Spread;
  /** The rest come from playouts. */
  points?: Estimate;
  cost?: Estimate;
  match_win?: Estimate;
  worlds?: number;
}

export interface Advice {
  schema: 1;
  /** The bot's own. */
  move: Move;
  value: number;
  /** Best first. */
  options: Option[];
  /** The bot's move, unless the playouts clearly beat it. */
  recommended: Move;
  /** One to three sentences about the recommended move. */
  reasons: string[];
}

export interface Hint {
  /** The bot's move, unless the playouts clearly beat it. */
  move: Move;
  reasons: string[];
  /** `move` first, and then the best. */
  options: Option[];
  /** The other moves that may be as good. */
  close: Move[];
  /** Those that the playouts show to be worse. If time ran out, a move may be in neither list. */
  worse: Move[];
}

export interface HandResult {
  kind: string;
  winner: Seat | null;
  points: number;
  showdown: { kind: string; points: number; knocker: Spread; defender: Spread } | null;
}

/** One line of a record file, once passed through JSON.stringify. It shows all the cards. */
export interface HandRecord {
  version: 1;
  rules: Rules;
  players: string[];
  scores: number[];
  dealer: Seat;
  hands: string[];
  upcard: Card;
  stock: string;
  moves: Move[];
  result: { kind: string; winner: Seat | null; points: number } | null;
}

/** A whole match between seats 0 and 1. The next hand is dealt as soon as one ends. */
export interface Game {
  readonly rules: HouseRules;
  readonly results: HandResult[];
  readonly scores: number[];
  readonly over: boolean;
  readonly winner: Seat | null;
  readonly toMove: Seat;
  readonly knockLimit: number;
  /** 2 where a spade upcard doubles the hand. */
  readonly multiplier: number;
  readonly stockLeft: number;
  legalMoves(): Move[];
  /** Throws on an illegal move, and changes nothing. */
  play(move: Move): void;
  /** What the seat to move knows, or what the given seat does. */
  position(seat?: Seat): FullPosition;
  /** Every hand so far, the one in play included. */
  records(players?: string[]): HandRecord[];
}

export interface PlayOptions {
  /** For positions and snapshots that give none. */
  rules?: Rules;
  /** Any number from 0 to 5, the default. */
  level?: number;
  /** The same position, level and seed always give the same move. */
  seed?: Seed;
}

/** Plain JSON, which Python's `Seat` reads and writes too. */
export interface SeatState {
  version: number;
  seen: unknown[];
}

/** One player at an app's table. It works out the moves between one snapshot and the next. */
export interface BotSeat {
  /** As `Bot.move`, but it remembers the hand and its own move. A snapshot that does not follow starts afresh,
   * unless it shows the pile to be upside down or incomplete, which throws. */
  move(snapshot: Snapshot | Position, options?: { level?: number }): Move;
  /** As `move`, with search for at most so many milliseconds, 300 by default, and without holding up the thread. */
  think(
    snapshot: Snapshot | Position,
    options?: { milliseconds?: number; signal?: { readonly aborted: boolean }; level?: number },
  ): Promise<Move>;
  /** The position with all the history that the snapshots show, as for a person's hints. */
  position(snapshot: Snapshot | Position): FullPosition;
  /** Notes a move that `move` did not choose. */
  played(move: Move): void;
  /** All that it remembers, for `newSeat({ state })`. */
  save(): SeatState;
  /** Whether the last snapshot did not follow from an earlier one, so that its history is made up. */
  readonly startedAfresh: boolean;
}

export interface Bot {
  /** The recipe, and the rules trained on. */
  readonly metadata: Record<string, unknown>;
  move(position: Position | Snapshot, options?: PlayOptions): Move;
  newSeat(options?: PlayOptions & { state?: SeatState | null }): BotSeat;
  /** Plays the moves out for about so many milliseconds, 300 by default, without holding up the thread. */
  hint(
    position: Position | Snapshot,
    options?: { milliseconds?: number; signal?: { readonly aborted: boolean }; seed?: Seed; rules?: Rules },
  ): Promise<Hint>;
  /** With `worlds`, each move is also played out, which takes about a second for 64. */
  advise(position: Position | Snapshot, options?: { worlds?: number; seed?: Seed }): Advice;
  /** `advise` in steps of one playout, for a page that must not freeze. Each yields the share that is done. */
  adviseInSteps(position: Position | Snapshot, options?: { worlds?: number; seed?: Seed }): Generator<number, Advice>;
  /** Up to eleven cards, laid out with the least deadwood. */
  arrange(cards: Cards): Spread;
  /** The best answer of ten cards to a knock with these melds. Nothing is laid off against gin. */
  defend(hand: Cards, knockersMelds: readonly Cards[]): Defence;
  newGame(options?: { rules?: Rules; seed?: Seed }): Game;
}

export type ErrorCode =
  | "bad-card"
  | "bad-move"
  | "bad-value"
  | "duplicate-card"
  | "wrong-count"
  | "missing-key"
  | "missing-limit"
  | "unknown-key"
  | "unknown-option"
  | "unknown-rule"
  | "impossible-position"
  | "misread-pile"
  | "illegal-move"
  | "bad-module"
  | "no-webassembly"
  | "old-module";

/** What every call throws on bad input. The bot, its games and its seats go on working. */
export class OkginError extends Error {
  readonly code: ErrorCode;
}

/** Bytes, a Blob, a Response, a Request, a compiled WebAssembly.Module, a URL or a path. */
export type ModuleSource = object | string;

/** From a module that `okgin export` wrote, or its URL or path. In the npm package, it needs no argument. */
export function loadBot(source?: ModuleSource | PromiseLike<ModuleSource>): Promise<Bot>;
