"""Playing at the browser table through its controls."""

import contextlib

import pytest
from browsing import DESKTOP, PHONE, opened

ON_A_DESKTOP = pytest.param(DESKTOP, marks=pytest.mark.slow)
on_both = pytest.mark.parametrize("device", [PHONE, ON_A_DESKTOP], ids=["phone", "desktop"])
NAME = "<img src=x onerror=alert(1)>$script"
READY = "#panel[open], #stock[aria-disabled=false], #hint[aria-disabled=false]"
SAVES = "Object.values(localStorage).map(JSON.parse).sort((a, b) => b.savedAt - a.savedAt)"
STORE = "([address, text]) => localStorage.setItem('okgin-match:' + new URL(address).pathname, text)"
BOXES = """(selector) => [...document.querySelectorAll(selector)].map((each) => each.getBoundingClientRect())
    .filter((box) => box.width).map(({ left, top, right, bottom }) => [left, top, right, bottom])"""


@contextlib.contextmanager
def seated(table, device, before="", saved=None):
    # The save is stored from a blank page. If `before` touches a file's storage, Chromium may drop it at a reload.
    blank = table.with_name("blank.html")
    blank.touch()
    with opened(blank.as_uri(), device, before) as page:
        if saved is not None:
            page.evaluate(STORE, [table.as_uri(), saved])
        page.goto(table.as_uri())
        page.wait_for_selector(f"{READY}, #offers button")
        yield page


def take_turn(page):
    """Draws from the stock and throws the highest loose card. Returns False when a panel is open."""
    page.wait_for_selector(READY)
    press = page.tap if page.viewport_size["width"] < 1000 else page.click
    state = page.evaluate(
        "[...document.querySelectorAll('[open], #pass:not([hidden]), [aria-disabled=false]')].map((each) => each.id)"
    )
    if "panel" in state:
        return False
    if "stock" in state or "pass" in state:
        press("#stock" if "stock" in state else "#pass")
    elif page.query_selector(".can-knock"):
        press(".can-knock"), press("#knock")
    else:
        press("#hand .card:not(.melded)"), press("#discard")
    return True


def finish_hand(page):
    while take_turn(page):
        pass


def order_of(page):
    return page.eval_on_selector_all("#hand .card", "(cards) => cards.map((card) => card.dataset.card)")
