// Reviewing the finished hands in the viewer, which fills in as the coach works.
import { make } from "../viewer/dom.mjs";
import { asAdvice, holdingKey, signed } from "../viewer/steps.mjs";
import { Viewer } from "../viewer/viewer.mjs";
import { errorRate } from "./coaching.mjs";
import { YOU } from "./match.mjs";
import { openPanel } from "./panel.mjs";

/** @param {number} count @param {string} thing */
const counted = (count, thing) => `${count} ${thing}${count === 1 ? "" : "s"}`;

/** @param {import("./match.mjs").Match} match @returns {import("../viewer/viewer.mjs").ViewedHand[]} */
const viewedHands = (match) =>
  match.records().map((record, hand) => {
    const holdings = new Map(
      match.stepsOfHand(hand).flatMap(({ held }) => held.map((cards) => [holdingKey(cards), cards])),
    );
    const spreads = Object.fromEntries([...holdings].map(([key, cards]) => [key, match.bot.arrange(cards)]));
    const [eleven, { showdown }] = [match.game.rules.opening === "eleven", match.game.results[hand]];
    const target = match.game.rules.winning_score;
    return { title: "", seat: YOU, record, eleven, target, ...match.stakes[hand], spreads, showdown, notes: [] };
  });

/** @param {import("./coaching.mjs").HandReview[]} reviews */
function findings(reviews) {
  const [notes, rate] = [reviews.flatMap((review) => review.notes), errorRate(reviews)];
  const found = `${counted(notes.filter(({ better }) => better).length, "mistake")} in ${counted(notes.length, "decision")}`;
  if (reviews.some(({ luck }) => luck === undefined)) return `Reviewing… ${found} so far.`;
  const luck = signed(reviews.reduce((sum, review) => sum + (review.luck ?? 0), 0));
  return `${found}. Error rate: ${(rate ?? 0).toFixed(2)} points lost a decision. Luck: ${luck} points.`;
}

/** @param {import("./coaching.mjs").Decision} mistake @param {string} move tried in its place @param {string} [top] */
export function verdictOnRetry({ better = "pass", asGood = [] }, move, top) {
  if (move === better) return "Yes, that is the better move.";
  return `${asGood.includes(move) ? "That is about as good as the best" : "There is better"}: ${asAdvice(better, top)}.`;
}

/** @param {import("./match.mjs").Match} match @param {import("./coaching.mjs").Coach} coach
 * @param {{hand: number, at: number}} start
 * @param {{onReviewed: () => void, onRetry: (hand: number, note: import("./coaching.mjs").Decision) => void, onClose: () => void,
 *   onMove: (place: {hand: number, at: number}) => void}} handlers */
export function openReview(match, coach, start, { onReviewed, onRetry, onClose, onMove }) {
  const [hands, summary] = [viewedHands(match), Object.assign(make("p", ""), { id: "findings" })];
  const reviews = hands.map((_, hand) => match.reviews[hand] ?? { notes: [] });
  const viewer = new Viewer(hands, (hand, at) =>
    onRetry(hand, reviews[hand].notes.filter((note) => note.at === at)[0]),
  );

  function update() {
    reviews.forEach(({ notes, luck }, hand) => {
      const mistakes = counted(notes.filter(({ better }) => better).length, "mistake");
      const state = luck === undefined ? "reviewing…" : `${mistakes}, luck ${signed(luck)}`;
      Object.assign(hands[hand], { notes, title: `Hand ${hand + 1}: ${state}` });
    });
    summary.textContent = findings(reviews);
    viewer.show();
  }

  viewer.show(start.hand, start.at);
  viewer.onMove = onMove;
  onMove(viewer.shown);
  update();
  const waiting = [...new Set([start.hand, ...hands.keys()])].filter((hand) => !match.reviews[hand]);
  coach.ask({ review: { settings: match.settings, moves: match.moves, hands: waiting } }, ({ hand, note, luck }) => {
    if (note) reviews[hand].notes.push(note);
    else match.reviews[hand] = Object.assign(reviews[hand], { luck });
    if (!note) onReviewed();
    update();
  });
  const leave = () => {
    coach.stop();
    onClose();
  };
  const onKey = (/** @type {KeyboardEvent} */ event) => viewer.onKey(event);
  openPanel("Review", [summary, viewer.element], undefined, { onClose: leave, onKey, ofTheMatch: true });
  if (start.at) viewer.open(start.hand, start.at);
}
