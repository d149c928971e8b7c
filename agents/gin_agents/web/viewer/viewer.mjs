// The hand viewer of the table's review, the review report and the arena's report.
import { make, makeButton } from "./dom.mjs";
import { printed } from "./faces.mjs";
import { asSubject, beginsAMatch, drawFelt, keyToMarks, narration } from "./moment.mjs";
import { linePlot } from "./plot.mjs";
import { asNews, stepsOf } from "./steps.mjs";

/** @typedef {import("../okgin.d.mts").Spread} Spread */
/** What is known of the move with the index `at`. It is a mistake if there is a `better` one.
 * The worst have the most `weight`, which is by default their `cost`.
 * @typedef {{at: number, chance?: number, better?: import("../okgin.d.mts").Move, cost?: number | null, weight?: number, reasons?: string[]}} Note */
/** `seat` sits at the bottom. `spreads` lays out each holding, by its `holdingKey`.
 * @typedef {{title: string, seat: number, record: import("../okgin.d.mts").HandRecord, eleven: boolean, limit: number, multiplier: number,
 *   target: number, spreads: Record<string, Spread>, showdown: {knocker: Spread, defender: Spread} | null, notes: Note[]}} ViewedHand */

const WORST_LISTED = 5; // for each player

export class Viewer {
  /** @type {(place: {hand: number, at: number}) => void} */
  onMove = () => {};

  /** @param {ViewedHand[]} hands @param {(hand: number, at: number) => void} [onRetry] offered at each mistake */
  constructor(hands, onRetry) {
    this.hands = hands;
    this.shown = { hand: 0, at: 0 };
    // With autocomplete, the browser's Back would restore an earlier choice behind the viewer's back.
    this.picker = Object.assign(document.createElement("select"), { ariaLabel: "Hand", autocomplete: "off" });
    this.picker.append(...hands.map(({ title }) => new Option(title)));
    this.picker.onchange = () => this.show(this.picker.selectedIndex, 0);
    this.nextMistake = makeButton("Next mistake", () => this.showNextMistake());
    this.retry = makeButton("Try it again", () => onRetry?.(this.shown.hand, this.shown.at), { name: "retry" });
    this.canRetry = Boolean(onRetry);
    const stepper = (/** @type {string} */ text, /** @type {string} */ ariaLabel, /** @type {number} */ by) =>
      makeButton(text, () => this.step(by), { ariaLabel });
    const steppers = [stepper("«", "To the deal", -Infinity), stepper("‹", "Back", -1), stepper("›", "Forward", 1)];
    const controls = make("div", "controls", ...steppers, stepper("»", "To the end", Infinity), this.nextMistake);
    this.felt = make("div", "felt");
    this.told = Object.assign(make("div", "told"), { ariaLive: "polite" });
    this.moves = Object.assign(make("div", "moves"), { role: "group", ariaLabel: "The moves" });
    this.plot = make("div", "");
    this.worst = make("div", "worst");
    this.key = make("p", "marks");
    this.stage = make("div", "stage", this.picker, this.felt, controls, this.told);
    this.element = make("div", "viewer", this.worst, this.stage, this.key, this.plot, this.moves);
    this.show(0, 0);
  }

  /** The left and right arrows step, wherever the focus is. @param {KeyboardEvent} event */
  onKey(event) {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!by || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    this.step(by);
  }

  /** @param {number} by */
  step(by) {
    this.show(this.shown.hand, this.shown.at + by);
  }

  /** Every note, in the order of play. */
  get notes() {
    return this.hands.flatMap(({ notes }, hand) => notes.map((note, place) => ({ ...note, hand, place })));
  }

  showNextMistake() {
    const [{ hand, at }, mistakes] = [this.shown, this.notes.filter(({ better }) => better)];
    const next = mistakes.find((each) => each.hand > hand || (each.hand === hand && each.at > at)) ?? mistakes[0];
    this.open(next.hand, next.at);
  }

  /** Shows a move that was picked from somewhere out of the table's sight. @param {number} hand @param {number} at */
  open(hand, at) {
    this.show(hand, at);
    this.stage.scrollIntoView({ block: "nearest" });
  }

  /** Each player has a list of its own. */
  drawWorst() {
    const weightOf = (/** @type {Note} */ { weight, cost }) => weight ?? cost ?? 0;
    const mistakes = this.notes.filter(({ better }) => better).sort((a, b) => weightOf(b) - weightOf(a));
    /** @type {Map<string, HTMLElement[]>} */
    const lists = new Map();
    for (const { hand, at, cost } of mistakes) {
      const { record, eleven, title } = this.hands[hand];
      const { seat, move = "", card } = stepsOf(record, eleven)[at];
      const name =
        record.players[0] === record.players[1] ? `${record.players[seat]} in seat ${seat}` : record.players[seat];
      const rows = lists.get(name) ?? [];
      lists.set(name, rows);
      if (rows.length === WORST_LISTED) continue;
      const ariaCurrent = String(hand === this.shown.hand && at === this.shown.at);
      const row = makeButton("", () => this.open(hand, at), { name: `worst ${hand} ${at}`, ariaCurrent });
      const words = `${title.split(":")[0]}, move ${at + 1}: ${asNews(move, move === "stock" ? undefined : card)}`;
      row.append(make("span", "", words), make("b", "mistake", cost ? `−${cost.toFixed(1)}` : ""));
      rows.push(row);
    }
    const sections = [...lists].map(([name, rows]) => {
      const heading = name === "you" ? "Your worst moves" : `Worst moves: ${asSubject(name)}`;
      return make("div", "", make("h3", "", heading), ...rows);
    });
    this.worst.replaceChildren(...sections);
  }

  /** Draws it all again, so call it too when the hands' notes have grown. @param {number} index @param {number} wanted */
  show(index = this.shown.hand, wanted = this.shown.at) {
    const hand = this.hands[index];
    const steps = stepsOf(hand.record, hand.eleven);
    const at = Math.max(0, Math.min(wanted, steps.length - 1));
    const noteAt = (/** @type {number} */ move) => hand.notes.find((each) => each.at === move);
    const focused = this.element.contains(document.activeElement) && document.activeElement?.getAttribute("name");
    const hasMoved = index !== this.shown.hand || at !== this.shown.at;
    this.shown = { hand: index, at };
    this.hands.forEach(({ title }, each) => (this.picker.options[each].text = title));
    this.picker.selectedIndex = index;
    this.felt.replaceChildren(...drawFelt(hand, steps[at], steps[at + 1] ?? steps[at], noteAt(at)));
    this.told.replaceChildren(...narration(hand, steps[at], noteAt(at)));
    if (at === 0 && beginsAMatch(hand, this.hands[index - 1])) this.told.prepend(make("p", "", "A match begins."));
    if (this.canRetry && noteAt(at)?.better) this.told.append(this.retry);
    this.nextMistake.hidden = !this.notes.some(({ better }) => better);
    this.key.replaceChildren(...keyToMarks(!this.nextMistake.hidden));
    const buttons = steps.map(({ seat, move }, each) => {
      const isMistake = Boolean(noteAt(each)?.better);
      const text = move ? `${each + 1}. ${printed(move)}${isMistake ? " ?" : ""}` : "End";
      const className = isMistake ? "mistake" : move && seat === hand.seat ? "own" : "";
      return makeButton(text, () => this.open(index, each), {
        className,
        name: `move ${each}`,
        ariaCurrent: String(each === at),
      });
    });
    this.moves.replaceChildren(...buttons);
    this.drawWorst();
    this.drawPlot();
    if (focused) this.giveBackFocus(hasMoved && focused.startsWith("move") ? `move ${at}` : focused);
    if (hasMoved) this.onMove(this.shown);
  }

  /** The buttons are made anew at each drawing. @param {string} name */
  giveBackFocus(name) {
    const button = this.element.querySelector(`[name="${name}"]`) ?? this.picker;
    /** @type {HTMLElement} */ (button).focus({ preventScroll: true });
  }

  drawPlot() {
    const [{ hand, at }, notes] = [this.shown, this.notes.filter(({ chance }) => chance !== undefined)];
    if (!notes.length) return;
    const points = notes.map(({ chance = 0, better, place }) => ({
      value: chance,
      marked: Boolean(better),
      starts: !place,
    }));
    const axis = {
      top: 1,
      label: (/** @type {number} */ chance) => `${100 * chance}%`,
      current: notes.findLastIndex((each) => each.hand === hand && each.at <= at),
      onPick: (/** @type {number} */ picked) => this.show(notes[picked].hand, notes[picked].at),
    };
    this.plot.replaceChildren(linePlot("The chance of winning the match", points, axis));
  }
}
