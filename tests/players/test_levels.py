import pytest
from helpers import positions

import gin_agents
from gin_env import arrange


@pytest.mark.slow
def test_each_level_beats_the_one_below_and_none_breaks_a_meld_at_random():
    for level in range(1, 5):
        (pairing,) = gin_agents.evaluate([f"level:{level + 1}", f"level:{level}"], hands=1500, seed=5).pairings
        assert pairing.points_per_hand.low > 0
    sample = [each for each in positions(1500) if each.phase == "discard"]
    usual, weakest = (gin_agents.load_player(name).moves(sample) for name in ("champion", "level:1"))
    lapses = [(each, move) for each, move, other in zip(sample, weakest, usual, strict=True) if move != other]
    assert len(lapses) > 100 and all(move[-2:] in arrange(each.hand).unmelded for each, move in lapses)
    assert gin_agents.load_player("level:5").moves(sample) == usual


@pytest.mark.slow
def test_level_0_loses_to_greedy_and_beats_random_and_fractions_lie_between():
    def wins(player, opponent):
        return gin_agents.evaluate([player, opponent], matches=300).pairings[0].match_win_rate

    rates = [wins(f"level:{level}", "greedy").mean for level in (0, 0.5, 1, 1.5, 2.5)]
    assert rates[0] < 0.05 and rates == sorted(set(rates)) and wins("level:0", "random").low > 0.8
