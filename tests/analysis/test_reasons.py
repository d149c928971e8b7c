"""Each reason's numbers, against the public engine and the reference."""

import re
from collections import Counter

import numpy as np
import pytest
import reference
from helpers import POSITION, positions

import gin_agents
from gin_agents.analysis.advice import reasons_for
from gin_agents.analysis.reasons import SENTENCES
from gin_env import CARDS, MOVES, arrange, deadwood, get_encoding, score_knock
from gin_env.positions.position import to_views

PATTERNS = [
    re.sub(r"\\{(\w+)\\}", lambda name: rf"(?P<{name[1]}>-?\w+)", re.escape(sentence)) for sentence in SENTENCES
]


def read(reason):
    (sentence, found), *_ = (
        (s, found) for s, p in zip(SENTENCES, PATTERNS, strict=True) if (found := re.fullmatch(p, reason))
    )
    return sentence, {key: value if key == "card" else int(value) for key, value in found.groupdict().items()}


def after_drawing(ten, card):
    return min(deadwood({*ten, card} - {gone}) for gone in {*ten, card})


def outs(ten, unseen):
    melding = [card for card in unseen if card not in arrange([*ten, card]).unmelded]
    return sum(after_drawing(ten, card) < deadwood(ten) for card in melding)


def knock_figures(position, kept):
    """(mean points, undercuts in percent) on worlds of its own, so they agree only roughly."""
    hands = [
        [CARDS[card] for card in np.flatnonzero(held)]
        for held in gin_agents.sample_worlds(position, 300, 9).hands[:, 1]
    ]
    results = [score_knock(kept, hand, position.rules, upcard=position.upcard) for hand in hands]
    undercut = np.array([each.kind == "undercut" for each in results])
    points = np.where(undercut, -1, 1) * [each.points for each in results]
    return pytest.approx(points.mean(), abs=1 + points.std() / 2.5), pytest.approx(100 * undercut.mean(), abs=18)


def wanted(position, card):
    encoding = get_encoding("foresight")
    parts = encoding.split(encoding.encode([position])[0])
    slot = [CARDS[round(each * 51)] for each in parts["cards"]].index(card)
    chance = parts["candidates"][slot, encoding.blocks["candidates"].features.index("wanted")]
    return pytest.approx(100 * chance, abs=1)


def obvious_rival(position, move):
    """The knock that is declined, or else None: the other rivals are named in the reasons."""
    knocks = [each for each in position.legal_moves() if each.startswith("knock")]
    return min(knocks, key=lambda each: deadwood(set(position.hand) - {each[-2:]}), default=None)


def true_figures(position, move, rival, sentence, card):
    """What `a` and `b` must be."""
    hand, rules, top = set(position.hand), position.rules, position.top_discard
    unseen = set(CARDS) - hand - {*position.discard_pile, *position.opponent_cards}
    if position.phase != "discard":
        with_top = min(({*hand, top} - {gone} for gone in position.hand), key=deadwood)
        if "within the knock limit" in sentence:
            assert deadwood(with_top) <= position.knock_limit
            return position.knock_limit, None
        if "makes no meld" in sentence:
            assert not any(
                top in meld for melds, _ in reference.arrangements(frozenset({*hand, top})) for meld in melds
            )
        if "deadwood" in sentence:
            assert (deadwood(with_top) < deadwood(hand)) == ("from {a} to {b}" in sentence) == (move == "take")
        if sentence.startswith("With it"):
            return outs(with_top, unseen), outs(hand, unseen)
        return (outs(hand, unseen), len(unseen)) if "not seen" in sentence else (deadwood(hand), deadwood(with_top))
    kept = hand - {move[-2:]}
    knock = move if move.startswith("knock") else rival or obvious_rival(position, move) or move
    knocked = hand - {knock[-2:]}
    gin, big_gin, undercut = (
        position.multiplier * (each or 0) for each in (rules.gin_bonus, rules.big_gin_bonus, rules.undercut_bonus)
    )
    if "This is gin" in sentence:
        assert ("twice" in sentence) == (position.multiplier == 2)
    figures = {
        "It leaves deadwood": lambda: (deadwood(kept), deadwood(hand - {card})),
        "It leaves": lambda: (outs(kept, unseen), outs(hand - {card}, unseen)),
        "wants it": lambda: (wanted(position, move[-2:]), wanted(position, card)),
        "would be undercut": lambda: (deadwood(knocked), knock_figures(position, knocked)[1]),
        "on average": lambda: (deadwood(knocked), knock_figures(position, knocked)[0]),
        "The risk": lambda: (knock_figures(position, knocked)[1], None),
        "give you gin": lambda: (sum(after_drawing(kept, each) == 0 for each in unseen), gin),
        "may undercut": lambda: (deadwood(kept), undercut),
        "big gin has": lambda: (big_gin, gin),
        "This is gin": lambda: (big_gin if big_gin and deadwood(hand) == 0 else gin, None),
        "You need": lambda: (rules.winning_score - position.score[0], None),
        "The opponent needs": lambda: (rules.winning_score - position.score[1], None),
    }
    return next(figure() for words, figure in figures.items() if words in sentence)


def favours_the_move(sentence, said):
    a, b = said.get("a"), said.get("b")
    tests = {
        "It leaves deadwood": lambda: a < b,
        "It leaves": lambda: a > b,
        "wants it": lambda: a < b,
        "With it": lambda: a > b,
        "from {a} to {b}": lambda: b < a,
        "would be undercut": lambda: b >= 15,
        "would score only": lambda: b < 20,
        "Knocking with": lambda: b > 0,
        "The risk": lambda: a < 15,
        "big gin has": lambda: a > b,
    }
    return next((test() for words, test in tests.items() if words in sentence), a is None or a >= 0)


@pytest.mark.slow
def test_every_reason_is_true_of_its_position_and_favours_the_move_or_says_that_it_is_close(champion):
    sample = [each for rules in ("oklahoma", "club", "standard") for each in positions(350, rules, player="champion")]
    seen = Counter()
    for at, (position, own) in enumerate(zip(sample, champion.moves(sample), strict=True)):
        legal = position.legal_moves()
        move = own if at % 4 else legal[-1]
        rival = legal[at % len(legal)] if at % 3 == 0 and legal[at % len(legal)] != move else None
        reasons = reasons_for(to_views([position]), MOVES.index(move), MOVES.index(rival) if rival else -1)
        assert 1 <= len(reasons) <= 3
        for sentence, said in map(read, reasons):
            seen[sentence] += 1
            assert not rival or position.phase != "discard" or said.get("card") in (None, rival[-2:])
            if "close judgement" in sentence:
                assert len(reasons) == 1
            elif position.phase != "forced draw":
                true = dict(zip("ab", true_figures(position, move, rival, sentence, said.get("card")), strict=True))
                assert all(said[key] == true[key] for key in said.keys() & true), (position, move, sentence, said, true)
                assert favours_the_move(sentence, said), (position, move, sentence, said)
    assert len(seen) >= len(SENTENCES) - 4


def test_a_discard_that_is_not_the_obvious_one_is_not_argued_against():
    hand = "KS KH KD JD 8D 7S 5H 5C 3H 2S 2C"
    views = to_views([{"rules": "standard", "hand": hand, "discard_pile": ["9H", "QC"]}])
    for reason in reasons_for(views, MOVES.index("discard 7S")):
        assert "JD" in reason and "deadwood" not in reason and favours_the_move(*read(reason))
    against_a_king = reasons_for(views, MOVES.index("discard 7S"), MOVES.index("discard KS"))
    assert against_a_king[0] == "It leaves deadwood 35, and discarding KS would leave 62."


def test_playouts_overrule_the_bot_only_when_they_clearly_beat_it(champion):
    class Careless(type(champion)):
        def run(self, observations, masks):
            scores, values = super().run(observations, masks)
            scores[:, MOVES.index("discard 5H")] += 1000 * (len(masks) == 1) * masks[:, MOVES.index("discard 5H")]
            return scores, values

    careless = gin_agents.load_player("champion")
    careless.__class__ = Careless
    sound, overruled = (gin_agents.advise(player, POSITION, 128) for player in (champion, careless))
    assert sound.recommended == sound.move and overruled.move == "discard 5H"
    assert overruled.recommended == overruled.options[0].move != "discard 5H"
    assert overruled.reasons == reasons_for(to_views([POSITION]), MOVES.index(overruled.recommended))
