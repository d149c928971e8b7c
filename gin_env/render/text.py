"""Draw the table as terminal text, 80 columns at most."""

from gin_env.render.scene import FACE_DOWN, Groups, Scene, face, is_red

_RED = "\x1b[31;107m"
_BLACK = "\x1b[30;107m"
_BACK = "\x1b[34m"
_RESET = "\x1b[0m"


def _card_lines(card: str | None, colour: bool) -> list[str]:
    if card is None:
        return ["┌ ─ ┐", "     ", "     ", "└ ─ ┘"]
    if card == FACE_DOWN:
        inside = ("▒▒▒", "▒▒▒")
        paint = _BACK
    else:
        rank, suit = face(card)
        inside = (f"{rank:<3}", f"{suit:>3}")
        paint = _RED if is_red(card) else _BLACK
    return ["┌───┐", *(f"│{paint}{line}{_RESET}│" if colour else f"│{line}│" for line in inside), "└───┘"]


def draw_cards(groups: Groups, colour: bool = True) -> str:
    """Draw cards side by side, with a gap between groups."""
    drawn = [[_card_lines(card, colour) for card in group] for group in groups]
    return "\n".join("  " + "  ".join("".join(card[row] for card in group) for group in drawn) for row in range(4))


def draw_text(scene: Scene, colour: bool = True) -> str:
    stock = _card_lines(FACE_DOWN, colour)
    pile = _card_lines(scene.top_discard, colour)
    labels = [("", ""), ("stock", "discard"), (f"{scene.stock_left} left", "pile"), ("", "")]
    middle = [f"{left:>18} {a}  {b} {right}".rstrip() for (left, right), a, b in zip(labels, stock, pile, strict=True)]
    top = [scene.headline, scene.opponent_caption, draw_cards(scene.opponent, colour)]
    return "\n".join([*top, *middle, draw_cards(scene.hand, colour), scene.caption, scene.status]) + "\n"
