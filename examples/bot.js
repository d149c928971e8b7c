// A player in JavaScript:  okgin evaluate "exec:node examples/bot.js" greedy --hands 1000
// It reads one position a line, and answers each with one line of {"move": ...}.
const { value, without, deadwood } = require("./cards.js");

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

require("node:readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => console.log(JSON.stringify({ move: choose(JSON.parse(line)) })));
