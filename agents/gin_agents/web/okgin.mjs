// A trained gin rummy bot, for browsers, workers and Node. okgin.d.mts describes it.
import { botOf } from "./library/bot.mjs";
import { Engine } from "./library/engine.mjs";
import { fromBase64 } from "./library/sources.mjs";

const OWN_MODULE = "$own_module"; // export fills it in, for the npm package

/** @type {typeof import("./okgin.d.mts").loadBot} */
export const loadBot = async (source) =>
  botOf(await Engine.load(source ?? (OWN_MODULE ? fromBase64(OWN_MODULE) : source)));
