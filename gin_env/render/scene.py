"""What a drawing of the table shows, whether as text or as a picture."""

from dataclasses import dataclass

from gin_env.engine.state import DISCARD, FORCED_DRAW, NONE, OFFER, OPPONENT, Record
from gin_env.game.cards import CARDS, MOVES, SUIT_SYMBOLS, SUITS, names
from gin_env.game.hands import record_hand
from gin_env.game.showdown import Spread, arrange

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
    """(rank, suit symbol) as printed on a card."""
    return card[0].replace("T", "10"), SUIT_SYMBOLS[SUITS.index(card[1])]


def is_red(card: str) -> bool:
    return card[1] in "HD"


def groups_of(spread: Spread) -> Groups:
    return tuple(group for group in (*spread.melds, spread.layoffs, spread.unmelded) if group)


def seat_scene(view: Record) -> Scene:
    """The table as one seat sees it."""
    spread, known = arrange(names(view["hand"])), names(view["known"][OPPONENT])
    held = 10 + int(view["phase"] == DISCARD and not view["my_turn"])
    due = {OFFER: "take the upcard or pass", FORCED_DRAW: "draw from the stock", DISCARD: "discard or knock"}
    status = f"Your turn: {due.get(view['phase'], 'draw or take')}" if view["my_turn"] else "Opponent's turn"
    if view["move_count"]:
        status += f"   (last move: {MOVES[view['moves'][view['move_count'] - 1]]})"
    limit = f"knock limit {view['limit']}" if view["limit"] else "gin only"
    return Scene(
        headline=f"You {view['score'][0]}, opponent {view['score'][1]}, game at {view['rules']['winning_score']}"
        f"   |   {limit}" + "   |   points doubled" * int(view["multiplier"] > 1),
        opponent=tuple(group for group in ((FACE_DOWN,) * (held - len(known)), known) if group),
        opponent_caption="Opponent" + ", with the cards it took face up" * bool(known),
        stock_left=int(view["stock_left"]),
        top_discard=None if view["top"] == NONE else CARDS[view["top"]],
        hand=groups_of(spread),
        caption=f"You: deadwood {spread.deadwood}",
        status=status,
    )


def table_scene(table: Record, seat: int) -> Scene:
    """One seat's view, with the opponent's cards turned up once there has been a knock."""
    scene = seat_scene(table["views"][seat])
    result = record_hand(table).result
    if result is None:
        return scene
    scorer = "Nobody scores" if result.winner is None else "You score" if result.winner == seat else "Opponent scores"
    changes: dict = {
        "status": f"{result.kind.capitalize()}: {scorer}" + f" {result.points}" * (result.winner is not None)
    }
    if showdown := result.showdown:
        knocked = (result.winner == seat) != (result.kind == "undercut")
        mine, theirs = (showdown.knocker, showdown.defender) if knocked else (showdown.defender, showdown.knocker)
        changes |= {"hand": groups_of(mine), "caption": spread_caption("You", mine)}
        changes |= {"opponent": groups_of(theirs), "opponent_caption": spread_caption("Opponent", theirs)}
    return Scene(**vars(scene) | changes)


def spread_caption(who: str, spread: Spread) -> str:
    laid_off = f", after laying off {' '.join(spread.layoffs)}" * bool(spread.layoffs)
    return f"{who}: deadwood {spread.deadwood}{laid_off}"
