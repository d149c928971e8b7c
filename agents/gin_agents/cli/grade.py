"""This is the command `okgin grade`."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gin_agents.analysis.grade import KINDS, STAGES, Grade, gap_between, grade_keeping
from gin_agents.analysis.priced_set import SET_VERSION, Author, Moves, unused_path, write_answers
from gin_agents.cli.options import JsonOption, MoveSecondsOption, PluginOption, WorkersOption
from gin_agents.cli.output import print_table, progress_reporter, say, say_wrapped, tell
from gin_agents.estimates import ALPHA, show, side_of
from gin_agents.loading.loader import MOVE_SECONDS
from gin_agents.players.names import parse_name
from gin_agents.reporting.outputs import check_output
from gin_agents.reporting.pages import TextTable
from gin_env import arrange
from gin_env.io.errors import Failure
from gin_env.io.shell import for_pasting
from gin_env.render.words import position_line, spread_text


def grade(
    players: Annotated[list[str], Argument(help="Any players. The others are compared with the first.")],
    positions: Annotated[int | None, Option(help="Ask about only the first so many; by default all 2,000.")] = None,
    answers: Annotated[Path | None, Option(help="Keep the answers in this file, and reuse those in it.")] = None,
    move_seconds: MoveSecondsOption = MOVE_SECONDS,
    workers: WorkersOption = 1,
    as_json: JsonOption = False,
    plugin: PluginOption = None,
) -> None:
    """Give each player's error rate: the points that it loses a decision, on a fixed set of priced positions."""
    names = [parse_name(player) for player in players]
    grades = list[Grade]()
    kept = dict[Author, Moves]()
    if answers:
        check_output(answers, [file for name in names for file in name.files()], adds_to="a grade's answers")
    stopped_by: BaseException | None = None
    try:
        for name in names:
            with progress_reporter(f"grading {name.text}", workers) as on_progress:
                options = (positions, answers, workers, move_seconds, on_progress)
                grades.append(grade_keeping(kept, name.text, *options))
    except (KeyboardInterrupt, Failure) as error:
        stopped_by = error
        grades += filter(None, [getattr(error, "grade", None)])
    if stopped_by and any(kept.values()):
        if not answers:
            answers = Path(unused_path())
            write_answers(answers, kept)
        tell(f"Interrupted. To go on, run it again with: --answers {for_pasting(answers)}")
    if as_json:
        document = {"schema": 1, "set": SET_VERSION, "players": [each.to_dict() for each in grades]}
        differences = [
            {"name": each.name, "against": grades[0].name} | vars(each.minus(grades[0])) for each in grades[1:]
        ]
        print(json.dumps(document | {"differences": differences} | ({"interrupted": True} if stopped_by else {})))
    elif grades:
        _print_grades(grades)
    if isinstance(stopped_by, Failure):
        raise stopped_by
    if stopped_by:
        raise typer.Exit(130)


def _print_grades(grades: list[Grade]) -> None:
    for each in grades:
        _print_costliest(each, 3 if len(grades) == 1 else 1)
    rates = [each.by_kind | each.by_stage for each in grades]
    rows = [[part, *(show(each[part], "z.2f") for each in rates)] for part in (*KINDS, *STAGES)]
    print_table(TextTable("By kind of decision, and by stage of the hand", ["", *(each.name for each in grades)], rows))
    rows = [
        [each.name, f"{each.positions:,}", str(len(each.failures)), show(each.error_rate, "z.2f")] for each in grades
    ]
    title = "Points lost a decision, with 95% intervals"
    print_table(TextTable(title, ["player", "positions", "failed", "error rate"], rows))
    for each in grades[1:]:
        gap = each.minus(grades[0])
        strict = gap_between(each, grades[0], ALPHA / (len(grades) - 1))
        verdict = {1: "is worse than", -1: "is better than", 0: "cannot be told from"}[side_of(strict)]
        say_wrapped(f"{each.name} {verdict} {grades[0].name}: the gap in error rate is {show(gap, '+.2f')}.")
    for each in grades:
        if each.replies:
            say_wrapped(f"Replies of {each.name}: " + ", ".join(f"{n:,} {kind}" for kind, n in each.replies.items()))
        if each.unanswered:
            say_wrapped(f"The service of {each.name} never answered {each.unanswered:,} more, which are left out.")
        if each.failures:
            say_wrapped(f"A failed answer costs what the worst move does. The first of {each.name}: {each.failures[0]}")


def _print_costliest(graded: Grade, count: int) -> None:
    for slip in graded.costliest[:count]:
        say(f"A costly decision, at position {slip.number}, under {slip.position.rules.to_json()} rules:")
        say(f"  {position_line(slip.position)}", f"  {spread_text(arrange(slip.position.hand))}")
        say(f"  {graded.name} played {slip.played}; {slip.better} is better by {slip.cost:.1f} points.", "")
