// The page: it loads the bot, and joins the controls to the match.
import { loadBot } from "../okgin.mjs";
import { byId, dialog } from "./dom.mjs";
import { drawTable } from "./felt.mjs";
import { hideHint, showHint } from "./hints.mjs";
import { Match, YOU } from "./match.mjs";
import { openPile, openScoreSheet, openShowdown } from "./panels.mjs";
import { downloadRecord, saveMatch, savedMatch } from "./storage.mjs";

const BOT_PAUSE = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 550;
/** @type {Record<string, string>} */
const KEYS = { s: "stock", t: "top", p: "pass", d: "discard", k: "knock", h: "hint", u: "undo" };
const { name: botName, ...firstSettings } = JSON.parse(document.body.dataset.settings ?? "{}");
const newSeed = () => crypto.getRandomValues(new Uint32Array(1))[0];

/** @param {string} text */
function notify(text) {
  Object.assign(byId("notice"), { textContent: text, hidden: !text });
}

/** @param {import("../okgin.d.mts").Bot} bot */
function openingMatch(bot) {
  try {
    const saved = savedMatch(bot);
    if (saved) return saved;
  } catch (error) {
    notify(`The saved match could not be resumed, so this is a new one (${/** @type {Error} */ (error).message}).`);
  }
  return new Match(bot, { rules: "oklahoma", level: 5, seed: newSeed(), settle: false, ...firstSettings });
}

/** @param {import("../okgin.d.mts").Bot} bot */
function runTable(bot) {
  if (typeof firstSettings.rules === "object") byId("rules").append(new Option("Your house rules", ""));
  let match = openingMatch(bot);
  let [selected, fresh, botTimer] = ["", "", 0];

  /** After every change to the match. */
  function advance(drawn = "") {
    [selected, fresh] = ["", drawn];
    clearTimeout(botTimer);
    hideHint();
    saveMatch(match);
    drawTable(match, botName, selected, fresh);
    if (match.showdownDue) openShowdown(match);
    if (!match.botIsDue) return;
    botTimer = window.setTimeout(() => {
      match.playForBot();
      advance();
    }, BOT_PAUSE);
  }

  /** @param {string} move */
  function play(move) {
    if (!match.choices.includes(move)) return;
    const before = match.game.position(YOU).hand;
    notify("");
    match.play(move);
    advance(
      move === "stock" || move === "take" ? match.game.position(YOU).hand.find((card) => !before.includes(card)) : "",
    );
  }

  /** @param {string} card */
  function select(card) {
    selected = card;
    drawTable(match, botName, selected, fresh);
  }

  /** @param {number} step */
  function selectNeighbour(step) {
    const cards = [...byId("hand").querySelectorAll("button")]
      .filter((each) => !each.disabled)
      .map((each) => each.dataset.card ?? "");
    if (cards.length)
      select(cards.at(selected ? (cards.indexOf(selected) + step) % cards.length : Math.min(step, 0)) ?? "");
  }

  function openSetup() {
    byId("rules").value = typeof match.settings.rules === "string" ? match.settings.rules : "";
    byId("level").value = String(match.settings.level);
    Object.assign(byId("settle"), { checked: match.settings.settle });
    dialog("setup").showModal();
  }

  const clicks = {
    stock: () => play("stock"),
    top: () => play("take"),
    pass: () => play("pass"),
    discard: () => play(`discard ${selected}`),
    knock: () => play(`knock ${selected}`),
    hint: () => (byId("advice").hidden ? showHint(match) : hideHint()),
    advice: hideHint,
    pile: () => openPile(match),
    sheet: () => openScoreSheet(match),
    download: () =>
      downloadRecord(match, match.settings.level < 5 ? `level:${match.settings.level}:${botName}` : botName),
    new: openSetup,
    undo() {
      match = match.undone();
      advance();
    },
    deal() {
      const settle = byId("settle").matches(":checked");
      match = new Match(bot, {
        rules: byId("rules").value || firstSettings.rules,
        level: Number(byId("level").value),
        seed: newSeed(),
        settle,
      });
      advance();
    },
  };
  for (const [id, act] of Object.entries(clicks)) byId(id).onclick = () => act();

  byId("hand").onclick = ({ target }) => {
    const card = /** @type {Element} */ (target).closest("button:enabled")?.getAttribute("data-card");
    // A second tap discards, unless the card could knock too.
    if (card && card === selected && !match.choices.includes(`knock ${card}`)) play(`discard ${card}`);
    else if (card) select(card);
  };
  dialog("panel").onclose = () => {
    if (!match.showdownDue || dialog("panel").open) return;
    match.handsSeen += 1;
    advance();
  };
  document.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
    if (event.key === "ArrowLeft" || event.key === "ArrowRight") selectNeighbour(event.key === "ArrowLeft" ? -1 : 1);
    else if (event.key.toLowerCase() in KEYS) byId(KEYS[event.key.toLowerCase()]).click();
  };
  advance();
}

loadBot(Uint8Array.from(atob(byId("module").textContent ?? ""), (byte) => byte.charCodeAt(0)))
  .then(runTable)
  .catch((error) => notify(`The table could not start: ${error.message}`));
