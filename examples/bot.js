// A player in JavaScript:  okgin evaluate "exec:node examples/bot.js" greedy --hands 1000
// It reads one position a line, and answers each with one line of {"move": ...}.
const RANKS = "A23456789TJQK";
const rank = (card) => RANKS.indexOf(card[0]);
const value = (card) => Math.min(rank(card) + 1, 10);
const without = (hand, cards) => hand.filter((card) => !cards.includes(card));

// The lowest card is either deadwood, or starts a run, or is in a set.
function deadwood(cards) {
  if (!cards.length) return 0;
  const [lowest, ...rest] = [...cards].sort((a, b) => rank(a) - rank(b));
  const twins = rest.filter((card) => card[0] === lowest[0]);
  const partners = [twins, ...twins.map((twin) => without(twins, [twin]))];
  for (let run = []; rest.includes(RANKS[rank(lowest) + run.length + 1] + lowest[1]); partners.push(run)) {
    run = [...run, RANKS[rank(lowest) + run.length + 1] + lowest[1]];
  }
  const melded = partners.filter((meld) => meld.length >= 2).map((meld) => deadwood(without(rest, meld)));
  return Math.min(value(lowest) + deadwood(rest), ...melded);
}

function knockLimit({ rules, upcard }) {
  const house = { oklahoma: {}, club: { ace_means_gin: true }, standard: { knock_limit: 10 } }[rules] ?? rules;
  return house.ace_means_gin && upcard[0] === "A" ? 0 : (house.knock_limit ?? value(upcard));
}

function choose(position) {
  const { moves, hand, upcard } = position;
  const top = moves.findLast((move) => move.startsWith("discard"))?.slice(-2) ?? upcard;
  if (hand.length === 10) {
    if (moves.join() === "pass,pass") return "stock";
    if (deadwood([...hand, top]) < deadwood(hand)) return "take";
    return moves.every((move) => move === "pass") ? "pass" : "stock";
  }
  const left = (card) => deadwood(without(hand, [card]));
  const [card] = without(hand, moves.at(-1) === "take" ? [top] : []).sort((a, b) => left(a) - left(b));
  return `${left(card) <= knockLimit(position) ? "knock" : "discard"} ${card}`;
}

if (require.main === module) {
  require("node:readline")
    .createInterface({ input: process.stdin })
    .on("line", (line) => console.log(JSON.stringify({ move: choose(JSON.parse(line)) })));
}

module.exports = { RANKS, without, deadwood, choose }; // for the other examples
