// The list of your matches, and starting a new one.
import { make, makeButton, makeTable } from "../viewer/dom.mjs";
import { linePlot } from "../viewer/plot.mjs";
import { YOU } from "./match.mjs";
import { closePanel, confirmFirst, openPanel } from "./panel.mjs";
import { download } from "./shelf.mjs";

const MOST_BUNDLE_BYTES = 20_000_000;
const PRESET_NAMES = {
  oklahoma: "Oklahoma: the upcard sets the knock limit",
  club: "Club: aces mean gin, spades double",
  standard: "Standard gin: knock with 10",
};
const LEVEL_NAMES = [
  "your first game",
  "beginner",
  "casual",
  "regular",
  "strong",
  "the bot itself",
  "the bot thinking ahead",
];

/** @param {string} id @param {[string, string][]} choices value and text @param {unknown} value */
function makeSelect(id, choices, value) {
  const select = Object.assign(document.createElement("select"), { id });
  select.append(...choices.map(([each, text]) => new Option(text, each, false, each === String(value))));
  return select;
}

/** @param {import("../library/engine.mjs").RuleField} field */
function ruleInput({ name, choices, low, high, default: usual }) {
  const id = `rule-${name}`;
  const wordFor = (/** @type {unknown} */ choice) =>
    typeof choice === "boolean" ? (choice ? "yes" : "no") : String(choice);
  if (choices.length)
    return makeSelect(
      id,
      choices.map((choice) => [String(choice), wordFor(choice)]),
      usual,
    );
  const range = { min: String(low), max: String(high), required: usual !== null, placeholder: "none" };
  return Object.assign(document.createElement("input"), { id, type: "number", ...range });
}

/** @param {import("./match.mjs").Match} match @param {boolean} isSaved
 * @param {(settings: Omit<import("./match.mjs").Settings, "seed">) => void} onDeal */
export function openSetup({ bot, game, settings, history }, isSaved, onDeal) {
  const fields = /** @type {import("../library/engine.mjs").RuleField[]} */ (bot.metadata.rule_fields);
  const inputs = fields.map(ruleInput);
  const fill = (/** @type {Record<string, any>} */ rules) =>
    fields.forEach(({ name }, at) => (inputs[at].value = String(rules[name] ?? "")));
  const presets = /** @type {[string, string][]} */ ([...Object.entries(PRESET_NAMES), ["", "Your house rules"]]);
  const preset = makeSelect("rules", presets, typeof settings.rules === "string" ? settings.rules : "");
  const house = make(
    "details",
    "",
    make("summary", "", "House rules"),
    ...fields.map(({ meaning }, at) => make("label", "", meaning, inputs[at])),
  );
  preset.onchange = () =>
    preset.value
      ? fill(bot.newGame({ rules: /** @type {any} */ (preset.value) }).rules)
      : house.setAttribute("open", "");
  house.oninput = () => (preset.value = "");
  fill(game.rules);
  const levels = [...new Set([...LEVEL_NAMES.keys(), settings.level])].sort();
  const level = makeSelect(
    "level",
    levels.map((each) => [String(each), `${each}: ${LEVEL_NAMES[Math.floor(each)]}`]),
    settings.level,
  );
  const settle = Object.assign(document.createElement("input"), {
    id: "settle",
    type: "checkbox",
    checked: settings.settle,
  });

  function deal() {
    const wrong = inputs.find((input) => !input.checkValidity());
    if (wrong) house.setAttribute("open", "");
    if (wrong) return wrong.reportValidity();
    const values = fields.map(({ name, choices }, at) => {
      const { value } = inputs[at];
      return [name, choices.find((choice) => String(choice) === value) ?? (value ? Number(value) : null)];
    });
    closePanel();
    onDeal({ rules: preset.value || Object.fromEntries(values), level: Number(level.value), settle: settle.checked });
  }

  const fate = isSaved ? "is kept under Matches, where you can go on with it" : "is not saved, so it will be lost";
  const content = [
    make("p", "", history.length && !game.over ? `The match in play ${fate}.` : ""),
    make("label", "", "Level", level),
    make("label", "", "Rules", preset),
    house,
    make("label", "", settle, " Add box, game and shutout bonuses at the end"),
  ];
  openPanel("New match", content, [
    { id: "close", text: "Cancel" },
    { id: "deal", text: "Deal", act: deal, stays: true, destroys: !isSaved },
  ]);
}

/** @param {import("./shelf.mjs").Entry} entry */
function resultOf({ saved: { scores, over, winner }, problem }) {
  if (problem) return "damaged";
  const state = !over ? "at" : winner === null ? "drawn" : winner === YOU ? "won" : "lost";
  return Array.isArray(scores) ? `${state} ${scores.join("–")}` : "in play";
}

/** @param {import("./shelf.mjs").Entry[]} entries the latest first */
function progressOver(entries) {
  const finished = entries.filter(({ saved }) => saved.over);
  const won = finished.filter(({ saved }) => saved.winner === YOU).length;
  const rates = entries
    .map(({ saved }) => saved.errorRate)
    .filter(Number.isFinite)
    .reverse();
  const axis = { top: Math.ceil(Math.max(...rates, 1)), label: String };
  const plot = linePlot(
    "Your error rate, match by match",
    rates.map((value) => ({ value, marked: true })),
    axis,
  );
  return [make("p", "", `Finished: ${finished.length}. Won: ${won}.`), ...(rates.length > 1 ? [plot] : [])];
}

/** @param {import("./shelf.mjs").Shelf} shelf @param {(news: string) => void} onLoaded */
function saveAndLoad(shelf, onLoaded) {
  const picker = Object.assign(document.createElement("input"), { id: "file", type: "file", hidden: true });
  picker.onchange = async () => {
    const [file] = picker.files ?? [];
    try {
      if (file.size > MOST_BUNDLE_BYTES) throw new Error(`the limit is ${MOST_BUNDLE_BYTES / 1e6} MB`);
      onLoaded(`Matches added: ${shelf.addBundle(await file.text())}.`);
    } catch (error) {
      onLoaded(`That file could not be loaded whole: ${/** @type {Error} */ (error).message}.`);
    }
  };
  const save = makeButton("Save all", () => download("gin-matches.json", shelf.bundle()), { id: "save-all" });
  return make(
    "div",
    "actions",
    save,
    makeButton("Load", () => picker.click(), { id: "load" }),
    picker,
  );
}

/** @param {import("./shelf.mjs").Shelf} shelf @param {{onOpen: (entry: import("./shelf.mjs").Entry) => void, onNew: () => void}} handlers */
export function openMatches(shelf, handlers, news = "") {
  const remove = (/** @type {string} */ key) =>
    confirmFirst("Delete this match?", "It cannot be brought back.", "Delete", () => {
      shelf.remove(key);
      openMatches(shelf, handlers);
    });
  const rows = shelf.entries().map((entry) => {
    const { key, text, saved, problem } = entry;
    const day = saved.savedAt
      ? new Date(saved.savedAt).toLocaleDateString(undefined, { day: "numeric", month: "short" })
      : "Earlier";
    const open = problem
      ? makeButton("Save", () => download("damaged-match.json", text), {
          ariaLabel: "Save the damaged match as a file",
        })
      : makeButton("Open", () => handlers.onOpen(entry));
    const buttons = make(
      "span",
      "",
      open,
      " ",
      makeButton("✕", () => remove(key), { ariaLabel: "Delete" }),
    );
    const rate = Number.isFinite(saved.errorRate) ? saved.errorRate.toFixed(2) : "–";
    return [
      `${day}\nlevel ${saved.settings?.level ?? "?"}${saved.bot && saved.bot !== shelf.name ? `\n${saved.bot}` : ""}`,
      resultOf(entry),
      rate,
      key === shelf.key ? "this one" : buttons,
    ];
  });
  const content = [
    Object.assign(make("p", "", make("strong", "", news)), { role: "status" }),
    ...progressOver(shelf.entries()),
    makeTable(["Match", "Result", "Errors", "Actions"], rows),
    make("small", "", "Errors are the points that you lost a decision, in the hands that you have reviewed."),
    saveAndLoad(shelf, (news) => openMatches(shelf, handlers, news)),
  ];
  openPanel("Your matches", content, [
    { id: "new", text: "New match", act: handlers.onNew },
    { id: "close", text: "Close" },
  ]);
}
