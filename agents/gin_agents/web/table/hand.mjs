// Your cards: their order, which one is chosen, and dragging them about.
import { CARDS, RANKS } from "../library/cards.mjs";
import { byId, make } from "../viewer/dom.mjs";
import { showCard } from "../viewer/faces.mjs";

/** @typedef {import("../okgin.d.mts").Card} Card */

const SORTS = ["melds", "rank", "suit"];
const [DRAG_PIXELS, LONGEST_ROW] = [12, 7];

export class HandOfCards {
  /** One of SORTS, or "" once a card has been moved by hand. */
  sorting = SORTS[0];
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
    const place = this.order.indexOf(onto);
    this.order = this.order.filter((each) => each !== card);
    this.order.splice(place, 0, card);
    this.sorting = "";
    this.onChange();
  }

  sortAnotherWay() {
    this.sorting = SORTS[(SORTS.indexOf(this.sorting) + 1) % SORTS.length];
    this.onChange();
  }

  /** @param {import("../okgin.d.mts").Spread} spread */
  arranged({ melds, unmelded }) {
    const byMelds = [...melds.flat(), ...unmelded];
    const bySuit = CARDS.filter((card) => byMelds.includes(card));
    if (this.sorting === "suit") return bySuit;
    if (this.sorting === "rank") return bySuit.sort((a, b) => RANKS.indexOf(a[0]) - RANKS.indexOf(b[0]));
    return [...new Set([...(this.sorting ? [] : this.order), ...byMelds])].filter((card) => byMelds.includes(card));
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
    element.onclick = () => dragged || this.choose(card);
    element.onpointerdown = (start) => {
      element.setPointerCapture(start.pointerId);
      element.onpointermove = ({ clientX, clientY }) => {
        const [x, y] = [clientX - start.clientX, clientY - start.clientY];
        dragged ||= Math.hypot(x, y) > DRAG_PIXELS;
        if (element.classList.toggle("dragged", dragged)) element.style.transform = `translate(${x}px, ${y}px)`;
      };
    };
    element.onpointerup = element.onpointercancel = ({ clientX, clientY }) => {
      element.onpointermove = null;
      if (!dragged) return;
      const under = document
        .elementsFromPoint(clientX, clientY)
        .find((each) => each !== element && each.matches("#hand .card"));
      if (under) this.move(card, /** @type {Card} */ (under.getAttribute("data-card")));
      else this.onChange();
    };
  }
}
