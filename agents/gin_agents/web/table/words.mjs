// The table explaining itself: what to do, why not, and the rules in force.
import { cardOf } from "../library/cards.mjs";
import { make, makeList } from "../viewer/dom.mjs";
import { printed } from "../viewer/faces.mjs";
import { YOU } from "./match.mjs";

/** @param {import("./match.mjs").Match} match */
export function promptFor({ choices, game }) {
  if (!choices.length) return "The bot is to move.";
  if (choices.includes("pass")) return "Take the upcard, or pass.";
  if (choices.includes("take")) return "Draw from the stock, or take the top of the pile.";
  if (choices.includes("stock")) return "You both passed, so draw from the stock.";
  const last = game.stockLeft === game.rules.stock_wall ? " This is the last turn." : "";
  const canKnock = choices.some((move) => move.startsWith("knock"));
  return `Choose a card, and press Discard.${canKnock ? " You may knock with a dotted one." : ""}${last}`;
}

/** Why a move is not among the choices. @param {import("./match.mjs").Match} match @param {string} move */
export function whyNot(match, move) {
  const [{ choices, game, bot }, card] = [match, cardOf(move)];
  if (game.over) return "The match is over.";
  if (!choices.length) return "Wait for the bot to move.";
  if (!choices.some(cardOf)) {
    if (choices.includes("pass")) return "First take the upcard, or pass.";
    return move === "take" ? "You both passed that card, so draw from the stock." : "Draw a card first.";
  }
  if (move === "stock" || move === "take") return "You have drawn already. Now discard a card.";
  if (!card) return "Choose a card first.";
  if (!choices.includes(`discard ${card}`))
    return printed(`You have just taken the ${card}, so it must stay this turn.`);
  const { deadwood } = bot.arrange(game.position(YOU).hand.filter((each) => each !== card));
  return printed(`Without the ${card} your deadwood is ${deadwood}. To knock, it must be ${game.knockLimit} or less.`);
}

/** @param {import("../okgin.d.mts").Game} game */
function whyThisLimit(game) {
  const [{ rules, knockLimit, multiplier }, { upcard }] = [game, game.position(YOU)];
  let why = `In this hand you may knock with deadwood of ${knockLimit} or less, as in every hand.`;
  if (rules.knock_limit === null)
    why = `The upcard was the ${upcard}, so in this hand you may knock with deadwood of ${knockLimit} or less.`;
  if (rules.ace_means_gin && upcard[0] === "A")
    why = `The upcard was the ${upcard}, and an ace means that only gin ends this hand.`;
  return printed(multiplier > 1 ? `${why} The upcard was a spade, so the hand's points are doubled.` : why);
}

/** @param {import("../okgin.d.mts").HouseRules} rules */
export function rulesInForce(rules) {
  const openings = {
    offer: "A hand starts with the upcard being offered to the non-dealer, and then to the dealer.",
    draw: "The non-dealer starts with an ordinary turn.",
    eleven: "The non-dealer is dealt eleven cards, and starts by discarding.",
  };
  const asLow = rules.tie === "nobody" ? "less (a tie scores nothing)" : "as little or less";
  return [
    `The first to ${rules.winning_score} points wins the match.`,
    "After a knock, the other player lays off what fits the knocker's melds. The knocker scores the difference in deadwood.",
    `If the other player has ${asLow}, that is an undercut, and scores ${rules.undercut_bonus} plus the difference.`,
    `Gin is a knock with no deadwood. It scores ${rules.gin_bonus} plus the other player's deadwood.`,
    rules.big_gin_bonus === null
      ? ""
      : `Big gin, with all eleven cards in melds, has a bonus of ${rules.big_gin_bonus} instead.`,
    rules.knock_limit === null ? "The upcard's value is the knock limit." : `The knock limit is ${rules.knock_limit}.`,
    rules.ace_means_gin ? "An ace as the upcard means gin only." : "",
    rules.spades_double ? "A spade as the upcard doubles the hand." : "",
    openings[/** @type {keyof openings} */ (rules.opening)],
    `A card taken from the pile ${rules.rediscard ? "may" : "may not"} be discarded in the same turn.`,
    `The hand is drawn when a turn ends with ${rules.stock_wall} in the stock.`,
  ].filter(Boolean);
}

/** @param {import("./match.mjs").Match} match */
export const helpFor = ({ game, inPlay }) => [
  make("p", "", make("strong", "", inPlay ? whyThisLimit(game) : "")),
  make("h3", "", "How to play"),
  makeList([
    "On each turn, draw a card and then discard one. To discard, tap a card and then the button.",
    "A meld is three or four of a rank, or three or more in a row in one suit. Melds are underlined.",
    "Your other cards are deadwood. Aces count 1, and court cards 10. Once it is low enough, you may knock.",
    "Drag a card to move it, or press Sort. Hint explains a move, and Review goes through a finished hand.",
  ]),
  make("h3", "", "The rules in force"),
  makeList(rulesInForce(game.rules)),
  make(
    "small",
    "keys",
    "Keys: S stock, T take, P pass, ← → choose a card, Shift with ← → move it, D discard, K knock, H hint, U undo.",
  ),
];
