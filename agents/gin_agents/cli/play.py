"""This is the command `okgin play`."""

import hashlib
import os
import signal
import sys
import time
import webbrowser
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from gin_agents.cli.options import RULES_HELP, PluginOption, SettleOption, parse_rules
from gin_agents.cli.terminal_match import HUMAN, YOU, SavedMatch, TerminalMatch
from gin_agents.loading.loader import load_player
from gin_agents.players.names import WRAPPERS, parse_name
from gin_agents.reporting.terminal import say
from gin_env import Game, read_records, settle
from gin_env.io.arguments import whole_number
from gin_env.io.errors import InputError
from gin_env.io.files import check_writable
from gin_env.io.shell import for_pasting


def play(
    player: Annotated[str | None, Argument(help="Your opponent, such as level:2; by default the champion.")] = None,
    rules: Annotated[str | None, Option(help=RULES_HELP)] = None,
    seed: Annotated[int | None, Option(help="Picks the deals.")] = None,
    record: Annotated[Path | None, Option(help="Where to save the match; by default under records/.")] = None,
    hints: Annotated[str, Option(help="The player who gives hints.")] = "champion",
    resume: Annotated[Path | None, Option(help="Go on with the match saved in this record.")] = None,
    web: Annotated[bool, Option("--web", help="Play a trained bot at a table in the browser.")] = False,
    settled: SettleOption = False,
    plugin: PluginOption = None,
) -> None:
    """Play a match against any player."""
    if web:
        if record or resume:
            raise InputError("the page saves and resumes its own match, so --web takes no --record or --resume")
        if hints != "champion":
            raise InputError("the page's hints come from its own bot, so --web takes no --hints")
        _open_page(player or "champion", parse_rules(rules or "oklahoma"), seed, settled)
        return
    if resume:
        if rules or record:
            raise InputError("a resumed match keeps its rules and its file, so it takes no --rules or --record")
        game, opponent_name = _saved_match(resume, seed, player)
        file = SavedMatch(resume)
    else:
        game = Game(parse_rules(rules or "oklahoma"), seed)
        opponent_name = player or "champion"
        path = record or Path("records") / f"match-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.jsonl"
        if path.is_file():
            raise InputError(f"{path} already exists: choose another --record, or go on with --resume")
        file = SavedMatch(path)
    check_writable(file.path)
    if hasattr(sys.stdin, "reconfigure"):
        sys.stdin.reconfigure(errors="replace")
    with load_player(opponent_name, seed=seed) as opponent, load_player(hints, seed=seed) as adviser:
        opponent.check_rules(game.rules)
        if adviser.remembers:
            raise InputError(f"{adviser.name} follows whole games, so it cannot give hints")
        match = TerminalMatch(game, opponent, adviser, file)
        if resume:
            file.holds(match.records())
        try:
            match.run()
        except (KeyboardInterrupt, EOFError):
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            say()
        match.save()
    _say_outcome(match.game, for_pasting(file.path), settled)


def _say_outcome(game: Game, path: str, settled: bool) -> None:
    outcome = (
        {None: "Nobody wins", YOU: "You win", 1 - YOU: "Your opponent wins"}[game.winner] if game.over else "Stopped"
    )
    say(f"{outcome}: you {game.scores[YOU]}, opponent {game.scores[1 - YOU]}.")
    if settled and game.over:
        say("With box, game and shutout bonuses: you {}, opponent {}.".format(*settle(game.results)))
    if not game.over:
        say("To go on later, give its file to okgin play --resume.")
    say("The match is saved. Go through it with:", f"  okgin review {path}")


def _saved_match(path: Path, seed: int | None, player: str | None) -> tuple[Game, str]:
    hands = list(read_records(path))
    if not hands or any(hand.players[YOU] != HUMAN for hand in hands):
        raise InputError(f"{path} is not a match from okgin play or the browser table")
    game = Game.from_records(hands, seed)
    stored = hands[-1].players[1 - YOU]
    if game.over:
        raise InputError(f"the match in {path} is over")
    # A record is data: the name in it must not start a program or unpickle a model.
    if not player and not _runs_no_code(stored):
        raise InputError(f"name your opponent again, as in: okgin play {for_pasting(stored, '--resume', path)}")
    return game, player or stored


def _runs_no_code(player: str) -> bool:
    name = parse_name(player)
    return (
        _runs_no_code(name.parts[1])
        if name.kind in WRAPPERS
        else name.kind in ("baseline", "expert", "crowd", "stranger", "shipped", "bot", "checkpoint")
    )


def _open_page(player: str, rules: Any, seed: int | None, settled: bool) -> None:
    """Some browsers keep a storage for each file, so one page serves every bot and level."""
    from gin_agents.exporting.web import write_page

    settings = {"rules": rules, "settle": settled}
    if seed is not None:
        settings["seed"] = whole_number("seed", seed, 0, (1 << 32) - 1)
    # Release 0.3 had a page for each set of options. In those browsers, its matches can be reached only from there.
    label = hashlib.sha256(repr((parse_name(player).text, settings)).encode()).hexdigest()[:8]
    older = Path("records", f"table-{label}.html")
    path = (older if older.exists() else Path("records", "okgin-table.html")).absolute()
    write_page(player, path, settings)
    opened = webbrowser.open(path.as_uri())
    say(f"{'Opened' if opened else 'Open this in a browser:'} {path.as_uri()}")
