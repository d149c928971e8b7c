// A player that remembers:  okgin evaluate "stateful:node examples/stateful.js" greedy --matches 100
// Lines with an "event" get no answer. Once it has been undercut, it knocks only with gin for the rest of the match.
const { choose, deadwood, without } = require("./bot.js");

let undercut = false;

require("node:readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => {
    const message = JSON.parse(line);
    if (message.event === "match") undercut = false;
    if (message.event === "result" && message.kind === "undercut" && !message.won) undercut = true;
    if (message.event) return;
    const move = choose(message);
    const tooRisky = undercut && deadwood(without(message.hand, [move.slice(-2)])) > 0;
    console.log(JSON.stringify({ move: tooRisky ? move.replace("knock", "discard") : move }));
  });
