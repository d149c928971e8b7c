"""This is the command `okgin grade`."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gin_agents.analysis.grade import Grade, grade_keeping
from gin_agents.analysis.grade_report import describe_grades
from gin_agents.analysis.priced_set import SET_VERSION, Author, Moves, unused_path, write_answers
from gin_agents.cli.options import JsonOption, MoveSecondsOption, PluginOption, WorkersOption
from gin_agents.loading.loader import MOVE_SECONDS
from gin_agents.players.names import parse_name
from gin_agents.reporting.outputs import check_output
from gin_agents.reporting.progress import progress_reporter
from gin_agents.reporting.terminal import say, tell
from gin_env.io.errors import Failure
from gin_env.io.shell import for_pasting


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
        say(*describe_grades(grades))
    if isinstance(stopped_by, Failure):
        raise stopped_by
    if stopped_by:
        raise typer.Exit(130)
