"""Show a position and a recorded hand, in a terminal and in a notebook."""

import base64
import io
from html import escape

from gin_env.io.extensions import extension
from gin_env.positions.hands import HandRecord, spreads_by_seat
from gin_env.positions.position import Position
from gin_env.positions.showdown import arrange
from gin_env.render.scene import seat_scene, spread_caption
from gin_env.render.text import draw_text
from gin_env.render.words import position_line, spread_text


def position_text(position: Position) -> str:
    return draw_text(seat_scene(position), colour=False).rstrip()


def position_html(position: Position) -> str:
    from PIL import Image  # late, as only pictures need Pillow

    from gin_env.render.picture import draw_picture

    picture = io.BytesIO()
    Image.fromarray(draw_picture(seat_scene(position))).save(picture, "png")
    source = f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
    words = escape(f"Your hand is {spread_text(arrange(position.hand))}; {position_line(position)}")
    return f'<img alt="{words}" style="max-width:100%" src="{source}">'


def record_text(hand: HandRecord) -> str:
    names = [name if name.isprintable() else repr(name) for name in hand.players]
    lines = [f"{names[0]} {hand.scores[0]}, {names[1]} {hand.scores[1]}. {names[hand.dealer]} dealt."]
    lines += [f"{name} was dealt {spread_text(arrange(cards))}" for name, cards in zip(names, hand.hands, strict=True)]
    lines.append(f"The upcard was {hand.upcard}. Moves: {', '.join(hand.moves) or 'none'}.")
    for name, spread in zip(names, spreads_by_seat(hand) or (), strict=False):
        lines.append(f"{spread_caption(name, spread)}: {spread_text(spread)}")
    if (result := hand.result) is None:
        return "\n".join([*lines, "The hand is unfinished."])
    scorer = "nobody scored" if result.winner is None else f"{names[result.winner]} scored {result.points}"
    return "\n".join([*lines, f"{result.kind.capitalize()}: {scorer}."])


def record_html(hand: HandRecord) -> str:
    return str(extension("hand_viewer")([hand]))
