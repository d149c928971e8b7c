"""Export a bot as an npm package, which needs no set-up in any bundler because the module is inside the script."""

import gzip
import io
import json
import tarfile
from pathlib import Path

from gin_agents.exporting.web import checked_module, declarations, library
from gin_env import __version__
from gin_env.io.files import PathLike, write_atomically
from gin_env.io.fingerprints import fingerprint_of

_MANIFEST = {
    "name": "okgin-bot",
    "version": __version__,
    "description": "A trained gin rummy bot.",
    "private": True,
    "sideEffects": False,
    "main": "okgin.cjs",
    "module": "okgin.mjs",
    "types": "okgin.d.cts",
    "exports": {
        ".": {
            "import": {"types": "./okgin.d.mts", "default": "./okgin.mjs"},
            "require": {"types": "./okgin.d.cts", "default": "./okgin.cjs"},
        },
        "./package.json": "./package.json",
    },
}
_README = """# okgin-bot

A trained gin rummy bot. `okgin.d.mts` describes all that it offers.

```js
import { loadBot } from "okgin-bot";

const seat = (await loadBot()).newSeat({ rules: "standard", level: 3 });
const move = seat.move({ hand: "AS 2S 3S 5H 5D 5C 8D 9D JC QH 4C", discard_pile: ["7H", "KD"] });
```
"""


def write(source: PathLike, out: Path) -> None:
    code = library(checked_module(source))
    types = declarations()
    version = f"{__version__}-bot{fingerprint_of(code, types)}"  # npm installs again only when the version changes
    files = {
        "package.json": json.dumps(_MANIFEST | {"version": version}, indent=2) + "\n",
        "README.md": _README,
        "okgin.mjs": code + "export { loadBot, OkginError };\n",
        "okgin.cjs": f'"use strict";\n{code}module.exports = {{ loadBot, OkginError }};\n',
        "okgin.d.mts": types,
        "okgin.d.cts": types,
    }
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, text in files.items():
            entry = tarfile.TarInfo(f"package/{name}")
            data = text.encode()
            entry.size = len(data)
            tar.addfile(entry, io.BytesIO(data))
    write_atomically(out, gzip.compress(archive.getvalue(), 6, mtime=0))  # undated, so that a lock file's hash holds
