"""Read a move from a language model's reply: its last marked answer, or a reply that is one plain move.

Prose is never searched for a move, as it names the moves that were turned down too.
"""

import json
import re
from collections.abc import Iterator

from gin_env import CARDS, Position, deadwood
from gin_env.io.errors import InputError, brief
from gin_env.positions.cards import RANKS, parse_card

_THINKING = r"(?:\w+:)?(?:think\w*|thoughts?|reasoning|analysis|scratchpad|reflection)"
_OPENS_THINKING = re.compile(rf"[<\[◁]{_THINKING}[>\]▷]|<\|begin_of_thought\|>|<\|channel\|>analysis", re.IGNORECASE)
_CLOSES_THINKING = re.compile(
    rf"[<\[◁]/{_THINKING}[>\]▷]|<\|end_of_thought\|>|<\|channel\|>final<\|message\|>|assistantfinal", re.IGNORECASE
)

_LABEL = r"(?:my )?(?:final )?(?:move|answer|action)"
_MARKED_ANSWERS = [
    re.compile(pattern, re.IGNORECASE | re.MULTILINE)
    for pattern in (
        rf"^[ \t#>*_`-]{{0,20}}{_LABEL}[ *_]{{0,5}}:[\s*_]{{0,20}}(.*)",  # Move: stock
        rf"[.!] [*_]{{0,2}}{_LABEL}[*_]{{0,2}}:(.{{1,80}})\Z",  # ... so I draw. Move: stock
        rf"^#+ {_LABEL}\s{{1,20}}(.*)",  # under a heading
        r"\\boxed\{((?:[^{}]|\{[^{}]{0,80}\}){0,80})\}",
        r"<(?:answer|move)>([^<]{0,200})</",
    )
]
_ANY_LABEL = re.compile(r"\b(?:move|answer|action|decision|choice)[ *_]{0,5}:", re.IGNORECASE)
_KNOCK_FIELD = re.compile(r"^[ *_-]{0,5}knock[*_?]{0,3}:[ *_]*(?:yes|no|true|false)\b", re.IGNORECASE | re.MULTILINE)
_JSON_START = re.compile(r'\{\s*"')
_JSON_ANSWERS = {"move", "answer", "action", "final_answer"}
_JSON_REMARKS = {"reason", "reasoning", "rationale", "explanation", "analysis", "thought", "thoughts", "confidence"}

_RANK_WORDS = ("ace", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "jack", "queen", "king")
_SPELT_CARD = re.compile(r"(\w+) (?:of )?(spade|heart|diamond|club)s?")
_MARKUP = re.compile(r"\\(?:boxed|text\w*|mathrm)|[*_`\"“”{}$\[\]\\]")
_INTENTION = re.compile(r"^(?:i(?:['’]ll| will| choose to)? |let['’]s )")
_DISCARD = re.compile(r"(?:discard|throw(?: away)?):? (?:the |my )?(?P<card>.+)")
_KNOCK = re.compile(
    r"(?:knock|(?:go )?(?P<gin>gin))(?::?,? (?:with |(?:by )?discarding |and discard )?(?:the |my )?(?P<card>.+))?"
)
_STOCK = re.compile(r"(?:draw (?:a card )?(?:from )?)?(?:the )?(?:stock|deck)(?: ?pile)?")
_TAKE = re.compile(
    r"take|draw from (?:the )?discard pile"
    r"|(?:take|pick up) (?:the )?(?:up ?card|(?:top )?discard|from (?:the )?discard pile|(?P<card>.+))"
)


class UnreadableReplyError(InputError):
    """The reply does not say plainly which one move to make."""


def read_move(reply: str, position: Position) -> str:
    """Return the move that the reply gives as its answer, legal or not."""
    text = _after_thinking(reply).strip()
    end, answer = max(_marked_answers(text), key=lambda found: found[0], default=(0, None))
    if _KNOCK_FIELD.search(text):
        raise UnreadableReplyError("it says whether to knock apart from its move")
    if answer is not None and _ANY_LABEL.search(text, end):
        raise UnreadableReplyError("it goes on to another move after its answer")
    if answer is None:
        return _plain_move(text, position, "it has no line that starts with 'Move:'")
    return _plain_move(answer, position, f"its answer, {brief(answer.strip())}, is not just one of the legal moves")


def _after_thinking(reply: str) -> str:
    """Some services leave out the opening tag, and a reply that is cut short has no closing one."""
    rest = _CLOSES_THINKING.split(reply)[-1]
    if _OPENS_THINKING.search(rest):
        raise UnreadableReplyError("it stops in the middle of its reasoning")
    return rest


def _marked_answers(text: str) -> Iterator[tuple[int, str]]:
    """Return where each one ends and what it says."""
    yield from _json_answers(text)
    for pattern in _MARKED_ANSWERS:
        for found in pattern.finditer(text):
            yield found.end(), found[1]


def _json_answers(text: str) -> Iterator[tuple[int, str]]:
    """An object that is broken, or has any other field such as `"knock": false`, is given whole, and so is no move."""
    end = 0
    while start := _JSON_START.search(text, end):
        try:
            fields, end = json.JSONDecoder().raw_decode(text, start.start())
        except (ValueError, RecursionError):
            yield start.end(), text[start.start() :]
            return
        match [(key.lower(), value) for key, value in fields.items() if key.lower() not in _JSON_REMARKS]:
            case [(key, str(answer))] if key in _JSON_ANSWERS:
                yield end, answer
            case _:
                yield end, text[start.start() : end]


def _plain_move(text: str, position: Position, problem: str) -> str:
    words = " ".join(_MARKUP.sub(" ", text).lower().split()).strip("'.! ")
    words = _INTENTION.sub("", words)
    moves = _discards_meant(words, position) if position.phase == "discard" else _draws_meant(words, position)
    if not moves or _JSON_START.search(text):
        raise UnreadableReplyError(problem)
    if len(moves) > 1:
        raise UnreadableReplyError(f"it could mean {' or '.join(moves)}")
    return moves[0]


def _discards_meant(words: str, position: Position) -> list[str]:
    knocks = [move for move in position.legal_moves() if move.startswith("knock")]
    if found := _KNOCK.fullmatch(words):
        if found["card"]:
            card = _card(found["card"])
            knocks = [f"knock {card}"] if card else []
        if found["gin"]:
            return [move for move in knocks if deadwood(set(position.hand) - {move[-2:]}) == 0]
        return knocks
    if found := _DISCARD.fullmatch(words):
        card = _card(found["card"])
        return [f"discard {card}"] if card else []
    card = _card(words.removeprefix("the "))
    return [f"discard {card}", *(move for move in knocks if move.endswith(card))] if card else []


def _draws_meant(words: str, position: Position) -> list[str]:
    if words == "pass":
        return ["pass"]
    if _STOCK.fullmatch(words):
        return ["stock"]
    found = _TAKE.fullmatch(words)
    return ["take"] if found and (not found["card"] or _card(found["card"]) == position.top_discard) else []


def _card(words: str) -> str | None:
    """Read a card from `5s`, `5♠` or `five of spades`."""
    if spelt := _SPELT_CARD.fullmatch(words):
        rank, suit = spelt.groups()
        words = (RANKS[_RANK_WORDS.index(rank)] if rank in _RANK_WORDS else rank) + suit[0]
    try:
        return CARDS[parse_card(words)]
    except InputError:
        return None
