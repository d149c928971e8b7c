"""The arena's report and the review's, in a browser."""

import json

import pytest
from bots import Plain
from browsing import DESKTOP, PHONE, SIDEWAYS, fits_the_width, opened, serious_faults
from helpers import HOUSE_RULES, needs
from playwright.sync_api import expect

import gin_agents
import gin_env

pytestmark = needs("chromium", "npm")
CARELESS = type("</script><b>me</b>", (Plain,), {})


def printed(card):
    return card[0].replace("T", "10") + "♠♥♦♣"["SHDC".index(card[1])]


def cards_in(page, selector):
    return sorted(page.eval_on_selector_all(f"{selector} .card", "(cards) => cards.map((card) => card.dataset.card)"))


@pytest.mark.parametrize(
    ("device", "rules"), [(PHONE, "club"), (DESKTOP, HOUSE_RULES["eleven"])], ids=["phone", "desktop"]
)
def test_the_arenas_report_says_who_is_best_and_steps_through_hands(device, rules, tmp_path):
    results = gin_agents.evaluate([CARELESS(), "greedy", "greedy", "expert"], hands=600, rules=rules)
    gin_agents.write_report(results, tmp_path / "report.html")
    with opened((tmp_path / "report.html").as_uri(), device) as page:
        text = page.inner_text("main")
        assert "expert has the best result" in text and text.count("▲") == text.count("▼") == 1 + 5
        assert CARELESS.__name__ in text and gin_env.__version__ in text
        assert "hands=600, seed=0" in page.inner_text(".command") and page.inner_text("td") == "1. expert"
        page.select_option(".viewer select", index=20)  # the last pairing's first
        page.focus(".viewer select")
        hand = results.pairings[-1].sample_hands[0]
        for _ in range(3):
            page.keyboard.press("ArrowRight")
        game = hand.start()
        for move in hand.moves[:4]:
            game.play(move)
        assert cards_in(page, ".felt .row:last-of-type") == sorted(game.table.positions(0)[0].hand)
        assert page.inner_text(".moves [aria-current=true]").startswith("4.")
        shown = page.locator(".felt .played")
        assert hand.moves[3] == "pass" or printed(shown.get_attribute("data-card")) in page.inner_text(".told")
        page.click("[aria-label='To the end']")
        assert str(hand.result.points) in page.inner_text(".told") and fits_the_width(page) and not serious_faults(page)
        page.reload()
        assert (
            page.input_value(".viewer select").startswith("21.")
            and page.inner_text(".moves [aria-current=true]") == "End"
        )


@pytest.mark.parametrize("device", [PHONE, SIDEWAYS, DESKTOP], ids=["phone", "sideways", "desktop"])
def test_a_report_with_long_names_fits_and_its_table_never_jumps(device, tmp_path):
    names = {f"{letter * 90}/run": player for letter, player in zip("abc", ["expert", "greedy", "random"], strict=True)}
    results = gin_agents.evaluate(names, matches=4, rules={"winning_score": 1})
    gin_agents.write_report(results, tmp_path / "report.html")
    with opened((tmp_path / "report.html").as_uri(), device) as page:
        assert page.eval_on_selector_all(
            ".scroll", "(all) => all.every((each) => each.scrollWidth <= each.clientWidth)"
        )
        assert "A match begins" in page.inner_text(".told") and "the card moved" in page.inner_text(".marks")
        heights = set()
        for _ in results.pairings[0].sample_hands[0].moves:
            page.keyboard.press("ArrowRight")
            heights.add(page.eval_on_selector(".felt", "(felt) => felt.offsetHeight"))
        assert len(heights) == 1 and "won the match" in page.inner_text(".told") and fits_the_width(page)
        page.click(".moves button:nth-last-child(2)")
        expect(page.locator(".felt .played")).to_be_in_viewport()


@pytest.mark.slow
def test_the_reviews_report_shows_every_mistake_with_its_reasons(cli, tmp_path):
    gin_agents.evaluate([CARELESS(), "expert"], hands=4, rules="standard", record=tmp_path / "hands.jsonl")
    options = ["--seat", CARELESS.__name__, "--worlds", 16, "--top", 1, "--json", "--report", tmp_path / "review.html"]
    found = json.loads(cli("review", tmp_path / "hands.jsonl", *options)[1])
    with opened((tmp_path / "review.html").as_uri(), PHONE) as page:
        costs = [float(each[1:]) for each in page.locator(".worst b").all_inner_texts()]
        worst = found["strongest"][0]
        assert costs == sorted(costs, reverse=True) and costs[0] == round(worst["cost"]["mean"], 1)
        page.click(".worst button")
        assert page.inner_text(".moves [aria-current=true]").startswith(f"{worst['move_number']}.")
        told = set()
        for _ in range(found["disagreements"] + 1):
            page.click("text=Next mistake")
            told.add((page.input_value(".viewer select"), page.inner_text(".moves [aria-current=true]")))
            assert "Better: " in page.inner_text(".told") and page.locator(".told li").count()
        assert len(told) == found["disagreements"] == page.locator(".line-plot circle").count() > 1
        assert CARELESS.__name__ in page.inner_text(".told") and fits_the_width(page) and not serious_faults(page)


def test_a_notebooks_viewer_works_in_its_frame(tmp_path):
    hand = gin_agents.evaluate([CARELESS(), "greedy"], hands=2).pairings[0].sample_hands[0]
    (tmp_path / "output.html").write_text(f'<link rel="icon" href="data:,">{hand._repr_html_()}', "utf-8-sig")
    with opened((tmp_path / "output.html").as_uri()) as page:
        frame = page.frame_locator("iframe")
        frame.locator("[aria-label='To the end']").click()
        expect(frame.locator(".told")).to_contain_text(f"scored {hand.result.points}")
        expect(frame.locator(".felt .card")).to_have_count(22)
