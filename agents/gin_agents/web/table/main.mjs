// The page: it loads the bot, and joins the controls to the table.
import { fromBase64 } from "../library/sources.mjs";
import { loadBot } from "../okgin.mjs";
import { byId } from "../viewer/dom.mjs";
import { Coach } from "./coaching.mjs";
import { ignoreSecondTaps, panelIsOpen } from "./panel.mjs";
import { Table, notify } from "./table.mjs";

/** @type {Record<string, string>} */
const KEYS = { s: "stock", t: "top", p: "pass", d: "discard", k: "knock", h: "hint", u: "undo", "?": "help" };

/** @param {Table} table */
function joinControls(table) {
  const { cards } = table;
  const clicks = {
    stock: () => table.play("stock"),
    top: () => table.play("take"),
    pass: () => table.play("pass"),
    discard: () => table.play(`discard ${cards.chosen}`),
    knock: () => table.play(`knock ${cards.chosen}`),
    hint: () => table.hint(),
    undo: () => table.undo(),
    pile: () => table.showPile(),
    sheet: () => table.showScores(),
    matches: () => table.listMatches(),
    help: () => table.showHelp(),
    limit: () => table.showHelp(),
    notice: () => notify(""),
    sort() {
      cards.sortAnotherWay();
      notify(`Sorted by ${cards.arrangement.sorting}.`);
    },
  };
  for (const [id, act] of Object.entries(clicks)) byId(id).onclick = () => void act();
  document.onkeydown = ({ key, shiftKey, ctrlKey, metaKey, altKey }) => {
    if (ctrlKey || metaKey || altKey || panelIsOpen()) return;
    if (key === "ArrowLeft" || key === "ArrowRight") cards.step(key === "ArrowLeft" ? -1 : 1, shiftKey);
    else if (key === "Escape") cards.choose("");
    else if (key.toLowerCase() in KEYS) byId(KEYS[key.toLowerCase()]).click();
  };
  window.onstorage = () => table.followOtherTab();
  ignoreSecondTaps();
}

const botModule = fromBase64(byId("module").textContent);
loadBot(botModule)
  .then((bot) =>
    joinControls(new Table(bot, new Coach(botModule, notify), JSON.parse(document.body.dataset.settings ?? "{}"))),
  )
  .catch((error) => notify(`The table could not start: ${error.message}`));
