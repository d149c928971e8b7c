"""These players are written in Python: okgin evaluate py:examples/my_bots.py:Cautious greedy --hands 1000"""

from typing import Any

from gin_env import Position, arrange, deadwood


class Cautious:
    """It keeps its deadwood low, avoids the ranks that the opponent took, and knocks as soon as it may."""

    def move(self, position: Position) -> str:
        legal = position.legal_moves()
        if position.phase == "discard":
            return min(legal, key=lambda move: self.cost(position, move))
        if "take" in legal and position.top_discard:
            melds = arrange([*position.hand, position.top_discard]).melds
            if any(position.top_discard in meld for meld in melds):
                return "take"
        return "pass" if "pass" in legal else "stock"

    def cost(self, position: Position, move: str) -> tuple[bool, int]:
        verb, card = move.split()
        feeds = verb == "discard" and any(taken[0] == card[0] for taken in position.opponent_cards)
        return verb != "knock", deadwood(set(position.hand) - {card}) + 5 * feeds


class Wary(Cautious):
    """It remembers: once this opponent has undercut it, it knocks only with gin for the rest of the match."""

    undercut = False

    def observe(self, event: dict[str, Any]) -> None:
        if event["event"] == "match":
            self.undercut = False
        elif event["event"] == "result" and event["kind"] == "undercut" and not event["won"]:
            self.undercut = True

    def move(self, position: Position) -> str:
        move = super().move(position)
        too_risky = self.undercut and move.startswith("knock") and deadwood(set(position.hand) - {move[-2:]})
        return move.replace("knock", "discard") if too_risky else move
