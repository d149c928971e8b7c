/** A rank from A23456789TJQK and then a suit from SHDC, such as "TD". */
export type Card = string;
/** "discard QH", "knock QH", "stock", "take" or "pass". */
export type Move = string;
export type Seat = 0 | 1;

export interface HouseRules {
  knock_limit: number | null;
  ace_means_gin: boolean;
  spades_double: boolean;
  gin_bonus: number;
  undercut_bonus: number;
  big_gin_bonus: number | null;
  winning_score: number;
  next_dealer: "winner" | "loser" | "alternate";
}
/** "oklahoma", "club", "standard", or the fields that differ from "oklahoma". */
export type Rules = string | Partial<HouseRules>;

/** All that the seat about to move knows. `score` is its own, then the opponent's. */
export interface Position {
  rules?: Rules;
  score?: number[];
  dealer: boolean;
  upcard: Card;
  moves: Move[];
  hand: Card[] | string;
}

export interface Spread {
  melds: Card[][];
  /** Highest first. */
  unmelded: Card[];
  deadwood: number;
  layoffs: Card[];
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
  /** These three come from playouts. */
  points?: Estimate;
  cost?: Estimate;
  worlds?: number;
}

export interface Advice {
  schema: 1;
  move: Move;
  value: number;
  /** Best first. */
  options: Option[];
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
  position(seat?: Seat): Required<Position> & { hand: Card[] };
  /** Every hand so far, the one in play included. */
  records(players?: string[]): HandRecord[];
}

export interface Bot {
  /** The recipe, and the rules trained on. */
  readonly metadata: Record<string, unknown>;
  /** `level` is 1 to 5. The same position, level and seed always give the same move. Throws on a bad position. */
  move(position: Position, options?: { level?: number; seed?: number }): Move;
  /** With `worlds`, each move is also played out, which takes about a second for 64. */
  advise(position: Position, options?: { worlds?: number; seed?: number }): Advice;
  /** `advise` in steps of one playout, for a page that must not freeze. Each yields the share that is done. */
  adviseInSteps(position: Position, options?: { worlds?: number; seed?: number }): Generator<number, Advice>;
  /** Up to eleven cards, laid out with the least deadwood. */
  arrange(cards: Card[] | string): Spread;
  newGame(options?: { rules?: Rules; seed?: number }): Game;
}

/** From the bytes of a module that `okgin export` wrote, a response that holds them, or their URL or path. */
export function loadBot(source: BufferSource | Response | URL | string): Promise<Bot>;
