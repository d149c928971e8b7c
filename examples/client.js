// A game in JavaScript that seats a bot, here in both seats, for one hand:  node examples/client.js [PLAYER]
const { spawn } = require("node:child_process");
const { RANKS, without, deadwood } = require("./bot.js");

async function playHand(ask) {
  const deck = [..."SHDC"].flatMap((suit) => [...RANKS].map((rank) => rank + suit));
  const stock = deck.map((card) => [Math.random(), card]).sort((a, b) => a[0] - b[0]).map(([, card]) => card);
  const hands = [stock.splice(0, 10), stock.splice(0, 10)];
  const upcard = stock.pop(), pile = [upcard], moves = [];
  for (let seat = 0, turns = 0; ; ) {
    const move = await ask({ dealer: seat === 1, upcard, moves, hand: hands[seat] });
    const [verb, card] = move.split(" ");
    console.log(`seat ${seat}: ${move}`);
    moves.push(move);
    if (verb === "stock" || verb === "take") {
      hands[seat].push((verb === "stock" ? stock : pile).pop());
      continue;
    }
    if (card) {
      hands[seat] = without(hands[seat], [card]);
      pile.push(card);
      if (verb === "knock") return `Seat ${seat} knocks with deadwood ${deadwood(hands[seat])}: ${hands[seat].join(" ")}`;
      if (stock.length === 2 || ++turns === 100) return "The hand is drawn.";
    }
    seat = 1 - seat;
  }
}

const server = spawn(process.env.OKGIN ?? "okgin", ["serve", process.argv[2] ?? "champion"], {
  stdio: ["pipe", "pipe", "inherit"],
});
const answers = require("node:readline").createInterface({ input: server.stdout })[Symbol.asyncIterator]();

async function ask(position) {
  server.stdin.write(JSON.stringify(position) + "\n");
  const answer = JSON.parse((await answers.next()).value ?? '{"error": "the server stopped"}');
  if (answer.error) throw new Error(answer.error);
  return answer.move;
}

playHand(ask).then(console.log).finally(() => server.stdin.end());
