// Getting a module from whatever an app holds it in. Nothing here uses `instanceof`, which fails inside Jest.
import { OkginError, brief } from "./errors.mjs";

const EMPTY_MODULE = new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0]); // which fails only where compiling is forbidden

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

/** @param {unknown} cause @returns {never} */
export function explainRefusal(cause) {
  const advice =
    "Allow 'wasm-unsafe-eval' in a page's policy, or give loadBot a .wasm export that the host has compiled";
  throw new OkginError("no-webassembly", `this host refuses to compile or run WebAssembly (${cause}). ${advice}`, {
    cause,
  });
}

/** @param {any} given @returns {Promise<WebAssembly.Module>} */
export async function compileSource(given) {
  if (typeof WebAssembly === "undefined") {
    throw new OkginError("no-webassembly", "the bot needs WebAssembly, which this host lacks or has turned off");
  }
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
  const compile = async (/** @type {BufferSource} */ code) => WebAssembly.compile(code);
  return compile(bytes).catch(async (cause) => {
    await compile(EMPTY_MODULE).catch(explainRefusal);
    const problem = "this is not a WebAssembly module, or it is truncated, or the host lacks SIMD instructions";
    throw new OkginError("bad-module", `${problem} (${cause})`, { cause });
  });
}
