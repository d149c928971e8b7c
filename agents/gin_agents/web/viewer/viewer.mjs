// The hand viewer of the table's review, the review report and the arena's report.
import { cardOf } from "../library/cards.mjs";
import { make, makeButton, makeList } from "./dom.mjs";
import { laidOut, printed, stillCard } from "./faces.mjs";
import { linePlot } from "./plot.mjs";
import { asAdvice, asNews, holdingKey, stepsOf } from "./steps.mjs";

/** @typedef {import("../okgin.d.mts").Spread} Spread */
/** What is known of the move with the index `at`. It is a mistake if there is a `better` one.
 * @typedef {{at: number, chance?: number, better?: import("../okgin.d.mts").Move, cost?: number | null, reasons?: string[]}} Note */
/** `seat` sits at the bottom. `spreads` lays out each holding, by its `holdingKey`.
 * @typedef {{title: string, seat: number, record: import("../okgin.d.mts").HandRecord, eleven: boolean, limit: number, multiplier: number,
 *   spreads: Record<string, Spread>, showdown: {knocker: Spread, defender: Spread} | null, notes: Note[]}} ViewedHand */

/** @param {string} name */
const asSubject = (name) => (["you", "the bot"].includes(name) ? name[0].toUpperCase() + name.slice(1) : name);

/** @param {ViewedHand} hand @param {import("./steps.mjs").Step} step @param {Note} [note] */
function drawFelt(hand, step, note) {
  const { record, showdown } = hand;
  const marks = { [cardOf(note?.better ?? "") ?? ""]: "better", [step.card ?? ""]: "played" };
  const side = (/** @type {number} */ seat) => {
    const laid = !step.move && showdown && (seat === step.seat ? showdown.defender : showdown.knocker);
    const spread = laid || hand.spreads[holdingKey(step.held[seat])];
    const caption = `${asSubject(record.players[seat])}: deadwood ${spread.deadwood}, score ${record.scores[seat]}`;
    return [make("p", "name", caption), laidOut(spread, marks)];
  };
  const top = step.top ? stillCard(step.top) : make("span", "card empty");
  if (step.move === "take" || note?.better === "take") top.classList.add(step.move === "take" ? "played" : "better");
  const stakes = (hand.limit ? `Knock at ${hand.limit}` : "Gin only") + (hand.multiplier > 1 ? ", doubled" : "");
  const middle = make("div", "between", `${step.stock.length} in the stock`, make("span", "card back"), top, stakes);
  return [...side(1 - hand.seat), middle, ...side(hand.seat).reverse()];
}

/** @param {ViewedHand} hand @param {import("./steps.mjs").Step} step @param {Note} [note] */
function narration({ record: { players, result } }, { seat, move, card, top }, note) {
  if (!move) {
    if (!result) return [make("p", "", "The hand was left here.")];
    const scorer = result.winner === null ? "nobody scored" : `${players[result.winner]} scored ${result.points}`;
    return [make("p", "", make("strong", "", `${result.kind[0].toUpperCase()}${result.kind.slice(1)}: ${scorer}.`))];
  }
  const done = make("p", "", make("strong", "", `${asSubject(players[seat])} ${asNews(move, card)}.`));
  if (!note?.better) return [done];
  done.append(
    " ",
    make("span", "mistake", note.cost ? `That cost about ${note.cost.toFixed(1)} points.` : "The bot disagrees."),
  );
  const better = make("p", "", make("strong", "advised", `Better: ${asAdvice(note.better, top)}.`));
  return [done, better, makeList((note.reasons ?? []).map(printed))];
}

export class Viewer {
  /** @param {ViewedHand[]} hands @param {(hand: number, at: number) => void} [onRetry] offered at each mistake */
  constructor(hands, onRetry) {
    this.hands = hands;
    this.shown = { hand: 0, at: 0 };
    // With autocomplete, the browser's Back would restore an earlier choice behind the viewer's back.
    this.picker = Object.assign(document.createElement("select"), { ariaLabel: "Hand", autocomplete: "off" });
    this.picker.append(...hands.map(({ title }) => new Option(title)));
    this.picker.onchange = () => this.show(this.picker.selectedIndex, 0);
    this.nextMistake = makeButton("Next mistake", () => this.showNextMistake());
    this.retry = makeButton("Try it again", () => onRetry?.(this.shown.hand, this.shown.at));
    this.canRetry = Boolean(onRetry);
    const stepper = (/** @type {string} */ text, /** @type {string} */ ariaLabel, /** @type {number} */ by) =>
      makeButton(text, () => this.step(by), { ariaLabel });
    const steppers = [stepper("«", "To the deal", -Infinity), stepper("‹", "Back", -1), stepper("›", "Forward", 1)];
    const controls = make("div", "controls", ...steppers, stepper("»", "To the end", Infinity), this.nextMistake);
    this.felt = make("div", "felt");
    this.told = Object.assign(make("div", "told"), { ariaLive: "polite" });
    this.moves = Object.assign(make("div", "moves"), { role: "group", ariaLabel: "The moves" });
    this.plot = make("div", "");
    this.element = make("div", "viewer", this.picker, this.felt, controls, this.told, this.plot, this.moves);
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
    this.show(next.hand, next.at);
    this.told.scrollIntoView({ block: "nearest" });
  }

  /** Draws it all again, so call it too when the hands' notes have grown. @param {number} index @param {number} wanted */
  show(index = this.shown.hand, wanted = this.shown.at) {
    const hand = this.hands[index];
    const steps = stepsOf(hand.record, hand.eleven);
    const at = Math.max(0, Math.min(wanted, steps.length - 1));
    const noteAt = (/** @type {number} */ move) => hand.notes.find((each) => each.at === move);
    this.shown = { hand: index, at };
    this.hands.forEach(({ title }, each) => (this.picker.options[each].text = title));
    this.picker.selectedIndex = index;
    this.felt.replaceChildren(...drawFelt(hand, steps[at], noteAt(at)));
    this.told.replaceChildren(...narration(hand, steps[at], noteAt(at)));
    if (this.canRetry && noteAt(at)?.better) this.told.append(this.retry);
    this.nextMistake.hidden = !this.notes.some(({ better }) => better);
    const hadFocus = this.moves.contains(document.activeElement);
    const buttons = steps.map(({ seat, move }, each) => {
      const isMistake = Boolean(noteAt(each)?.better);
      const text = move ? `${each + 1}. ${printed(move)}${isMistake ? " ?" : ""}` : "End";
      const className = isMistake ? "mistake" : move && seat === hand.seat ? "own" : "";
      return makeButton(text, () => this.show(index, each), { className, ariaCurrent: String(each === at) });
    });
    this.moves.replaceChildren(...buttons);
    if (hadFocus) buttons[at].focus({ preventScroll: true });
    this.drawPlot();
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
