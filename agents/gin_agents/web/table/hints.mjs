// A hint: the bot's move at once, and then what the moves are worth. The playouts run in slices between frames.
import { byId, make, makeTable } from "./dom.mjs";
import { printed } from "./faces.mjs";

const HINT_WORLDS = 128;
const SLICE_MILLISECONDS = 12;
let hintTimer = 0;

export function hideHint() {
  clearTimeout(hintTimer);
  byId("advice").hidden = true;
}

/** @param {import("../okgin.d.mts").Option[]} options */
function worthTable(options) {
  const knock = options.find(({ move }) => move.startsWith("knock"));
  const playOn = options.find(({ move }) => !move.startsWith("knock"));
  const shown = options.filter(
    (option, at) => at < 3 || option === knock || option === playOn,
  );
  const rows = shown.map(({ move, points, cost }, at) => {
    const worth = points
      ? `${points.mean.toFixed(1)} ± ${(points.high - points.mean).toFixed(1)}`
      : "";
    return [
      printed(move),
      worth,
      at === 0
        ? "best"
        : cost && cost.low > 0
          ? cost.mean.toFixed(1)
          : "too close",
    ];
  });
  return [
    makeTable(["Move", "Points", "Cost"], rows),
    make(
      "small",
      "",
      "This hand's points, if the bot plays on for both. The bot itself may give some up to win the match. 95% intervals.",
    ),
  ];
}

/** @param {import("./match.mjs").Match} match */
export function showHint({ bot, game }) {
  hideHint();
  const position = game.position();
  const steps = bot.adviseInSteps(position, { worlds: HINT_WORLDS });
  const progress = Object.assign(document.createElement("progress"), {
    ariaLabel: "Playing the moves out",
  });
  byId("advice").replaceChildren(
    make("p", "", printed(`The bot would play: ${bot.move(position)}`)),
    progress,
  );
  byId("advice").hidden = false;
  const work = () => {
    for (
      const until = performance.now() + SLICE_MILLISECONDS;
      performance.now() < until;
    ) {
      const step = steps.next();
      if (step.done)
        return progress.replaceWith(...worthTable(step.value.options));
      progress.value = step.value;
    }
    hintTimer = window.setTimeout(work);
  };
  hintTimer = window.setTimeout(work);
}
