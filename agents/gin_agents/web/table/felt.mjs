// Drawing the table as you see it.
import { byId, make } from "./dom.mjs";
import { layOut, printed, showCard, spoken, stillCard } from "./faces.mjs";
import { YOU } from "./match.mjs";

/** @param {import("./match.mjs").Match} match */
function promptFor({ choices, game }) {
  if (!choices.length) return "The bot is to move.";
  if (choices.includes("pass")) return "Take the upcard, or pass.";
  if (choices.includes("stock"))
    return choices.includes("take") ? "Draw from the stock or the pile." : "Draw from the stock.";
  const last = game.stockLeft === 2 ? " This is the last turn." : "";
  return (
    (choices.some((move) => move.startsWith("knock")) ? "Discard, or knock with a dotted card." : "Choose a discard.") +
    last
  );
}

/** @param {import("./match.mjs").Match} match @param {string} selected @param {string} fresh */
function drawHand({ bot, game, choices }, selected, fresh) {
  const { hand } = game.position(YOU);
  const without = (/** @type {string} */ gone) => bot.arrange(hand.filter((card) => card !== gone)).deadwood;
  const discards = hand.filter((card) => choices.includes(`discard ${card}`));
  const deadwood = selected || !discards.length ? without(selected) : Math.min(...discards.map(without));
  const button = (/** @type {string} */ card) => {
    const element = showCard(Object.assign(make("button", ""), { disabled: !discards.includes(card) }), card);
    element.ariaPressed = String(card === selected);
    element.classList.toggle("fresh", card === fresh);
    if (selected) element.style.animation = "none";
    if (element.classList.toggle("can-knock", choices.includes(`knock ${card}`))) element.ariaLabel += ", can knock";
    return element;
  };
  byId("hand").replaceChildren(...layOut(bot.arrange(hand), button));
  /** @type {HTMLElement | null} */ (byId("hand").querySelector('[aria-pressed="true"]'))?.focus();
  byId("deadwood").textContent =
    `Deadwood ${deadwood}${selected ? printed(` without ${selected}`) : discards.length ? " at best" : ""}`;
  byId("deadwood").classList.toggle("ready", deadwood <= game.knockLimit);
  Object.assign(byId("discard"), {
    hidden: !discards.length,
    disabled: !selected,
    textContent: printed(`Discard ${selected}`),
  });
  Object.assign(byId("knock"), {
    hidden: !choices.some((move) => move.startsWith("knock")),
    disabled: !choices.includes(`knock ${selected}`),
    textContent: deadwood ? "Knock" : "Gin",
  });
}

/** @param {import("./match.mjs").Match} match @param {string} name @param {string} selected @param {string} fresh the card just drawn */
export function drawTable(match, name, selected, fresh) {
  const { game, choices } = match;
  const waiting = game.over || match.showdownDue;
  byId("sheet").textContent = `You ${game.scores[YOU]} · Bot ${game.scores[1 - YOU]}`;
  byId("sheet").ariaLabel = `Score sheet: ${byId("sheet").textContent}`;
  byId("opponent-name").textContent = `${name}, level ${match.settings.level} · game at ${game.rules.winning_score}`;
  Object.assign(byId("pass"), { hidden: !choices.includes("pass") });
  byId("hint").disabled = choices.length < 2;
  byId("undo").disabled = match.lastDecision < 0;
  byId("stock").disabled = !choices.includes("stock");
  byId("top").disabled = !choices.includes("take");
  byId("pile").disabled = waiting;
  if (waiting) {
    for (const id of ["hand", "opponent", "news", "deadwood"]) byId(id).replaceChildren();
    byId("discard").hidden = byId("knock").hidden = byId("deadwood").hidden = true;
    byId("prompt").textContent = game.over ? "The match is over." : "";
    return;
  }
  const { pile, taken, held, news } = match.seen;
  const top = pile.at(-1);
  byId("deadwood").hidden = false;
  byId("limit").textContent =
    (game.knockLimit ? `Knock at ${game.knockLimit}` : "Gin only") + (game.multiplier > 1 ? ", doubled" : "");
  byId("opponent").replaceChildren(
    ...Array.from({ length: held - taken.length }, () => make("span", "card back")),
    ...taken.map(stillCard),
  );
  byId("news").textContent = news.length
    ? printed(`The bot ${news.join(" and ")}.`)
    : game.position(YOU).dealer
      ? "You deal."
      : "The bot deals.";
  byId("stock").ariaLabel = `Draw from the stock, ${game.stockLeft} cards left`;
  byId("stock-left").textContent = `${game.stockLeft} left`;
  showCard(byId("top"), top).ariaLabel = top ? `Take the ${spoken(top)}` : "The pile is empty";
  byId("prompt").textContent = promptFor(match);
  drawHand(match, selected, fresh);
}
