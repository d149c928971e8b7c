// Your cards: their order, which one is chosen, and dragging them about.
import { CARDS, RANKS } from "../library/cards.mjs";
import { byId, make } from "../viewer/dom.mjs";
import { showCard } from "../viewer/faces.mjs";

/** @typedef {import("../okgin.d.mts").Card} Card */

const SORTS = ["melds", "rank", "suit"];
const [DRAG_PIXELS, LONGEST_ROW] = [8, 7];

export class HandOfCards {
  /** The match's. @type {import("./match.mjs").Match["arrangement"]} */
  arrangement = { sorting: SORTS[0], places: [] };
  hand = 0;
  order = /** @type {Card[]} */ ([]);
  chosen = /** @type {Card | ""} */ ("");

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
  }

  /** Choosing the same card again puts it back. @param {Card | ""} card */
  choose(card) {
    this.chosen = card === this.chosen ? "" : card;
    this.onChange();
  }

  /** @param {number} step @param {boolean} carrying whether the chosen card moves, and not the choice */
  step(step, carrying) {
    const { order, chosen } = this;
    const neighbour = order.at(chosen ? (order.indexOf(chosen) + step) % order.length : Math.min(step, 0));
    if (neighbour && carrying && chosen) this.move(chosen, neighbour);
    else if (neighbour) this.choose(neighbour);
  }

  /** @param {Card} card @param {Card} onto */
  move(card, onto) {
    const { arrangement, hand } = this;
    const places = arrangement.sorting ? this.order : arrangement.places[hand];
    arrangement.places[hand] = places.filter((each) => each !== card);
    arrangement.places[hand].splice(places.indexOf(onto), 0, card);
    arrangement.sorting = "";
    this.onChange();
  }

  sortAnotherWay() {
    this.arrangement.sorting = SORTS[(SORTS.indexOf(this.arrangement.sorting) + 1) % SORTS.length];
    this.onChange();
  }

  /** A card that has gone keeps its place, for an undo. @param {import("../okgin.d.mts").Spread} spread */
  arranged({ melds, unmelded }) {
    const { sorting, places } = this.arrangement;
    const byMelds = [...melds.flat(), ...unmelded];
    const bySuit = CARDS.filter((card) => byMelds.includes(card));
    if (sorting === "suit") return bySuit;
    if (sorting === "rank") return bySuit.sort((a, b) => RANKS.indexOf(a[0]) - RANKS.indexOf(b[0]));
    if (sorting) return byMelds;
    places[this.hand] = [...new Set([...(places[this.hand] ?? []), ...byMelds])];
    return places[this.hand].filter((card) => byMelds.includes(card));
  }

  /** @param {import("../okgin.d.mts").Spread} spread @param {(card: Card) => Record<string, boolean>} classesOf */
  draw(spread, classesOf) {
    const focused = byId("hand").contains(document.activeElement) && document.activeElement?.getAttribute("data-card");
    const meldOf = (/** @type {Card} */ card) => spread.melds.findIndex((meld) => meld.includes(card));
    const order = (this.order = this.arranged(spread));
    const elements = order.map((card) => {
      const element = showCard(make("button", ""), card);
      const classes = { melded: meldOf(card) >= 0, odd: meldOf(card) % 2 === 1, ...classesOf(card) };
      for (const [name, applies] of Object.entries(classes)) element.classList.toggle(name, applies);
      if (element.matches(".can-knock")) element.append(make("span", "unseen", ", can knock"));
      element.ariaPressed = String(card === this.chosen);
      this.listen(element, card);
      return element;
    });
    // A phone has two rows, which part between melds where they can.
    const parts = (/** @type {number} */ at) => meldOf(order[at]) < 0 || meldOf(order[at]) !== meldOf(order[at - 1]);
    const fits = (/** @type {number} */ at) => order.length - at <= LONGEST_ROW;
    const second = [6, 5, LONGEST_ROW, 4, 3].find((at) => fits(at) && parts(at)) ?? 6;
    byId("hand").replaceChildren(...elements.slice(0, second), make("i", ""), ...elements.slice(second));
    elements[order.findIndex((card) => card === (this.chosen || focused))]?.focus();
  }

  /** @param {HTMLElement} element @param {Card} card */
  listen(element, card) {
    let dragged = false;
    let distance = 0;
    element.onclick = () => dragged || this.choose(card);
    element.onpointerdown = (start) => {
      element.setPointerCapture(start.pointerId);
      element.onpointermove = ({ clientX, clientY }) => {
        const [x, y] = [clientX - start.clientX, clientY - start.clientY];
        distance = Math.hypot(x, y);
        dragged ||= distance > DRAG_PIXELS;
        if (element.classList.toggle("dragged", dragged)) element.style.transform = `translate(${x}px, ${y}px)`;
      };
    };
    element.onpointerup = element.onpointercancel = ({ clientX, clientY }) => {
      element.onpointermove = null;
      if (!dragged) return;
      const under = document
        .elementsFromPoint(clientX, clientY)
        .find((each) => each !== element && each.matches("#hand .card"));
      // The card that was touched is the one that is meant, so no earlier choice may outlast this.
      const isSlidingTap = !under || distance < element.offsetWidth / 2;
      this.chosen = "";
      if (isSlidingTap) this.choose(card);
      else this.move(card, /** @type {Card} */ (under.getAttribute("data-card")));
    };
  }
}
