"""`okgin advise` and `okgin review`."""

import dataclasses
import json
import math
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gin_agents.arena.tables import TextTable
from gin_agents.cli.options import AdviserOption, JsonOption
from gin_agents.cli.output import print_table, say
from gin_agents.players.loading import load_player
from gin_agents.search import advice as coach
from gin_env import Position, Spread, arrange, read_records
from gin_env.io.text import MAX_LINE, from_pipe, parse_json, read_text

HUMAN = "you"


def spread_text(spread: Spread) -> str:
    return " ".join([*(f"[{' '.join(meld)}]" for meld in spread.melds), *spread.unmelded])


def describe(position: Position) -> str:
    top = f", {position.top_discard} on offer" * (position.phase in ("offer", "draw"))
    took = f", opponent took {' '.join(position.opponent_cards)}" * bool(position.opponent_cards)
    return f"limit {position.knock_limit}, stock {position.stock_left}{top}{took}"


def advice_table(advice: coach.Advice, title: str, most: int | None = None) -> TextTable:
    rows = [
        [option.move, spread_text(option.hand), str(option.hand.deadwood), f"{option.preference:.1%}"]
        for option in advice.options[:most]
    ]
    return TextTable(title, ["move", "hand after it", "deadwood", "preference"], rows)


def advise(
    position: Annotated[Path, Argument(help="A position as JSON; - for standard input.")],
    player: AdviserOption = "champion",
    as_json: JsonOption = False,
) -> None:
    """Rank the legal moves of a position."""
    piped = str(position) == "-"
    text = from_pipe(sys.stdin.buffer.read(MAX_LINE)) if piped else read_text(position, "a position", MAX_LINE)
    try:
        checked = Position.from_dict(parse_json(text))
    except ValueError as error:
        raise ValueError(f"{'the position' if piped else position}: {error}") from None
    with load_player(player, seed=0) as adviser:
        advice = coach.advise(adviser, checked)
    if as_json:
        print(json.dumps({"schema": 1, **dataclasses.asdict(advice)}))
        return
    print_table(advice_table(advice, f"{spread_text(arrange(checked.hand))}\n{describe(checked)}\n"), left_columns=2)
    worth = "" if advice.value is None else f", and puts the hand at {advice.value:+.1f} points"
    say(f"{adviser.name} plays {advice.move}{worth}.")


def review(
    record: Annotated[Path, Argument(help="A record from `okgin play` or `okgin evaluate --record`.")],
    player: AdviserOption = "champion",
    seat: Annotated[int | None, Option(min=0, max=1, help="By default yours if you played, else both.")] = None,
    top: Annotated[int, Option(min=1, help="How many decisions to list.")] = 10,
    as_json: JsonOption = False,
) -> None:
    """List the decisions in a record that a bot disagrees with most."""
    hands = list(read_records(record))
    if not hands:
        raise ValueError(f"{record} holds no hands")
    if seat is None and HUMAN in hands[0].players:
        seat = hands[0].players.index(HUMAN)
    with load_player(player, seed=0) as adviser:
        decisions, found = coach.review(adviser, hands, seat)
    if as_json:
        listed = [
            vars(each) | {"position": each.position.to_dict(), "gap": each.gap if math.isfinite(each.gap) else None}
            for each in found[:top]
        ]
        print(json.dumps({"schema": 1, "decisions": decisions, "disagreements": len(found), "strongest": listed}))
        return
    say(f"{adviser.name} disagrees with {len(found):,} of {decisions:,} decisions in {len(hands):,} hand(s).")
    for each in found[:top]:
        times = math.exp(min(each.gap, 20))
        strength = f" ({'over 1,000' if times > 1000 else f'{times:,.1f}'} to 1)" * math.isfinite(each.gap)
        say(f"\nHand {each.hand}, move {each.move_number}: {describe(each.position)}")
        say(f"  {spread_text(arrange(each.position.hand))}")
        say(f"  {each.player} played {each.played}; {adviser.name} prefers {each.suggested}{strength}")
