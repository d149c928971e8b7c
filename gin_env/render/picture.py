"""Draw the table as an RGB picture. Suits are drawn as shapes, so no font has to be installed."""

import functools
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gin_env.render.scene import FACE_DOWN, Groups, Scene, face, is_red

WIDTH = 720
HEIGHT = 480
_CARD = (54, 76)
_FELT = (21, 94, 61)
_CHALK = (238, 242, 232)
_RED = (200, 30, 45)
_BLACK = (25, 25, 30)
_BLUE = (40, 70, 140)
_OVERSAMPLE = 4


@functools.cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)


def _draw_suit(
    draw: ImageDraw.ImageDraw, suit: str, x: float, y: float, size: float, ink: tuple[int, int, int]
) -> None:
    def shape(*points: tuple[float, float]) -> None:
        draw.polygon([(x + dx * size, y + dy * size) for dx, dy in points], ink)

    def disc(dx: float, dy: float, radius: float) -> None:
        draw.circle((x + dx * size, y + dy * size), radius * size, ink)

    if suit == "D":
        shape((0, -1), (0.78, 0), (0, 1), (-0.78, 0))
    elif suit == "C":
        for dx, dy in ((0, -0.52), (-0.5, 0.18), (0.5, 0.18), (0, 0)):
            disc(dx, dy, 0.44 if dy else 0.2)
    else:
        up, lobes = (1, -0.4) if suit == "H" else (-1, 0.22)
        disc(-0.45, lobes, 0.48)
        disc(0.45, lobes, 0.48)
        shape((-0.83, lobes + 0.29 * up), (0, lobes), (0.83, lobes + 0.29 * up), (0, up))
    if suit in "SC":
        shape((0, 0.1), (0.3, 1), (-0.3, 1))


@functools.cache
def _card_image(card: str) -> Image.Image:
    width, height = (side * _OVERSAMPLE for side in _CARD)
    image = Image.new("RGB", (width, height), _FELT)
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle((0, 0, width - 1, height - 1), 24, (252, 251, 246), (60, 60, 60), 3)
    if card == FACE_DOWN:
        draw.rounded_rectangle((16, 16, width - 17, height - 17), 14, _BLUE)
        for x in range(48, width - 20, 40):
            for y in range(52, height - 30, 50):
                _draw_suit(draw, "D", x, y, 18, (110, 140, 205))
    else:
        ink = _RED if is_red(card) else _BLACK
        draw.text((20, 6), face(card)[0], ink, _font(96), stroke_width=2)
        _draw_suit(draw, card[1], width * 0.58, height * 0.68, 62, ink)
    return image.resize(_CARD, Image.Resampling.LANCZOS)


def _lay_out(image: Image.Image, groups: Groups, y: int) -> None:
    step = _CARD[0] + 2
    gap = 16
    x = (WIDTH - step * sum(map(len, groups)) - gap * (len(groups) - 1)) // 2
    for group in groups:
        for card in group:
            image.paste(_card_image(card), (x, y))
            x += step
        x += gap


def draw_picture(scene: Scene) -> np.ndarray:
    image = Image.new("RGB", (WIDTH, HEIGHT), _FELT)
    draw = ImageDraw.Draw(image)
    middle = WIDTH // 2
    for top in (0, HEIGHT - 38):
        draw.rectangle((0, top, WIDTH, top + 38), (14, 62, 41))
    _lay_out(image, scene.opponent, 78)
    _lay_out(image, scene.hand, 322)
    image.paste(_card_image(FACE_DOWN), (middle - _CARD[0] - 10, 200))
    if scene.top_discard:
        image.paste(_card_image(scene.top_discard), (middle + 10, 200))
    else:
        draw.rounded_rectangle((middle + 10, 200, middle + 10 + _CARD[0], 200 + _CARD[1]), 6, outline=_CHALK)
    for text, y in (
        (scene.headline, 19),
        (scene.opponent_caption, 60),
        (scene.caption, 418),
        (scene.status, HEIGHT - 19),
    ):
        draw.text((middle, y), text, _CHALK, _font(17), "mm")
    draw.text((middle - _CARD[0] - 22, 238), f"stock: {scene.stock_left}", _CHALK, _font(17), "rm")
    draw.text((middle + _CARD[0] + 22, 238), "discard pile", _CHALK, _font(17), "lm")
    return np.array(image)
