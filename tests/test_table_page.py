"""The table in a browser, played through its controls."""

import contextlib
import json
import shutil
import webbrowser

import pytest
from helpers import DATA, needs
from playwright.sync_api import expect, sync_playwright

from gin_agents.exporting.web import write_page
from gin_agents.players.names import SHIPPED
from gin_env import Game, read_records, settle

pytestmark = needs("chromium")
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
NAME = "<img src=x onerror=alert(1)>$script"
READY = "#panel[open], #stock:enabled, #top:enabled, #hand button:enabled"
FITS = "document.documentElement.scrollWidth <= innerWidth && document.documentElement.scrollHeight <= innerHeight"
SAVED = "Object.values(localStorage).map(JSON.parse)[0]"


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    folder = tmp_path_factory.mktemp("table")
    write_page(shutil.copy(SHIPPED["champion-1"], folder / f"{NAME}.onnx"), folder / "table.html", {"seed": 3})
    return folder / "table.html"


@contextlib.contextmanager
def opened(table, device, before=""):
    """It fails on any console error, dialog or request but the page's own."""
    with sync_playwright() as playwright:
        browser, problems = playwright.chromium.launch(executable_path=shutil.which("chromium")), []
        page = browser.new_context(reduced_motion="reduce", **device).new_page()
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on(
            "request", lambda request: request.url.startswith((table.as_uri(), "blob:")) or problems.append(request.url)
        )
        page.on("pageerror", lambda error: problems.append(error))
        page.on("dialog", lambda dialog: problems.append(dialog.message))
        page.add_init_script(before)
        page.goto(table.as_uri())
        page.wait_for_selector(READY)
        yield page
        assert not problems


def take_turn(page, press):
    """Returns False once the match is over."""
    page.wait_for_selector(READY)
    state = page.evaluate(
        "[...document.querySelectorAll('dialog[open], button:enabled:not([hidden])')].map((each) => each.id)"
    )
    if "panel" in state:
        if "the match" in page.inner_text("#panel-body"):
            return False
        press("#close")
    elif "stock" in state or "pass" in state:
        press("#stock" if "stock" in state else "#pass")
    elif page.query_selector(".can-knock"):
        press(".can-knock")
        press("#knock")
    else:
        press("#hand > button:enabled, #hand:not(:has(> button:enabled)) button:enabled")
        press("#discard")
    return True


@pytest.mark.parametrize("device", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_a_whole_match_is_played_settled_and_downloaded(table, device, tmp_path):
    with opened(table, device, "crypto.getRandomValues = (seeds) => seeds.fill(5)") as page:
        assert NAME in page.inner_text("#opponent-name")
        page.click("#new")
        page.select_option("#rules", "standard"), page.select_option("#level", "2"), page.check("#settle")
        page.click("#deal")
        while take_turn(page, page.tap if device is PHONE else page.click):
            assert page.evaluate(FITS)
        with page.expect_download() as download:
            page.click("#download")
        hands = list(read_records(download.value.path()))
        game = Game.from_records(hands)
        assert game.over and game.rules.knock_limit == 10 and hands[0].players == ("you", f"level:2:{NAME}")
        assert page.inner_text("#panel tr:last-child").split() == ["Settled", *map(str, settle(game.results))]
        assert page.locator("#panel .card").count() == 20 and f"= {game.results[-1].points}" in page.inner_text(
            "#panel"
        )


def test_keys_hints_undo_the_pile_and_a_reload(table):
    with opened(table, DESKTOP) as page:
        page.keyboard.press("t")
        before = page.evaluate(SAVED)["moves"]
        page.keyboard.press("h")
        expect(page.locator("#advice table")).to_contain_text("best", timeout=60_000)
        page.keyboard.press("ArrowRight")
        assert " of " in page.evaluate("document.activeElement.ariaLabel")
        page.keyboard.press("d")
        page.wait_for_selector("#stock:enabled")
        assert "discarded" in page.inner_text("#news")
        shown = page.inner_html("main section:last-of-type")
        page.reload()
        page.wait_for_selector("#stock:enabled")
        assert page.locator("#hand button").count() == 10 and page.inner_html("#hand") in shown
        page.click("#pile")
        assert page.locator("#panel .card").last.get_attribute("data-card") == page.get_attribute("#top", "data-card")
        page.keyboard.press("Escape")
        page.keyboard.press("u")
        assert page.evaluate(SAVED)["moves"] == before


@pytest.mark.parametrize("saved", ["{", "null", '{"version": 0}', "illegal", "sound"])
def test_a_saved_match_resumes_or_gives_a_message_and_a_new_game(table, saved):
    stored = json.loads((DATA / "v2" / "saved-match.json").read_text())
    text = {"sound": json.dumps(stored), "illegal": json.dumps(stored | {"moves": ["stock"]})}.get(saved, saved)
    with opened(table, PHONE, f"localStorage.setItem('okgin-match:' + location.pathname, {json.dumps(text)})") as page:
        assert page.is_visible("#notice") == (page.evaluate(SAVED)["moves"] != stored["moves"]) == (saved != "sound")
        assert page.locator("#hand button").count() >= 10


def test_it_works_with_storage_turned_off(table):
    with opened(
        table, PHONE, "Object.defineProperty(window, 'localStorage', { get() { throw new Error('off'); } })"
    ) as page:
        assert all(take_turn(page, page.tap) for _ in range(4)) and not page.is_visible("#notice")


def test_play_web_writes_the_page_and_opens_it(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(webbrowser, "open", (addresses := []).append)
    assert cli("play", "--web", "level:2", "--rules", "club")[0] == 0
    (path,) = tmp_path.glob("records/*.html")
    assert addresses == [path.as_uri()] and path.stat().st_size < 8e6
    with opened(path, DESKTOP) as page:
        assert page.inner_text("#opponent-name") == "champion, level 2 · game at 150"
