// Getting a module from whatever an app holds it in. Nothing here uses `instanceof`, which fails inside Jest.
import { OkginError, brief } from "./errors.mjs";

/** @param {string} text */
export function fromBase64(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  return bytes;
}

/** @param {string} address */
async function readAddress(address) {
  const { process, document, fetch } = /** @type {any} */ (globalThis);
  if (!process || (document && fetch) || /^(https?|data|blob):/.test(address)) return fetch(address);
  const name = "node:fs/promises"; // in a variable, so that bundlers for browsers leave it alone
  const files = process.getBuiltinModule?.(name) ?? (await import(/* webpackIgnore: true */ /* @vite-ignore */ name));
  return files.readFile(address.startsWith("file:") ? new URL(address) : address);
}

/** @param {any} given @returns {Promise<WebAssembly.Module>} */
export async function compileSource(given) {
  const source = await given;
  const kind = Object.prototype.toString.call(source).slice("[object ".length, -1);
  if (kind === "WebAssembly.Module") return source;
  if (kind === "String" || kind === "URL" || kind === "Request") {
    const read = kind === "Request" ? fetch(source) : readAddress(String(source));
    return compileSource(
      read.catch((cause) => {
        throw new OkginError("bad-module", `cannot read the bot: ${cause.message}`, { cause });
      }),
    );
  }
  if (source?.ok === false) throw new OkginError("bad-module", `cannot fetch the bot: ${source.status} ${source.url}`);
  if (source?.arrayBuffer) return compileSource(source.arrayBuffer());
  if (source?.default) return compileSource(source.default);
  if (kind !== "ArrayBuffer" && !ArrayBuffer.isView(source)) {
    throw new OkginError("bad-module", `loadBot needs a module's bytes, address or response, not ${brief(source)}`);
  }
  const bytes = source.buffer ? new Uint8Array(source.buffer, source.byteOffset, source.byteLength) : source;
  return WebAssembly.compile(bytes).catch((cause) => {
    throw new OkginError("bad-module", `this is not a WebAssembly module, or it is truncated (${cause})`, { cause });
  });
}
