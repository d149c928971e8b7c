"""Opening our pages in Chromium."""

import contextlib
import functools
import shutil

from helpers import ROOT
from playwright.sync_api import sync_playwright

PHONE = {"viewport": {"width": 360, "height": 560}, "has_touch": True, "is_mobile": True}
SIDEWAYS = PHONE | {"viewport": {"width": 740, "height": 360}}
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
NODE_MODULES = ROOT / "node_modules"


RUNNING = contextlib.ExitStack()


@functools.cache
def chromium():
    """One browser serves every test until `RUNNING` is closed, each in a context of its own."""
    RUNNING.callback(chromium.cache_clear)
    playwright = RUNNING.enter_context(sync_playwright())
    return playwright.chromium.launch(executable_path=shutil.which("chromium"))


@contextlib.contextmanager
def opened(address, device=DESKTOP, before="", motion="reduce"):
    """It fails on any console error, dialog, or request for anything but the page's own files."""
    problems = []
    own = (address.rpartition("/")[0], "blob:", "data:")
    with chromium().new_context(reduced_motion=motion, **device) as context:
        context.set_default_timeout(30_000)
        context.on("console", lambda message: message.type == "error" and problems.append(message.text))
        context.on("request", lambda request: request.url.startswith(own) or problems.append(request.url))
        context.on("weberror", lambda error: problems.append(error.error))
        context.on("dialog", lambda dialog: problems.append(dialog.message))
        context.add_init_script(f"if (location.protocol !== 'about:') {{ {before} }}")
        (page := context.new_page()).goto(address)
        yield page
        assert not problems, problems


def serious_faults(page):
    """By axe."""
    page.evaluate((NODE_MODULES / "axe-core" / "axe.min.js").read_text())
    found = page.evaluate("axe.run({ resultTypes: ['violations'] })")["violations"]
    return [(each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")]


def fits_the_width(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
