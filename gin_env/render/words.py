"""Hands and positions in a line of text."""

from gin_env.game.position import Position
from gin_env.game.showdown import Spread


def spread_text(spread: Spread) -> str:
    return " ".join([*(f"[{' '.join(meld)}]" for meld in spread.melds), *spread.unmelded])


def describe_position(position: Position) -> str:
    top = f", {position.top_discard} on offer" * (position.phase in ("offer", "draw"))
    took = f", opponent took {' '.join(position.opponent_cards)}" * bool(position.opponent_cards)
    return f"limit {position.knock_limit}, stock {position.stock_left}{top}{took}"
