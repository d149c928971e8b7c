"""Measure the learner against a panel on fixed deals, and decide which checkpoint is the best."""

from dataclasses import dataclass

from gin_agents.arena.play import play_pairs
from gin_agents.arena.statistics import Tally, match_win_rate, points_per_hand
from gin_agents.estimates import Estimate, average_of
from gin_agents.parallel.group import WorkerGroup
from gin_agents.training.config import TrainConfig
from gin_env.game.player import Player

_HANDS_A_MATCH = 8
_BATCH_PAIRS = 1024
_SLOW_SHARE = 20  # a program that is asked move by move plays this many times fewer hands


@dataclass(frozen=True)
class Verdict:
    score: Estimate  # the panel's mean, in the run's objective
    metrics: dict[str, float]


def validate(learner: Player, panel: dict[str, Player], config: TrainConfig, group: WorkerGroup) -> Verdict:
    """The workers share the deals out, and all get the whole result."""
    matches = config.objective == "match"
    rule_sets = config.rule_sets
    scores = []
    metrics = {}
    for member, (name, opponent) in enumerate(panel.items()):
        hands = config.validation.hands / len(panel) / (_SLOW_SHARE if opponent.slow else 1)
        pairs = max(round(hands / (2 * _HANDS_A_MATCH if matches else 2)), 2)
        tally = Tally()
        numbers = range(member * pairs, (member + 1) * pairs)
        numbers = numbers[pairs * group.rank // group.size : pairs * (group.rank + 1) // group.size]
        for start in range(0, len(numbers), _BATCH_PAIRS):
            batch = numbers[start : start + _BATCH_PAIRS]
            tally.add(play_pairs((learner, opponent), rule_sets, 0, batch, matches=matches, deals="validation"))
        shares = group.gather(tally)
        tally = Tally()
        for share in shares:
            tally.add(share)
        points = points_per_hand(tally)
        wins = match_win_rate(tally)
        scores.append(wins or points)
        metrics[f"points_per_hand/{name}"] = points.mean
        if wins:
            metrics[f"match_win_rate/{name}"] = wins.mean
    score = average_of(scores)
    return Verdict(score, metrics | {"validation/score": score.mean, "validation/margin": score.margin})


@dataclass
class Best:
    """The best checkpoint is the newest that is not clearly worse than an earlier one.

    Taking the highest score would let a lucky early checkpoint beat a better late one.
    """

    steps: int | None = None
    score: float | None = None
    floor: float | None = None  # the highest lower bound so far
    margin: float | None = None  # of the score's interval

    def consider(self, steps: int, score: Estimate) -> None:
        if self.floor is None or score.high >= self.floor:
            self.steps = steps
            self.score = score.mean
            self.margin = score.margin
        self.floor = score.low if self.floor is None else max(self.floor, score.low)
