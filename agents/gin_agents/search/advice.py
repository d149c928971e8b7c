"""A player's opinion: of each legal move in a position, and of the decisions in recorded hands."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from gin_agents.players.base import Player
from gin_agents.players.scoring import ScoringPlayer, best_actions
from gin_env import HandRecord, Position, Spread, arrange
from gin_env.game.cards import MOVES, parse_move
from gin_env.game.position import PositionLike, to_positions, to_views

_Q_TEMPERATURE = 0.04  # in the networks' units: a move that is a point worse is preferred e times less


@dataclass(frozen=True)
class Option:
    move: str
    preference: float  # these add up to 1; a player with no scores gives it all to its move
    hand: Spread  # after the move; after `take`, with the discard that leaves the least deadwood


@dataclass(frozen=True)
class Advice:
    move: str
    value: float | None  # the player's estimate of the hand's worth, in points
    options: list[Option]  # best first


@dataclass(frozen=True)
class Disagreement:
    hand: int  # counted from 1, like the move's number
    move_number: int
    seat: int
    player: str
    position: Position
    played: str
    suggested: str
    gap: float  # the log of how many times more the suggestion is preferred; infinite if the player has no scores


def _judge(player: Player, positions: list[Position]) -> tuple[list[str], np.ndarray, np.ndarray]:
    """(moves, the logarithm of each action's preference, values or NaN)."""
    if not isinstance(player, ScoringPlayer):
        moves = player.moves(positions)
        return moves, np.where(np.array(MOVES) == np.array(moves)[:, None], 0, -np.inf), np.full(len(moves), np.nan)
    scores, values = player.assess(to_views(positions))
    logits = scores.astype(float) / (1 if player.scores_are_logits else _Q_TEMPERATURE)
    return [MOVES[action] for action in best_actions(scores)], logits - np.logaddexp.reduce(logits, 1)[:, None], values


def _hand_after(position: Position, move: str) -> Spread:
    hand = position.hand
    if move == "take" and position.top_discard:
        spreads = (arrange([position.top_discard, *(card for card in hand if card != gone)]) for gone in hand)
        return min(spreads, key=lambda spread: spread.deadwood)
    return arrange([card for card in hand if card != move.partition(" ")[2]])


def advise(player: Player, position: PositionLike) -> Advice:
    """The legal moves of a position, ranked by a player."""
    (checked,) = to_positions(to_views([position]))
    (move,), (logs,), (value,) = _judge(player, [checked])
    options = [
        Option(each, float(np.exp(logs[parse_move(each)])), _hand_after(checked, each))
        for each in checked.legal_moves()
    ]
    options.sort(key=lambda option: (option.move != move, -option.preference, option.hand.deadwood))
    return Advice(move, None if np.isnan(value) else float(value), options)


def review(player: Player, hands: Iterable[HandRecord], seat: int | None = None) -> tuple[int, list[Disagreement]]:
    """(the number of decisions, those where the player would have moved otherwise, the strongest first)."""
    decisions, found = 0, []
    for number, hand in enumerate(hands, 1):
        game, turns = hand.start(), []
        for move_number, move in enumerate(hand.moves, 1):
            if seat in (None, game.to_move) and len(game.legal_moves()) > 1:
                turns.append((move_number, game.to_move, game.position(), move))
            game.play(move)
        if not turns:
            continue
        decisions += len(turns)
        suggestions, logs, _ = _judge(player, [turn[2] for turn in turns])
        for (move_number, mover, position, played), suggested, row in zip(turns, suggestions, logs, strict=True):
            if played != suggested:
                gap = float(row[parse_move(suggested)] - row[parse_move(played)])
                found.append(
                    Disagreement(number, move_number, mover, hand.players[mover], position, played, suggested, gap)
                )
    return decisions, sorted(found, key=lambda each: -each.gap)
