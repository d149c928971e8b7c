// Drawing the table as you see it.
import { cardOf } from "../library/cards.mjs";
import { byId, make } from "../viewer/dom.mjs";
import { printed, showCard, spoken, stillCard } from "../viewer/faces.mjs";
import { YOU } from "./match.mjs";
import { matchOutcome } from "./results.mjs";
import { promptFor } from "./words.mjs";

/** A control that is not allowed still takes a tap, so that it can say why. @param {string} id @param {boolean} allowed */
const allow = (id, allowed) => (byId(id).ariaDisabled = String(!allowed));

/** @param {import("./match.mjs").Match} match @param {import("./hand.mjs").HandOfCards} cards @param {string} advised */
function drawHand(match, cards, advised) {
  const [{ bot, game, choices }, { chosen }] = [match, cards];
  const [{ hand }, [drawn]] = [game.position(YOU), match.stepsOfHand(game.results.length).slice(-2, -1)];
  const without = (/** @type {string} */ gone) => bot.arrange(hand.filter((card) => card !== gone)).deadwood;
  const discards = hand.filter((card) => choices.includes(`discard ${card}`));
  const thrown = discards.length ? chosen : "";
  const deadwood = thrown || !discards.length ? without(thrown) : Math.min(...discards.map(without));
  Object.assign(cards, { arrangement: match.arrangement, hand: game.results.length });
  cards.draw(bot.arrange(hand), (card) => ({
    fresh: drawn?.seat === YOU && card === drawn.card,
    advised: card === cardOf(advised),
    "can-knock": choices.includes(`knock ${card}`),
  }));
  const when = thrown ? printed(` without the ${thrown}`) : discards.length ? " at best" : "";
  byId("deadwood").textContent = `Deadwood ${deadwood}${when}`;
  byId("deadwood").classList.toggle("ready", deadwood <= game.knockLimit);
  byId("discard").textContent = printed(`Discard ${thrown}`);
  byId("knock").textContent = thrown && !deadwood ? "Gin" : "Knock";
}

/** @param {import("./match.mjs").Match} match @param {string} name @param {import("./hand.mjs").HandOfCards} cards
 * @param {string} advised the move of the hint on show */
export function drawTable(match, name, cards, advised) {
  const [{ game, inPlay }, choices] = [match, /** @type {string[]} */ (match.choices)];
  byId("sheet").textContent = `You ${game.scores[YOU]} · Bot ${game.scores[1 - YOU]}`;
  byId("opponent-name").textContent = `${name}, level ${match.settings.level} · game at ${game.rules.winning_score}`;
  byId("pass").hidden = !choices.includes("pass");
  byId("discard").hidden = choices.includes("pass");
  for (const verb of ["discard", "knock"]) allow(verb, choices.includes(`${verb} ${cards.chosen}`));
  allow("stock", choices.includes("stock"));
  allow("top", choices.includes("take"));
  allow("hint", choices.length > 1);
  allow("undo", match.lastDecision >= 0);
  byId("pile").disabled = byId("sort").disabled = !inPlay;
  const { pile, known, held } = inPlay ? match.seen : { pile: [], known: [], held: 0 };
  const top = pile.at(-1);
  showCard(byId("top"), top, top ? `Take the ${spoken(top)}` : "The pile is empty");
  const backs = Array.from({ length: held - known.length }, () => make("span", "card back"));
  byId("opponent").replaceChildren(...backs, ...known.map(stillCard));
  if (!inPlay) {
    for (const id of ["hand", "deadwood", "stock-left", "prompt"]) byId(id).replaceChildren();
    byId("limit").textContent = "Rules";
    byId("discard").textContent = "Discard";
    byId("news").textContent = game.over ? matchOutcome(game) : "";
    return;
  }
  const limit = game.knockLimit ? `Knock at ${game.knockLimit}` : "Gin only";
  byId("limit").textContent = game.multiplier > 1 ? `${limit}, doubled` : limit;
  byId("news").textContent =
    match.botsTurn(game.results.length) || (game.position(YOU).dealer ? "You deal." : "The bot deals.");
  byId("stock").ariaLabel = `Draw from the stock, ${game.stockLeft} cards left`;
  byId("stock-left").textContent = `${game.stockLeft} left`;
  byId("prompt").textContent = promptFor(match);
  drawHand(match, cards, advised);
}
