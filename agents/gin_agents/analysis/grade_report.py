"""Present grades for people to read."""

from collections.abc import Iterator

from gin_agents.analysis.grade import KINDS, STAGES, Grade, gap_between
from gin_agents.estimates import ALPHA, show, side_of
from gin_agents.reporting.blocks import Block, Prose, TextTable
from gin_env import arrange
from gin_env.render.words import position_line, spread_text


def describe_grades(grades: list[Grade]) -> list[Block]:
    """The others are compared with the first."""
    slips = [line for each in grades for line in _costliest(each, 3 if len(grades) == 1 else 1)]
    remarks = [*_comparisons(grades), *(line for each in grades for line in _failings(each))]
    return [*slips, _parts_table(grades), _totals_table(grades), *map(Prose, remarks)]


def _costliest(graded: Grade, count: int) -> Iterator[str]:
    for slip in graded.costliest[:count]:
        yield f"A costly decision, at position {slip.number}, under {slip.position.rules.to_json()} rules:"
        yield f"  {position_line(slip.position)}"
        yield f"  {spread_text(arrange(slip.position.hand))}"
        yield f"  {graded.name} played {slip.played}; {slip.better} is better by {slip.cost:.1f} points."
        yield ""


def _parts_table(grades: list[Grade]) -> TextTable:
    rates = [each.by_kind | each.by_stage for each in grades]
    rows = [[part, *(show(each[part], "z.2f") for each in rates)] for part in (*KINDS, *STAGES)]
    return TextTable("By kind of decision, and by stage of the hand", ["", *(each.name for each in grades)], rows)


def _totals_table(grades: list[Grade]) -> TextTable:
    rows = [
        [each.name, f"{each.positions:,}", str(len(each.failures)), show(each.error_rate, "z.2f")] for each in grades
    ]
    return TextTable(
        "Points lost a decision, with 95% intervals", ["player", "positions", "failed", "error rate"], rows
    )


def _comparisons(grades: list[Grade]) -> Iterator[str]:
    first, *others = grades
    for each in others:
        strict = gap_between(each, first, ALPHA / len(others))
        verdict = {1: "is worse than", -1: "is better than", 0: "cannot be told from"}[side_of(strict)]
        yield f"{each.name} {verdict} {first.name}: the gap in error rate is {show(each.minus(first), '+.2f')}."


def _failings(graded: Grade) -> Iterator[str]:
    name = graded.name
    if graded.replies:
        yield f"Replies of {name}: " + ", ".join(f"{count:,} {kind}" for kind, count in graded.replies.items())
    if graded.unanswered:
        yield f"The service of {name} never answered {graded.unanswered:,} more, which are left out."
    if graded.failures:
        yield f"A failed answer costs what the worst move does. The first of {name}: {graded.failures[0]}"
