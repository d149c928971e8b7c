"""`okgin play`: a match in the terminal."""

import dataclasses
import os
import shlex
import signal
import sys
import textwrap
import time
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gin_agents.cli.coaching import HUMAN, advice_table
from gin_agents.cli.options import RulesOption, parse_rules
from gin_agents.cli.output import print_table, say
from gin_agents.players.base import Player, PlayerError
from gin_agents.players.loading import load_player
from gin_agents.search import advice as coach
from gin_env import Game, write_records
from gin_env.game.position import to_views
from gin_env.io.files import check_writable
from gin_env.render.scene import groups_of, seat_scene, spread_caption
from gin_env.render.text import draw_cards, draw_text

_SHORT = {"s": "stock", "draw": "stock", "t": "take", "p": "pass", "d": "discard", "k": "knock", "gin": "knock"}
_PROMPTS = {
    "offer": "(t)ake, (p)ass",
    "forced draw": "(s)tock",
    "draw": "(s)tock, (t)ake",
    "discard": "CARD to discard",
}
_HELP = """Type a move: s (stock), t (take), p (pass), a card such as 10h or KD to discard
it, or k and a card to knock with that discard. Also: h (hint), pile, q (quit)."""
_YOU = 0


def play(
    player: Annotated[str, Argument(help="Your opponent.")] = "champion",
    rules: RulesOption = "oklahoma",
    seed: Annotated[int | None, Option(help="Picks the deals.")] = None,
    record: Annotated[Path | None, Option(help="Where to save the match; by default under records/.")] = None,
    hints: Annotated[str, Option(help="The player who gives hints.")] = "champion",
) -> None:
    """Play a match against any player."""
    game = Game(parse_rules(rules), seed)
    path = record or Path("records") / f"match-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.jsonl"
    check_writable(path)
    if path.exists():
        raise ValueError(f"{path} already exists: choose another --record")
    if hasattr(sys.stdin, "reconfigure"):
        sys.stdin.reconfigure(errors="replace")
    with load_player(player, seed=seed) as opponent, load_player(hints, seed=seed) as adviser:
        match = _Match(game, opponent, adviser, path)
        try:
            match.run()
        except (KeyboardInterrupt, EOFError):
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            say()
        match.save()
    outcome = (
        {None: "Nobody wins", _YOU: "You win", 1 - _YOU: "Your opponent wins"}[game.winner] if game.over else "Stopped"
    )
    say(f"{outcome}: you {game.scores[_YOU]}, opponent {game.scores[1 - _YOU]}.")
    say(f"The match is saved. Go through it with:\n  okgin review {shlex.quote(str(path))}")


def _say_wrapped(text: str) -> None:
    say(textwrap.fill(text, 79))


class _Match:
    def __init__(self, game: Game, opponent: Player, adviser: Player, path: Path) -> None:
        self._game, self._opponent, self._adviser, self._path = game, opponent, adviser, path
        self._colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        self._news: list[str] = []

    def save(self) -> None:
        names = (HUMAN, self._opponent.name)
        write_records(self._path, [dataclasses.replace(hand, players=names) for hand in self._game.records()])

    def run(self) -> None:
        game = self._game
        say(_HELP)
        while not game.over:
            finished = len(game.results)
            self._your_move() if game.to_move == _YOU else self._their_move()
            self.save()
            if len(game.results) > finished:
                self._show_ending()
                if not game.over:
                    self._ask("Press Enter for the next hand")

    def _ask(self, prompt: str) -> str:
        answer = input(f"{prompt} > ").strip().lstrip("\ufeff").lower()
        if answer in ("q", "quit", "exit"):
            raise EOFError
        return answer

    def _their_move(self) -> None:
        position = self._game.position()
        try:
            move = self._opponent.move(position)
        except PlayerError as error:
            _say_wrapped(f"Your opponent forfeits the hand: {error}")
            self._game.forfeit()
            return
        self._game.play(move)
        verb, _, card = move.partition(" ")
        told = {"stock": "drew from the stock", "take": f"TOOK {position.top_discard}", "pass": "passed"}
        self._news.append(told.get(verb) or f"{'discarded' if verb == 'discard' else 'knocked with'} {card}")

    def _your_move(self) -> None:
        position = self._game.position()
        scene = seat_scene(to_views([position])[0])
        print(
            "\n" + draw_text(dataclasses.replace(scene, status=self._take_news() or "Your turn."), self._colour), end=""
        )
        knocks = [move for move in position.legal_moves() if move.startswith("knock")]
        while True:
            words = self._ask(f"{_PROMPTS[position.phase]}{', (k)nock CARD' * bool(knocks)}, (h)int, (q)uit").split()
            if words in (["h"], ["hint"]):
                advice = coach.advise(self._adviser, position)
                print_table(advice_table(advice, f"{self._adviser.name} would play {advice.move}", 3), left_columns=2)
            elif words == ["pile"]:
                _say_wrapped("Discard pile, from the bottom: " + (" ".join(position.discard_pile) or "empty"))
            elif words in ([], ["?"], ["help"]):
                say(_HELP)
            elif self._try(words, knocks):
                break
        if not self._game.over and self._game.to_move == _YOU and self._game.position().moves[-1:] == ("stock",):
            self._news = [f"You drew {(set(self._game.position().hand) - set(position.hand)).pop()}."]

    def _try(self, words: list[str], knocks: list[str]) -> bool:
        words = [_SHORT.get(words[0], words[0]), *words[1:]]
        if words == ["knock"] and knocks:
            _say_wrapped(f"Say which card to discard: {', '.join(knocks)}")
            return False
        try:
            is_card = len(words) == 1 and words[0] not in _SHORT.values() and len(words[0]) <= 3
            self._game.play(" ".join(["discard"] * is_card + words))
        except ValueError as error:
            _say_wrapped(f"{error}. Type ? for help.")
            return False
        return True

    def _take_news(self) -> str:
        news, self._news = self._news, []
        return "".join(news) if not news or news[0].startswith("You") else f"Your opponent {', then '.join(news)}."

    def _show_ending(self) -> None:
        result = self._game.results[-1]
        say(f"\n{'=' * 20} End of hand {len(self._game.results)} {'=' * 20}\n{self._take_news()}")
        if result.showdown:
            you_knocked = (result.winner == _YOU) != (result.kind == "undercut")
            names = ["You", "Opponent"][:: 1 if you_knocked else -1]
            for name, spread in zip(names, (result.showdown.knocker, result.showdown.defender), strict=True):
                say(spread_caption(name, spread))
                print(draw_cards(groups_of(spread), self._colour))
        scorer = {None: "nobody scores", _YOU: f"you score {result.points}"}.get(
            result.winner, f"opponent scores {result.points}"
        )
        yours, theirs = self._game.scores
        say(f"{result.kind.capitalize()}: {scorer}. You {yours}, opponent {theirs}.")
