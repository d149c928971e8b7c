"""Put error rates beside the arena's results, as a table and a plot: python -m benchmarks.grades docs/grades.png"""

import io
import sys
import time

from matplotlib.figure import Figure
from scipy.stats import spearmanr

import gin_agents
from gin_agents.estimates import show
from gin_env.io.files import write_atomically

PLAYERS = (
    *("random", "level:0", "level:0.5", "level:1", "level:2", "level:3", "level:4"),
    *("greedy", "gin-hunter", "expert", "champion-1", "champion"),
)
PRESETS = ("oklahoma", "club", "standard")
HANDS = 1000


def main(plot: str) -> None:
    """The arena's figure is the rating from a round robin, averaged over the three presets."""
    tournaments = [gin_agents.evaluate(PLAYERS, hands=HANDS, rules=rules, seed=1).ratings() for rules in PRESETS]
    figure = Figure((7, 4.5), layout="constrained")
    axes = figure.subplots()
    rates = []
    ratings = []
    for name, *own in zip(PLAYERS, *tournaments, strict=True):
        began = time.perf_counter()
        rate = gin_agents.grade(name).error_rate
        parts = [each for each in own if each]
        rating = gin_agents.Estimate.around(
            sum(each.mean for each in parts) / 3, sum(each.margin**2 for each in parts) ** 0.5 / 3
        )
        print(f"| `{name}` | {show(rate, '.2f')} | {show(rating, '+.1f')} | {time.perf_counter() - began:.1f} s")
        axes.errorbar(rate.mean, rating.mean, rating.margin, rate.margin, "o", color="#155e3d", markersize=4)
        is_left = name.startswith("level") or name in ("champion", "random")
        offset, side = ((-8, -8), "right") if is_left else ((14, 0 if name == "greedy" else 7), "left")
        axes.annotate(name, (rate.mean, rating.mean), offset, textcoords="offset points", ha=side, va="center", size=8)
        rates.append(rate.mean)
        ratings.append(rating.mean)
    print(f"Rank correlation: {-spearmanr(rates, ratings).statistic:.3f}")
    axes.set(xscale="log", xlabel="Error rate, in points lost a decision", ylabel="Arena rating, in points a hand")
    axes.xaxis.set_major_formatter("{x:g}")
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110)
    write_atomically(plot, picture.getvalue())


if __name__ == "__main__":
    main(sys.argv[1])
