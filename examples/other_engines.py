"""Seat OpenSpiel's and RLCard's bots in our arena: python examples/other_engines.py [MATCHES]

They also work by name, as in  okgin evaluate py:examples/other_engines.py:OpenSpielSimple champion
Where one's own rules allow a move that ours do not, it plays the nearest legal one, and `adapted` counts those.
"""

import sys

import numpy as np
import pyspiel
from rlcard.models.gin_rummy_rule_models import GinRummyNoviceRuleAgent

import gin_agents
from gin_env import CARDS, Position, Simulator, deadwood


def least_deadwood_move(position: Position, verb: str) -> str:
    choices = [move for move in position.legal_moves() if move.startswith(verb)]
    return min(choices, key=lambda move: deadwood(set(position.hand) - {move[-2:]}))


class OpenSpielSimple:
    """`SimpleGinRummyBot` reads a whole OpenSpiel state, so it gets one whose hidden cards are made up."""

    name = "OpenSpiel simple"
    DRAWS = ("take", "stock", "pass")  # OpenSpiel's actions 52 to 54; 55 announces a knock
    NAMES = tuple(rank + suit for suit in "SCDH" for rank in "A23456789TJQK")
    decisions = adapted = 0

    def move(self, position: Position) -> str:
        self.decisions += 1
        game = pyspiel.load_game("gin_rummy", {"knock_card": position.knock_limit})
        state = self.rebuild(game, position)
        legal = position.legal_moves()
        move = None
        if not state.is_terminal():  # it ends a hand at the 50th take
            bot = pyspiel.make_simple_gin_rummy_bot(game.get_parameters(), state.current_player())
            action = bot.step(state)
            verb = "discard"
            if action == 55:
                state.apply_action(action)
                action = bot.step(state)
                verb = "knock"
            move = self.DRAWS[action - 52] if action >= 52 else f"{verb} {self.NAMES[action]}"
        if move in legal:
            return str(move)
        self.adapted += 1  # it would discard the card that it has just taken
        can_knock = any(each.startswith("knock") for each in legal)
        return (
            least_deadwood_move(position, "knock" if can_knock else "discard") if len(position.hand) > 10 else "stock"
        )

    def rebuild(self, game: pyspiel.Game, position: Position) -> pyspiel.State:
        (deal,) = Simulator.from_positions([position], seed=0).records()
        state = game.new_initial_state()
        for card in (*deal.hands[1 - deal.dealer], *deal.hands[deal.dealer], deal.upcard):
            state.apply_action(self.NAMES.index(card))
        stock = iter(deal.stock)
        for move in position.moves:
            if not state.is_terminal():
                state.apply_action(52 + self.DRAWS.index(move) if move in self.DRAWS else self.NAMES.index(move[-2:]))
            if state.is_chance_node():
                state.apply_action(self.NAMES.index(next(stock)))
        return state


class RLCardNovice:
    """`GinRummyNoviceRuleAgent` sees its hand and its legal actions. It draws at random, and knocks when it may."""

    name = "RLCard novice"
    decisions = adapted = 0

    def move(self, position: Position) -> str:
        self.decisions += 1
        legal = position.legal_moves()
        planes = np.zeros((5, 52), int)
        planes[0, [CARDS.index(card) for card in position.hand]] = 1  # RLCard numbers the cards as we do
        gins = [move for move in legal if move.startswith("knock") and not deadwood(set(position.hand) - {move[-2:]})]
        actions = {self.action_of(move): move for move in legal} | ({5: gins[0]} if gins else {})
        # RLCard has no first upcard, so a draw from the stock stands for a pass. And its knock limit is always 10.
        least = (
            deadwood(set(position.hand) - {least_deadwood_move(position, "discard")[-2:]})
            if len(position.hand) > 10
            else 0
        )
        self.adapted += "pass" in legal or position.knock_limit < least <= 10
        return actions[GinRummyNoviceRuleAgent.step({"obs": planes, "legal_actions": list(actions)})]

    @staticmethod
    def action_of(move: str) -> int:
        verb, _, card = move.partition(" ")
        return {"stock": 2, "pass": 2, "take": 3, "discard": 6, "knock": 58}[verb] + (CARDS.index(card) if card else 0)


if __name__ == "__main__":
    np.random.seed(0)  # RLCard's agent draws from the global generator
    for kind in (OpenSpielSimple, RLCardNovice):
        for opponent in ("champion", "greedy"):
            bot = kind()
            (result,) = gin_agents.evaluate(
                [opponent, bot], matches=int(sys.argv[1]) if len(sys.argv) > 1 else 200
            ).pairings
            print(f"{opponent} against {bot.name}: {result.match_win_rate}, with {result.faults[1]} faults")
            print(f"{bot.name} was adapted in {bot.adapted:,} of {bot.decisions:,} decisions")
