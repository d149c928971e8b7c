"""Play a match in the terminal, and keep its file, which another terminal may have open too."""

import copy
import dataclasses
import itertools
import os
import sys
from functools import partial
from pathlib import Path

from gin_agents.analysis.advice import advise, recommendation, worth_table
from gin_agents.reporting.blocks import Prose
from gin_agents.reporting.terminal import say
from gin_env import MOVES, Game, HandRecord, Position, write_records
from gin_env.game.player import NoAnswerError, Player, PlayerError
from gin_env.io.errors import InputError
from gin_env.render.scene import groups_of, seat_scene, spread_caption
from gin_env.render.text import draw_cards, draw_text

HUMAN = "you"
YOU = 0
_HINT_WORLDS = 128
_SHORT = {"s": "stock", "draw": "stock", "t": "take", "p": "pass", "d": "discard", "k": "knock", "gin": "knock"}
_PROMPTS = {
    "offer": "(t)ake, (p)ass",
    "forced draw": "(s)tock",
    "draw": "(s)tock, (t)ake",
    "discard": "CARD to discard",
}
_HELP = (
    "Type a move: s (stock), t (take), p (pass), a card such as 10h or KD to discard",
    "it, or k and a card to knock with that discard.",
    "Also: h (hint), figures (a hint with its figures), u (undo), pile, q (quit).",
)


class SavedMatch:
    """It writes only over what it last saw in the file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._last_seen = self._contents()
        self._saved: list[HandRecord] | None = None

    def _contents(self) -> bytes | None:
        return self.path.read_bytes() if self.path.is_file() else None

    def holds(self, hands: list[HandRecord]) -> None:
        """Note that these were read from it, and need no saving."""
        self._saved = hands

    def save(self, hands: list[HandRecord]) -> None:
        if hands == self._saved:
            return
        if self._contents() not in (None, self._last_seen):
            paths = (self.path.with_stem(f"{self.path.stem}-{number}") for number in itertools.count(2))
            shared = self.path
            self.path = next(path for path in paths if not path.exists())
            say(f"{shared} has been changed elsewhere, and is left as it is. Your match goes on in {self.path}.")
        write_records(self.path, hands)
        self._last_seen = self._contents()
        self._saved = hands


class TerminalMatch:
    def __init__(self, game: Game, opponent: Player, adviser: Player, file: SavedMatch) -> None:
        self.game = game
        self._opponent = opponent
        self._adviser = adviser
        self._file = file
        self._colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        self._news: list[str] = []
        self._decisions: list[Game] = []  # the game as it stood at each of yours

    def records(self) -> list[HandRecord]:
        names = (HUMAN, self._opponent.name)
        return [dataclasses.replace(hand, players=names) for hand in self.game.records()]

    def save(self) -> None:
        self._file.save(self.records())

    def run(self) -> None:
        say(*_HELP)
        while not self.game.over:
            finished = len(self.game.results)
            self._your_move() if self.game.to_move == YOU else self._their_move()
            self.save()
            if len(self.game.results) > finished:
                self._show_ending()
                if not self.game.over:
                    self._ask("Press Enter for the next hand")

    def _ask(self, prompt: str) -> str:
        answer = input(f"{prompt} > ").strip().lstrip("\ufeff").lower()
        if answer in ("q", "quit", "exit"):
            raise EOFError
        return answer

    def _play(self, move: str | None) -> None:
        """None forfeits the hand."""
        show_ending = partial(self._opponent.watch, self.game.table, None, 1 - YOU)
        if move is None:
            self.game.forfeit(on_hand_end=show_ending)
        else:
            self.game.play(move, on_hand_end=show_ending)

    def _their_move(self) -> None:
        position = self.game.position()
        try:
            move = MOVES[self._opponent.act(self.game.table)[0]]
        except NoAnswerError:
            raise  # the match is saved, and nobody has lost a hand
        except PlayerError as error:
            say(Prose(f"Your opponent forfeits the hand: {error}"))
            self._play(None)
            return
        self._play(move)
        verb, _, card = move.partition(" ")
        told = {"stock": "drew from the stock", "take": f"TOOK {position.top_discard}", "pass": "passed"}
        self._news.append(told.get(verb) or f"{'discarded' if verb == 'discard' else 'knocked with'} {card}")

    def _your_move(self) -> None:
        position = self.game.position()
        before = copy.copy(self.game)
        scene = seat_scene(position)
        print(
            "\n" + draw_text(dataclasses.replace(scene, status=self._take_news() or "Your turn."), self._colour), end=""
        )
        knocks = [move for move in position.legal_moves() if move.startswith("knock")]
        while True:
            words = self._ask(f"{_PROMPTS[position.phase]}{', (k)nock CARD' * bool(knocks)}, (h)int, (q)uit").split()
            if words in (["h"], ["hint"], ["figures"]):
                self._hint(position, with_figures=words == ["figures"])
            elif words in (["u"], ["undo"]):
                if self._decisions:
                    self.game = self._decisions.pop()
                    self._news = ["Your last move is taken back."]
                    return
                say("There is nothing to undo.")
            elif words == ["pile"]:
                say(Prose("Discard pile, from the bottom: " + (" ".join(position.discard_pile) or "empty")))
            elif words in ([], ["?"], ["help"]):
                say(*_HELP)
            elif self._try(words, knocks):
                break
        self._decisions.append(before)
        if not self.game.over and self.game.to_move == YOU and self.game.position().moves[-1:] == ("stock",):
            self._news = [f"You drew {(set(self.game.position().hand) - set(position.hand)).pop()}."]

    def _hint(self, position: Position, with_figures: bool) -> None:
        """A program that is asked move by move would take minutes over the playouts."""
        advice = advise(self._adviser, position, None if self._adviser.slow else _HINT_WORLDS)
        if with_figures and advice.options[0].points:
            say(worth_table(advice.options, f"If {self._adviser.name} plays on for both, with 95% intervals"))
        say(*recommendation(advice))

    def _try(self, words: list[str], knocks: list[str]) -> bool:
        words = [_SHORT.get(words[0], words[0]), *words[1:]]
        if words == ["knock"] and knocks:
            say(Prose(f"Say which card to discard: {', '.join(knocks)}"))
            return False
        try:
            is_card = len(words) == 1 and words[0] not in _SHORT.values() and len(words[0]) <= 3
            self._play(" ".join(["discard", *words] if is_card else words))
        except InputError as error:
            say(Prose(f"{error}. Type ? for help."))
            return False
        return True

    def _take_news(self) -> str:
        news = self._news
        self._news = []
        return "".join(news) if not news or news[0].startswith("You") else f"Your opponent {', then '.join(news)}."

    def _show_ending(self) -> None:
        result = self.game.results[-1]
        say("", f"{'=' * 20} End of hand {len(self.game.results)} {'=' * 20}", self._take_news())
        if result.showdown:
            you_knocked = self.game.records()[len(self.game.results) - 1].last_mover == YOU
            names = ["You", "Opponent"][:: 1 if you_knocked else -1]
            for name, spread in zip(names, (result.showdown.knocker, result.showdown.defender), strict=True):
                say(spread_caption(name, spread))
                print(draw_cards(groups_of(spread), self._colour))
        scorer = {None: "nobody scores", YOU: f"you score {result.points}"}.get(
            result.winner, f"opponent scores {result.points}"
        )
        yours, theirs = self.game.scores
        say(f"{result.kind.capitalize()}: {scorer}. You {yours}, opponent {theirs}.")
