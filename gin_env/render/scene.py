"""A scene is what a drawing of the table shows, whether as text or as a picture."""

import dataclasses
from dataclasses import dataclass

from gin_env.positions.cards import SUIT_SYMBOLS, SUITS
from gin_env.positions.hands import HandRecord, spreads_by_seat
from gin_env.positions.position import Position
from gin_env.positions.showdown import Spread, arrange

FACE_DOWN = ""
Groups = tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Scene:
    headline: str
    opponent: Groups
    opponent_caption: str
    stock_left: int
    top_discard: str | None
    hand: Groups
    caption: str
    status: str


def face(card: str) -> tuple[str, str]:
    """Return (rank, suit symbol) as printed on a card."""
    return card[0].replace("T", "10"), SUIT_SYMBOLS[SUITS.index(card[1])]


def is_red(card: str) -> bool:
    return card[1] in "HD"


def groups_of(spread: Spread) -> Groups:
    return tuple(group for group in (*spread.melds, spread.layoffs, spread.unmelded) if group)


def seat_scene(position: Position) -> Scene:
    """Return the table as one seat sees it."""
    spread = arrange(position.hand)
    known = position.opponent_cards
    held = 11 if position.phase == "discard" and not position.my_turn else 10
    due = {"offer": "take the upcard or pass", "forced draw": "draw from the stock", "discard": "discard or knock"}
    status = f"Your turn: {due.get(position.phase, 'draw or take')}" if position.my_turn else "Opponent's turn"
    if position.moves:
        status += f"   (last move: {position.moves[-1]})"
    headline = ["You {}, opponent {}, game at {}".format(*position.score, position.rules.winning_score)]
    headline.append(f"knock limit {position.knock_limit}" if position.knock_limit else "gin only")
    if position.multiplier > 1:
        headline.append("points doubled")
    return Scene(
        headline="   |   ".join(headline),
        opponent=tuple(group for group in ((FACE_DOWN,) * (held - len(known)), known) if group),
        opponent_caption="Opponent, with the cards it took face up" if known else "Opponent",
        stock_left=position.stock_left,
        top_discard=position.top_discard,
        hand=groups_of(spread),
        caption=f"You: deadwood {spread.deadwood}",
        status=status,
    )


def table_scene(position: Position, hand: HandRecord, seat: int) -> Scene:
    """Return one seat's view, with the opponent's cards turned up once there has been a knock."""
    scene = seat_scene(position)
    result = hand.result
    if result is None:
        return scene
    scorer = {None: "Nobody scores", seat: f"You score {result.points}"}.get(
        result.winner, f"Opponent scores {result.points}"
    )
    scene = dataclasses.replace(scene, status=f"{result.kind.capitalize()}: {scorer}")
    if spreads := spreads_by_seat(hand):
        mine = spreads[seat]
        theirs = spreads[1 - seat]
        scene = dataclasses.replace(scene, hand=groups_of(mine), caption=spread_caption("You", mine))
        scene = dataclasses.replace(
            scene, opponent=groups_of(theirs), opponent_caption=spread_caption("Opponent", theirs)
        )
    return scene


def spread_caption(who: str, spread: Spread) -> str:
    laid_off = f", after laying off {' '.join(spread.layoffs)}" if spread.layoffs else ""
    return f"{who}: deadwood {spread.deadwood}{laid_off}"
