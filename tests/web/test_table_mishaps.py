"""The table with two tabs, a slow device and clumsy fingers."""

import json
import re
import shutil

import pytest
from browsing import DESKTOP, PHONE, opened, serious_faults
from helpers import DATA, needs, node
from playwright.sync_api import expect
from table_page import READY, SAVES, order_of, seated, take_turn

pytestmark = needs("chromium", "npm")
# The coach's clock jumps at each look, so its time runs out at once, again and again.
SLOW_COACH = """
const RealBlob = Blob;
window.Blob = class extends RealBlob {
  constructor(parts, options) { super(["let ticks = 0; performance.now = () => (ticks += 100);", ...parts], options); }
};"""
# A finished hand in which your last decision threw away a knock, and the match goes on.
MISSED_KNOCK = """
for (let seed = 0; ; seed++) {
  const game = bot.newGame({ rules: "standard", seed }), moves = [];
  let missed;
  while (!game.results.length) {
    let move = bot.move(game.position());
    if (game.toMove === 0 && move.startsWith("knock") && !missed) {
      missed = { at: moves.length, better: move, cost: 9, error: 9, reasons: [] };
      move = move.replace("knock", "discard");
    }
    moves.push(move), game.play(move);
  }
  const [settings, reviews] = [{ rules: "standard", level: 5, seed }, [{ notes: [missed], luck: 0 }]];
  if (missed && !game.over) return { version: 2, savedAt: 5, settings, moves, handsSeen: 0, reviews };
}"""


@pytest.fixture(scope="module")
def missed_knock(module):
    return node(module, MISSED_KNOCK)


def second_tab(page, table):
    (other := page.context.new_page()).goto(table.as_uri())
    other.wait_for_selector(READY)
    return other


def centre_of(page, selector):
    box = page.locator(selector).first.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_a_hint_whose_time_runs_out_goes_on_and_gives_no_verdict_without_figures(table):
    with seated(table, PHONE, SLOW_COACH) as page:
        page.context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": 4})
        page.click("#top"), page.click("#hint"), page.click("#figures")
        assert "up to 0 guesses" not in page.inner_text("#panel")
        expect(page.locator("#panel")).not_to_contain_text("Still working", timeout=60_000)
        rows = page.locator("#panel tr").all_inner_texts()[1:]
        assert len(rows) == 10 and all("±" in row for row in rows)
        assert int(re.search(r"up to (\d+) guesses", page.inner_text("#panel"))[1]) >= 8


def test_an_idle_tab_neither_moves_for_the_bot_nor_forks_the_match_nor_loses_its_form(table):
    with seated(table, DESKTOP) as idle:
        idle.context.new_cdp_session(idle).send("Emulation.setCPUThrottlingRate", {"rate": 6})
        idle.click("#matches"), idle.click("#new"), idle.select_option("#level", "1")
        playing = second_tab(idle, table)
        for _ in range(5):
            take_turn(playing)
        playing.click("#help")  # so that the bot waits here
        while playing.evaluate(SAVES)[0]["moves"][-1] not in ("stock", "take"):
            playing.click("#close"), take_turn(playing), playing.click("#help")
        assert idle.input_value("#level") == "1"
        idle.keyboard.press("Escape")
        playing.click("#close"), playing.click("#hand .card:not(.melded)")
        playing.evaluate("discard.click(), help.click()")
        (before,) = playing.evaluate(SAVES)
        idle.wait_for_timeout(1500)
        assert idle.evaluate(SAVES) == [before] and "another tab" in idle.inner_text("#prompt")
        assert sorted(order_of(idle)) == sorted(order_of(playing)) and not idle.is_visible("#notice")
        idle.click("#here"), idle.wait_for_selector(READY)
        (after,) = idle.evaluate(SAVES)
        assert len(after["moves"]) > len(before["moves"])
        expect(playing.locator("#here")).to_have_count(1)


def test_a_reload_keeps_an_older_match_its_review_and_its_date(table, missed_knock):
    saved = missed_knock | {"reviews": []}
    with seated(table, DESKTOP, saved=json.dumps(saved)) as page:
        newer = json.dumps(saved | {"savedAt": 9e12, "moves": [], "settings": saved["settings"] | {"level": 2}})
        page.evaluate("(text) => (localStorage['okgin-match:' + location.pathname + '#2'] = text)", newer)
        page.click("#review"), page.focus(".moves button:nth-child(3)")
        expect(page.locator("#findings")).to_contain_text("Error rate", timeout=120_000)
        assert page.evaluate("document.activeElement.name") == "move 2"
        page.keyboard.press("Enter"), page.reload()
        assert page.inner_text(".moves [aria-current=true]").startswith("3.") and "level 5" in page.inner_text("h1")
        assert [(each["savedAt"], len(each["reviews"])) for each in page.evaluate(SAVES)] == [(9e12, 0), (5, 1)]


def test_a_retry_that_knocks_shows_its_verdict_and_leaving_it_rolls_no_tab_back(table, missed_knock):
    with seated(table, PHONE, saved=json.dumps(missed_knock)) as page:
        page.click("#review"), page.click(".worst button")
        assert "−9.0" in page.inner_text(".worst") and not serious_faults(page)
        page.click("text=Try it again")
        other = second_tab(page, table)
        other.click("#close"), take_turn(other), other.wait_for_selector(READY)
        moves = other.evaluate(SAVES)[0]["moves"]
        page.click(f"#hand [data-card='{missed_knock['reviews'][0]['notes'][0]['better'][-2:]}']"), page.click("#knock")
        told = page.inner_text("#panel")
        assert told.startswith("Practice only") and "that is the better move" in told and "not changed" in told
        page.click("#close"), page.wait_for_selector(".viewer")
        assert [each["moves"] for each in page.evaluate(SAVES)] == [moves] != [missed_knock["moves"]]


def test_pages_in_other_folders_share_the_history_and_it_can_be_saved_and_loaded(table, tmp_path):
    asked = "navigator.storage.persist = async () => (window.asked = true);"
    elsewhere = shutil.copy(table, table.parent / "elsewhere.html")
    with seated(table, DESKTOP, asked) as page:
        page.click("#top")
        assert page.evaluate("window.asked")
        other = second_tab(page, elsewhere)
        other.click("#matches")
        with other.expect_download() as download:
            other.click("#save-all")
        download.value.save_as(tmp_path / "all.json")
    (tmp_path / "resaved.json").write_text((tmp_path / "all.json").read_text() + "\r\n\r\n", "utf-8-sig")
    (tmp_path / "other.json").write_text("[1]")
    with seated(table, PHONE) as page:
        page.click("#matches")
        for file, said in (
            (tmp_path / "resaved.json", "Matches added: 1."),
            (tmp_path / "all.json", "Matches added: 0."),
            (tmp_path / "other.json", "could not be loaded"),
            (DATA / "v4" / "saved-matches.json", "Matches added: 1."),
        ):
            page.set_input_files("#file", file)
            expect(page.locator("#panel [role=status]")).to_contain_text(said)
        assert sum(each["moves"][-1] == "take" for each in page.evaluate(SAVES)) >= 1 and len(page.evaluate(SAVES)) == 3
        page.click("#panel td button[aria-label=Delete]")
        assert page.evaluate("document.activeElement.textContent") == "Cancel"


def test_the_second_tap_on_close_lands_on_nothing(table):
    with seated(table, PHONE) as page:
        page.click("#help")
        place = centre_of(page, "#close")
        page.mouse.dblclick(*place)
        assert page.evaluate("([x, y]) => document.elementFromPoint(x, y).matches('.buttons button')", place)
        assert not page.is_visible("#panel") and not page.is_visible("#notice")
        page.wait_for_timeout(500), page.mouse.click(*place)
        assert page.is_visible("#notice")


def test_a_tap_that_slides_chooses_its_own_card_and_a_players_order_outlasts_undo_and_reload(table):
    with seated(table, DESKTOP) as page:
        page.click("#top")
        first, second, *rest = order_of(page)
        page.click(f"#hand [data-card='{first}']")
        x, y = centre_of(page, f"#hand [data-card='{second}']")
        page.mouse.move(x, y), page.mouse.down(), page.mouse.move(x + 8, y - 20, steps=3), page.mouse.up()
        assert page.get_attribute("#hand [aria-pressed=true]", "data-card") == second
        page.drag_and_drop(f"#hand [data-card='{first}']", f"#hand [data-card='{rest[3]}']")
        own = order_of(page)
        page.click("#hand .card:not(.fresh)"), page.click("#discard"), page.wait_for_selector(READY)
        page.click("#undo")
        assert order_of(page) == own
        page.reload(), page.wait_for_selector(READY)
        assert order_of(page) == own


def test_a_refusal_goes_when_the_bot_has_moved_and_an_advised_card_keeps_its_ink(table):
    with opened(table.as_uri(), DESKTOP, motion="no-preference") as page:
        page.wait_for_selector(READY), page.click("#top"), page.click("#hint")
        ink = page.eval_on_selector(
            "#hand .advised", "(card) => (card.classList.remove('red'), getComputedStyle(card).color)"
        )
        assert ink == "rgb(27, 28, 38)"
        page.click("#hand .advised")
        assert page.evaluate("discard.click(), stock.click(), notice.textContent") == "Wait for the bot to move."
        page.wait_for_selector(READY)
        assert not page.is_visible("#notice")
