"""The npm package, installed into a fresh folder and run under each tool that apps use."""

import contextlib
import functools
import http.server
import json
import shutil
import subprocess
import threading

import pytest
from browsing import NODE_MODULES, opened
from helpers import ROOT, needs
from playwright.sync_api import expect
from tricky_tables import SNAPSHOT

import gin_agents

pytestmark = needs("npm", "chromium")
ASK = f"loadBot().then((bot) => bot.newSeat().move({json.dumps(SNAPSHOT)}))"
FILES = {
    "imports.mjs": f'import {{ loadBot }} from "okgin-bot"; console.log(await {ASK});',
    "requires.cjs": f'const {{ loadBot }} = require("okgin-bot"); {ASK}.then(console.log);',
    "worker.js": f'import {{ loadBot }} from "okgin-bot"; {ASK}.then((move) => postMessage(move));',
    "page.js": f"""import {{ loadBot }} from "okgin-bot";
        const worker = new Worker(new URL("./worker.js", import.meta.url), {{ type: "module" }});
        const theirs = new Promise((resolve) => (worker.onmessage = ({{ data }}) => resolve(data)));
        Promise.all([{ASK}, theirs]).then((moves) => (document.body.textContent = moves.join()));""",
    "page.html": '<!doctype html><link rel="icon" href="data:,"><body><script type="module" src="./page.js"></script>',
    "bot.test.cjs": f"""const {{ loadBot, OkginError }} = require("okgin-bot");
        test("it plays", async () => {{
          const bot = await loadBot();
          expect(() => bot.move({{}})).toThrow(OkginError);
          expect((await bot.hint({json.dumps(SNAPSHOT)}, {{ milliseconds: 40 }})).reasons).not.toEqual([]);
          console.log(await {ASK});
        }}, 60000);""",
    "typed.cts": """import { loadBot, type Card, type Move } from "okgin-bot";
        // @ts-expect-error
        export const card: Card = "ZZ";
        // @ts-expect-error
        loadBot().then((bot) => bot.newSeat({ rules: { opening: "twelve" } }));
        export const move: Promise<Move> = loadBot().then((bot) => bot.move({ hand: ["AS"], discard_pile: [] }));""",
}
WEBPACK = """require(process.argv[1])({ entry: "./page.js", mode: "production", optimization: { minimize: false },
    performance: false, experiments: { outputModule: true },
    output: { path: process.cwd() + "/out", filename: "[name].js" }
}, (error, stats) => console.error(stats.toString("errors-warnings")))"""


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = shutil.copytree(ROOT / "examples" / "app", tmp_path_factory.mktemp("npm") / "app")
    gin_agents.export("champion", folder / "okgin-bot.tgz")
    (folder / "package.json").write_text('{"private": true}')
    run(folder, "npm", "install", "--offline", "--silent", "./okgin-bot.tgz")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder


def run(folder, tool, *arguments):
    """Gives all that it prints."""
    command = [shutil.which(tool, path=NODE_MODULES / ".bin") or tool, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, done.stdout
    return done.stdout


@contextlib.contextmanager
def served(folder):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def test_it_is_private_has_literal_types_and_runs_in_node_and_jest(app, champion):
    manifest, move = json.loads((app / "node_modules/okgin-bot/package.json").read_text()), champion.move(SNAPSHOT)
    assert manifest["private"] and "license" not in manifest
    assert run(app, "node", "imports.mjs") == run(app, "node", "requires.cjs") == move + "\n"
    assert move in run(app, "jest", "--env", NODE_MODULES / "jest-environment-jsdom", "--testMatch", "**/bot.test.cjs")
    assert not run(app, "tsc", "--noEmit", "--strict", "--target", "es2020", "--module", "nodenext", "typed.cts")


@pytest.mark.parametrize("tool", ["vite", "webpack", "esbuild"])
def test_a_bundle_plays_in_a_page_and_in_a_worker(app, tool, champion):
    shutil.rmtree(app / "out", ignore_errors=True)
    if tool == "vite":
        options = {"outDir": "out", "chunkSizeWarningLimit": 9999, "rollupOptions": {"input": "page.html"}}
        (app / "page.config.mjs").write_text(f"export default {json.dumps({'build': options})}")
        complaints = run(app, "vite", "build", "--config", "page.config.mjs", "--logLevel", "warn")
        html = (app / "out" / "page.html").read_text()
    elif tool == "webpack":
        complaints = run(app, "node", "-e", WEBPACK, NODE_MODULES / "webpack")
        html = FILES["page.html"].replace("page.js", "main.js")
    else:
        options = ["--bundle", "--format=esm", "--outdir=out", "--log-level=warning"]
        complaints, html = run(app, "esbuild", "page.js", "worker.js", *options), FILES["page.html"]
    (app / "out" / "index.html").write_text(html)
    with served(app / "out") as address, opened(address) as page:
        expect(page.locator("body")).to_have_text(",".join([champion.move(SNAPSHOT)] * 2), timeout=60_000)
    assert complaints.strip() in ("", "webpack compiled successfully")


@pytest.mark.slow
def test_the_example_app_type_checks_and_plays_a_hand(app):
    (app / "tsconfig.json").write_text(
        json.dumps(json.loads((app / "tsconfig.json").read_text()) | {"files": ["main.ts"]})
    )
    run(app, "tsc"), run(app, "vite", "build")
    with served(app / "dist") as address, opened(address) as page:
        page.wait_for_selector("#moves button")
        page.click("#hint")
        expect(page.locator("#news")).to_contain_text("Hint: ", timeout=60_000)
        while page.locator("#moves button").count():
            page.locator("#moves button").first.click()
        assert "knocked. Deadwood: you" in page.inner_text("#news")
