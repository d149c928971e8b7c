"""`eaai:` players are Java bots written for the EAAI-2021 challenge. This turns events into that referee's calls.

The bot always sits in seat 0. `Bridge.java` makes the calls, one for each line.
"""

import shutil
from pathlib import Path
from typing import Any

from gin_agents.players.external.programs import StatefulProgram, start_now
from gin_agents.players.names import Name
from gin_env import CARDS, Position, Rules, arrange
from gin_env.game.events import Event
from gin_env.game.player import PlayerError
from gin_env.io.errors import InputError
from gin_env.positions.rules import as_rules

_BRIDGE = Path(__file__).with_name("Bridge.java")
_BOT, _OPPONENT = 0, 1


def _cards(cards: Any) -> str:
    return ",".join(cards) or "-"


def _melds(melds: Any) -> str:
    return "/".join(map(_cards, melds)) or "-"


def _is_meld(cards: list[str]) -> bool:
    spread = arrange(cards)
    return len(spread.melds) == 1 and not spread.unmelded


class EaaiPlayer(StatefulProgram):
    _bot_knocked = False
    _knows_own_discard = False  # it hears of one as it makes it, but not of those that it must catch up on

    def check_rules(self, rules: Rules) -> None:
        if rules != Rules.preset("standard"):
            raise InputError(
                f"{self.name} cannot know these rules, as the challenge had one game: use the rules 'standard'"
            )

    def _lines_for(self, event: Event) -> str:
        calls = []
        if event["event"] == "match":
            self.check_rules(as_rules(event["rules"]))
        elif event["event"] == "hand":
            calls = [f"startGame {_BOT} {_OPPONENT if event['dealer'] else _BOT} {_cards(event['hand'])}"]
        elif event["event"] == "result":
            calls = self._ending(event)
        elif event["move"] in ("stock", "take"):
            calls = [f"reportDraw {_BOT if event['mine'] else _OPPONENT} {event['card'] or '-'}"]
        elif event["move"] != "pass":
            self._bot_knocked = event["mine"]
            if not (event["mine"] and self._knows_own_discard):
                calls = [f"reportDiscard {_BOT if event['mine'] else _OPPONENT} {event['card']}"]
        self._knows_own_discard = False
        return "".join(call + "\n" for call in calls)

    def _ending(self, event: Event) -> list[str]:
        calls = []
        if event["kind"] in ("gin", "knock", "undercut"):
            if self._bot_knocked:
                defender = _OPPONENT
                melds = event["melds"]
                layoffs = event["opponent_layoffs"]
                calls = [
                    f"reportFinalMelds {_BOT} {_melds(melds)}",
                    f"reportFinalMelds {_OPPONENT} {_melds(event['opponent_melds'])}",
                ]
            else:
                defender = _BOT
                melds = event["opponent_melds"]
                layoffs = event["layoffs"]
                calls = [f"reportFinalMelds {_OPPONENT} {_melds(melds)}", f"defend {_BOT}"]
            calls += [f"reportLayoff {defender} {card} {_cards(meld)}" for card, meld in _in_order(layoffs, melds)]
        calls += [
            f"reportFinalHand {_BOT} {_cards(event['hand'])}",
            f"reportFinalHand {_OPPONENT} {_cards(event['opponent_hand'])}",
        ]
        return [*calls, "reportScores {} {}".format(*event["score"])]

    def ask(self, position: Position) -> Any:
        if position.phase == "forced draw":
            return "stock"
        question = f"discard {_BOT}" if position.phase == "discard" else f"willDraw {position.top_discard}"
        try:
            answer = self._exchange(self._lines_before() + question + "\n")
        except PlayerError:
            self._stop()  # an exception may have left its static state half changed
            raise
        self._knows_own_discard = position.phase == "discard"
        if answer["move"] == "stock" and position.phase == "offer":
            return "pass"
        if "melds" in answer:
            _check_melds(answer["melds"], set(position.hand) - {answer["move"][-2:]}, position.knock_limit)
        return answer["move"]


def _check_melds(melds: list[list[str]], hand: set[str], limit: int) -> None:
    melded = [card for meld in melds for card in meld]
    if len(set(melded)) < len(melded) or not hand.issuperset(melded) or not all(map(_is_meld, melds)):
        raise PlayerError(f"knocked with invalid melds: {_melds(melds)}")
    if (deadwood := sum(min(CARDS.index(card) % 13 + 1, 10) for card in hand - set(melded))) > limit:
        raise PlayerError(f"knocked with invalid melds, which leave deadwood {deadwood}: {_melds(melds)}")


def _in_order(layoffs: list[str], melds: list[list[str]]) -> list[tuple[str, list[str]]]:
    """Return each layoff with the meld as it then stands.

    Runs come first, as a card that fits a set too may link a chain.
    """
    waiting = list(layoffs)
    grown = sorted(map(list, melds), key=lambda meld: meld[0][0] == meld[1][0])
    ordered = []
    while fit := next(((card, meld) for meld in grown for card in waiting if _is_meld([*meld, card])), None):
        card, meld = fit
        ordered.append((card, list(meld)))
        meld.append(card)
        waiting.remove(card)
    return ordered


def load_eaai(name: Name, move_seconds: float) -> StatefulProgram:
    if not shutil.which("java") or not shutil.which("javac"):
        raise InputError(f"cannot run {name.text}: it needs a Java development kit, 11 or later, with java on the PATH")
    class_path, class_name = name.parts
    command = ["java", "-XX:+UseSerialGC", "-cp", class_path, str(_BRIDGE), class_name]
    player = EaaiPlayer(name.text, command, move_seconds, greets=True)
    start_now(player)
    return player
