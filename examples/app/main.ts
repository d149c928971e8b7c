// In this folder:  okgin export champion --out okgin-bot.tgz && npm install && npm start
import { loadBot, type Bot, type Move, type Rules } from "okgin-bot";
import { Hand } from "./game";

const [YOU, BOT] = [0, 1];
const rules: Rules = { base: "standard", opening: "draw", rediscard: true };
const element = (id: string) => document.getElementById(id) as HTMLElement;

function start(bot: Bot): void {
  const seat = bot.newSeat({ rules, level: 3 });
  let hand = new Hand();
  const snapshot = (player: number) => ({ hand: hand.cards[player], discard_pile: hand.pile });

  function play(move: Move): void {
    hand.play(move);
    while (!hand.over && hand.turn === BOT) hand.play(seat.move(snapshot(BOT)));
    show();
  }

  function yourMoves(): Move[] {
    const held = hand.cards[YOU];
    if (hand.over) return [];
    if (held.length === 10) return ["stock", "take"];
    const knocks = held.filter((gone) => bot.arrange(held.filter((card) => card !== gone)).deadwood <= 10);
    return [...held.map((card) => `discard ${card}` as const), ...knocks.map((card) => `knock ${card}` as const)];
  }

  function show(): void {
    const [yours, theirs] = hand.cards.map((cards) => bot.arrange(cards));
    const ending = hand.knocker === null ? "Nobody knocked" : hand.knocker === YOU ? "You knocked" : "The bot knocked";
    element("news").textContent = hand.over
      ? `${ending}. Deadwood: you ${yours.deadwood}, the bot ${theirs.deadwood}.`
      : `The pile shows ${hand.pile.at(-1) ?? "nothing"}.`;
    element("hand").textContent = [...yours.melds.map((meld) => `[${meld.join(" ")}]`), ...yours.unmelded].join(" ");
    const button = (move: Move) =>
      Object.assign(document.createElement("button"), { textContent: move, onclick: () => play(move) });
    element("moves").replaceChildren(...yourMoves().map(button));
  }

  element("hint").onclick = async () => {
    if (hand.over) return;
    const { move, reasons } = await bot.hint(snapshot(YOU), { rules });
    element("news").textContent = `Hint: ${move}. ${reasons.join(" ")}`;
  };
  element("deal").onclick = () => {
    hand = new Hand();
    show();
  };
  show();
}

loadBot().then(start);
