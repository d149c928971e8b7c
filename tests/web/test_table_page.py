"""The table in a browser, played through its controls."""

import json
import re
import shutil
import subprocess
import webbrowser

import pytest
from browsing import DESKTOP, PHONE, SIDEWAYS, serious_faults
from helpers import DATA, SUPPORT, needs, node
from playwright.sync_api import expect
from table_page import BOXES, NAME, ON_A_DESKTOP, READY, SAVES, finish_hand, on_both, order_of, seated, take_turn

from gin_env import Game, read_records, settle

pytestmark = needs("chromium", "npm")


@on_both
def test_a_whole_match_is_played_settled_downloaded_and_kept(table, device):
    with seated(table, device, "crypto.getRandomValues = (seeds) => seeds.fill(5)") as page:
        assert NAME in page.inner_text("#opponent-name")
        page.click("#matches"), page.click("#new")
        page.select_option("#rules", "standard"), page.select_option("#level", "4"), page.check("#settle")
        page.keyboard.press("Enter")
        finish_hand(page)
        while "the match" not in page.inner_text("#panel-body"):
            page.keyboard.press("Enter")
            finish_hand(page)
        ending, last_row = page.inner_text("#panel"), page.inner_text("#panel tr:last-child")
        page.click("#close")
        assert re.fullmatch(r"(You win|The bot wins) the match, \d+ to \d+.", page.inner_text("#news"))
        page.click("#undo")
        assert "takes back the end of the match" in page.inner_text("#panel")
        page.keyboard.press("Escape"), page.click("#sheet")
        with page.expect_download() as download:
            page.click("#download")
        game = Game.from_records(hands := list(read_records(download.value.path())))
        assert game.over and game.rules.knock_limit == 10 and hands[0].players == ("you", f"level:4:{NAME}")
        assert (
            last_row.split() == ["Settled", *map(str, settle(game.results))]
            and f"= {game.results[-1].points}" in ending
        )
        page.click("#close"), page.click("text=New match"), page.click("#deal"), page.click("#matches")
        assert "{}–{}".format(*game.scores) in page.inner_text("#panel table") and not serious_faults(page)


@pytest.mark.parametrize("device", [PHONE, SIDEWAYS, ON_A_DESKTOP], ids=["phone", "sideways", "desktop"])
def test_everything_fits_and_nothing_moves_or_hides_under_a_hint(table, device):
    with seated(table, device) as page:
        fixed, size = ".buttons button, .piles .card, #hand", page.viewport_size
        places = page.evaluate(BOXES, fixed)
        for _ in range(4):
            take_turn(page), page.wait_for_selector(READY)
            if page.get_attribute("#hint", "aria-disabled") == "false":
                page.click("#hint"), page.wait_for_selector("#figures")
                (advice,), piles = page.evaluate(BOXES, "#advice"), page.evaluate(BOXES, ".piles .card")
                assert all(advice[1] >= pile[3] or advice[0] >= pile[2] for pile in piles)
                assert page.eval_on_selector(".coach", "(area) => area.scrollHeight <= area.clientHeight + 1")
            assert page.evaluate(BOXES, fixed) == places
            for left, top, right, bottom in page.evaluate(BOXES, "header button, .buttons button, #hand .card"):
                assert (
                    0 <= left <= right - 43
                    and right <= size["width"]
                    and 0 <= top <= bottom - 43
                    and bottom <= size["height"]
                )
        assert not serious_faults(page)


@on_both
def test_a_hint_has_reasons_and_its_figures_are_a_tap_away(table, device):
    with seated(table, device) as page:
        page.click("#top"), page.click("#hint")
        assert page.inner_text("#advice strong").startswith("Discard the") and page.locator("#advice li").count()
        page.wait_for_selector("#figures")
        headline = page.inner_text("#advice strong")
        assert (
            not re.search("interval|±|world", page.inner_text("main")) and page.locator("#hand .advised").count() == 1
        )
        page.click("#figures")
        assert page.inner_text("#panel tr:nth-child(2)").split()[1:4] == [headline.split()[-1][:-1], "the", "hint"]
        assert "±" in page.inner_text("#panel table")


@on_both
def test_a_second_tap_puts_a_card_back_and_a_refused_tap_says_why(table, device):
    with seated(table, device) as page:

        def refusal(selector):
            page.click(selector, force=True)
            return page.inner_text("#notice")

        assert refusal("#knock") == "Draw a card first."
        page.click("#top")
        assert "drawn already" in refusal("#stock") and refusal("#discard") == "Choose a card first."
        page.click("#hand .fresh")
        assert "just taken" in refusal("#discard")
        page.click("#hand .card:not(.fresh)")
        assert "To knock, it must be" in refusal("#knock")
        page.click("#hand [aria-pressed=true]")
        assert not page.locator("#hand [aria-pressed=true]").count() and len(order_of(page)) == 11
        page.click("#limit")
        assert re.search(
            r"The upcard was the .*or less", page.inner_text("#panel")
        ) and "first to 101" in page.inner_text("#panel")
        assert not serious_faults(page)


@on_both
def test_the_hand_can_be_sorted_and_arranged(table, device):
    with seated(table, device) as page:
        page.click("#sort")
        ranks = ["A23456789TJQK".index(card[0]) for card in order_of(page)]
        assert ranks == sorted(ranks)
        first, *rest = order_of(page)
        page.drag_and_drop(f"#hand [data-card='{first}']", f"#hand [data-card='{rest[-1]}']")
        assert order_of(page) == [*rest, first] and not page.locator("#hand [aria-pressed=true]").count()
        page.keyboard.press("ArrowRight"), page.keyboard.press("Shift+ArrowRight"), page.keyboard.press("t")
        assert order_of(page)[:10] == [rest[1], rest[0], *rest[2:], first]


@on_both
@pytest.mark.slow
def test_a_hand_is_reviewed_and_a_mistake_tried_again(table, device):
    with seated(table, device) as page:
        (
            page.click("#top"),
            page.click("#hand .melded:not(.fresh), #hand .card:last-child:not(.fresh)"),
            page.click("#discard"),
        )
        finish_hand(page)
        moves = page.evaluate(SAVES)[0]["moves"]
        page.click("#review")
        expect(page.locator("#findings")).to_contain_text(re.compile(r"Error rate: \d.*Luck"), timeout=120_000)
        page.keyboard.press("ArrowRight"), page.keyboard.press("ArrowRight"), page.keyboard.press("ArrowLeft")
        assert page.inner_text(".moves [aria-current=true]").startswith("2.") and page.is_visible(".line-plot")
        page.click("text=Next mistake")
        better = re.search(r"Better: (\w+)(?: with)?(?: the (\w+)(.))?", page.inner_text(".told"))
        assert page.locator(".told li").count() and not serious_faults(page)
        page.click("text=Try it again")
        if better[1] in ("Discard", "Knock"):
            page.click(f"#hand [data-card='{better[2].replace('10', 'T')}{'SHDC'['♠♥♦♣'.index(better[3])]}']")
        page.click({"Take": "#top", "Draw": "#stock"}.get(better[1], f"#{better[1].lower()}"))
        assert page.inner_text("#notice") == "Yes, that is the better move."
        page.click("#close" if page.is_visible("#panel") else "#back")
        (saved,) = page.evaluate(SAVES)
        assert "Better: " in page.inner_text(".told") and saved["moves"] == moves and saved["errorRate"] > 0


def test_undo_asks_before_it_crosses_a_hand_and_a_record_shows_no_live_deal(table):
    with seated(table, DESKTOP) as page:
        page.keyboard.press("t"), page.keyboard.press("u")
        assert len(order_of(page)) == 10
        finish_hand(page)
        page.keyboard.press("Enter"), page.wait_for_selector(READY), page.click("#sheet")
        with page.expect_download() as download:
            page.click("#download")
        assert [bool(hand.result) for hand in read_records(download.value.path())] == [True]
        page.keyboard.press("Escape"), page.keyboard.press("u")
        assert "the score of the last hand" in page.inner_text("#panel") and sum(page.evaluate(SAVES)[0]["scores"])
        page.keyboard.press("Enter")
        assert page.inner_text("#sheet") != "You 0 · Bot 0"
        page.keyboard.press("u"), page.click("#confirm")
        assert page.inner_text("#sheet") == "You 0 · Bot 0"


def test_a_second_tab_follows_the_match_and_a_new_one_destroys_nothing(table):
    with seated(table, DESKTOP) as page:
        (other := page.context.new_page()).goto(table.as_uri())
        other.wait_for_selector(READY), other.click("#top")
        expect(page.locator("#hand .card")).to_have_count(11)
        cards = order_of(page)
        other.click("#matches"), other.click("#new")
        assert "is kept under Matches" in other.inner_text("#panel")
        other.click("summary"), other.select_option("#rule-opening", "eleven"), other.click("#deal")
        page.reload(), page.wait_for_selector(READY)
        assert order_of(page) == cards and "eleven" in json.dumps(page.evaluate(SAVES))


@pytest.mark.parametrize("saved", ["{", "null", '{"version": 0}', "illegal", "v2", "v3"])
def test_a_saved_match_resumes_and_a_damaged_one_is_kept(table, saved):
    stored = json.loads((DATA / ("v3" if saved == "v3" else "v2") / "saved-match.json").read_text())
    is_sound = saved.startswith("v")
    text = (
        json.dumps(stored) if is_sound else json.dumps(stored | {"moves": ["stock"]}) if saved == "illegal" else saved
    )
    with seated(table, PHONE, saved=text) as page:
        assert page.is_visible("#notice") != is_sound and len(order_of(page)) >= 10
        if is_sound:
            assert page.evaluate(SAVES)[0]["moves"][: len(stored["moves"])] == stored["moves"]
        else:
            assert text in page.evaluate("Object.values(localStorage)") and page.evaluate("localStorage.length") == 2


def test_with_storage_turned_off_it_warns_and_works(table):
    with seated(
        table, PHONE, "Object.defineProperty(window, 'localStorage', { get() { throw new Error('off'); } })"
    ) as page:
        assert "not being saved" in page.inner_text("#notice") and all(take_turn(page) for _ in range(4))
        page.wait_for_selector(READY), page.click("#matches"), page.click("#new")
        assert "not being saved" in page.inner_text("#notice") and "it will be lost" in page.inner_text("#panel")


ENDINGS = """
const found = {};
for (let seed = 0; Object.keys(found).length < 3; seed++) {
  const game = bot.newGame({ rules: "club", seed }), moves = [], doubled = game.multiplier > 1;
  while (!game.results.length) {
    const position = game.position(), isBig = position.hand.length > 10 && !bot.arrange(position.hand).deadwood;
    const move = bot.move(position);
    moves.push(isBig || seed % 2 ? move : move.replace("knock", "discard"));
    game.play(moves.at(-1));
  }
  const name = game.results[0].kind === "draw" ? "drawn" : seed % 2 ? doubled && "doubled" : "big";
  if (name) found[name] = { version: 1, settings: { rules: "club", level: 5, seed }, moves, handsSeen: 0 };
}
return found;"""


def test_a_showdown_names_big_gin_brackets_a_doubled_sum_and_explains_a_draw(table, module):
    told = {
        "big": r"Big gin: .*31 for big gin",
        "doubled": r"\(.+\) × 2 for the spade upcard = \d+",
        "drawn": "is down to 2",
    }
    for name, saved in node(module, ENDINGS).items():
        with seated(table, PHONE, saved=json.dumps(saved)) as page:
            assert (
                re.search(told[name], page.inner_text("#panel"), re.DOTALL)
                and page.locator("#panel .card").count() == 20
            )


@needs("firefox-esr")
@pytest.mark.slow
def test_a_hand_is_played_and_reviewed_in_firefox(table):
    command = ["node", SUPPORT / "js" / "firefox.mjs", shutil.which("firefox-esr"), table.as_uri()]
    seen = json.loads(subprocess.check_output(command, timeout=240))
    assert "deadwood" in seen["hint"] or "meld" in seen["hint"]
    assert "score" in seen["ending"] and "Luck" in seen["findings"] and not seen["errors"]


def test_the_top_level_searches_and_its_match_is_kept_and_recorded_as_such(cli, tmp_path):
    status, _, errors = cli("export", "search:64:champion", "--out", tmp_path / "table.html")
    assert status == 2 and "takes no number of worlds" in errors
    assert cli("export", "search:champion", "--out", tmp_path / "table.html")[0] == 0
    with seated(tmp_path / "table.html", PHONE, "crypto.getRandomValues = (seeds) => seeds.fill(5)") as page:
        assert page.inner_text("#opponent-name").startswith("champion, level 6")
        for _ in range(3):
            take_turn(page)
        page.click("#undo")  # the bot may be in the middle of a thought
        page.reload()
        finish_hand(page)
        page.click("#close"), page.click("#sheet")
        with page.expect_download() as download:
            page.click("#download")
        assert next(iter(read_records(download.value.path()))).players == ("you", "search:champion")
        assert not serious_faults(page)


def test_play_web_writes_the_page_and_opens_it(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(webbrowser, "open", (addresses := []).append)
    assert cli("play", "--web", "level:2.5", "--rules", "club")[0] == 0
    (path,) = tmp_path.glob("records/*.html")
    assert addresses == [path.as_uri()] and path.stat().st_size < 8e6
    with seated(path, DESKTOP) as page:
        assert page.inner_text("#opponent-name") == "champion, level 2.5 · game at 150"
