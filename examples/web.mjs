// After `okgin export champion --out bot.wasm`, run this beside it:  node web.mjs
import { loadBot } from "./okgin.mjs";

const bot = await loadBot(new URL("bot.wasm", import.meta.url));
const game = bot.newGame({ rules: "oklahoma", seed: 1 });
console.log("The first move's advice:", bot.advise(game.position()).options[0]);
while (!game.over) {
  const level = game.toMove === 0 ? 5 : 2;
  game.play(bot.move(game.position(), { level }));
}
console.log(`Level 5 scored ${game.scores[0]}, and level 2 ${game.scores[1]}.`);
