"""Reading a move out of free text, in the ways that language models write one. Nothing is guessed at."""

import re

from gin_env import Position
from gin_env.game.cards import RANKS
from gin_env.io.errors import InputError

_RANK_WORDS = dict(zip("ace two three four five six seven eight nine ten jack queen king".split(), RANKS, strict=True))  # noqa: SIM905
_SUIT_SIGNS = dict(zip("♠♥♦♣♤♡♢♧", "SHDCSHDC", strict=True))
_SPELT = re.compile(
    rf"\b({'|'.join(_RANK_WORDS)}|10|[2-9TJQKA])[\s-]*(?:(?:of[\s-]+)?(spade|heart|diamond|club)s?\b|(?:of\s+)?([♠♥♦♣♤♡♢♧]))",
    re.IGNORECASE,
)
_SUIT_FIRST = re.compile(r"(?<!\w)([♠♥♦♣♤♡♢♧])(10|[2-9TJQKA])\b", re.IGNORECASE)
# "as" is a card only where no word follows it.
_SHORT = re.compile(r"\b(?![Aa]s\b[ ,]+(?![Aa]nd\b|or\b|to\b)\w|Ah\b[,!])(10|[2-9TJQKAtjqka])([SHDCshdc])\b")
_NAMED = r"\b(?:move|answer|action|decision|choice)"
# The firmest first: "Move: ..." counts over "my move is ...", and either over the reasoning around it.
_LABELS = [
    re.compile(rf"{_NAMED}{link}\s*([^\n]+?)(?=[.!]\s|\n|$)") for link in (r"\s*(?:is|will be)?\s*[:=]", r"\s+is\b")
]

# From here on the text is in lower case, and each card is written as <TD>.
_CARD = r"<(\w\w)>"
_FILLER = r"(?:[\s:,(\[-]|\b(?:the|my|a|that|this|card|away|out|off|lone|loose|useless|unmatched|high)\b)*"
_THROW = r"\b(?:discard|throw|drop|dump|toss|ditch|shed|get(?:ting)? rid of|let(?:ting)? go of)(?:p?ing|ding)?\b"
_KNOCK = r"\b(?:knock(?:ing)?|(?:go(?:ing)?|call|declare) gin|(?<!for )(?<!to )(?<!from )gin)\b"
_DISCARDS = (rf"{_THROW}{_FILLER}{_CARD}", rf"{_CARD} is (?:the|my) (?:\w+ )?discard")
_KNOCKS = (
    rf"{_KNOCK}(?:[\s,:!(-]|\b(?:now|and|with|by|on)\b|{_THROW})*{_FILLER}{_CARD}",
    rf"{_CARD}(?:[\s,)]|\b(?:and|then|to|for)\b)+(?:knock|(?:go )?gin)\b(?! (?:later|next|soon|if|when|chance))",
)
_INTENDS = r"(?:^|[.!\n]\s*|\b(?:i(?:'ll|'m| will| shall| should| am)?(?: going to| choose to)?|let's) )"
_KNOCK_ALONE = rf"{_INTENDS}(?:knock(?:ing)?|go(?:ing)? gin|gin)\b(?= *(?:[.!,\n]|(?:now|and|with)\b|$))"
_GET = r"\b(?:take|taking|draw|drawing|pick(?:ing)?(?: up)?|grab(?:bing)?|pull|accept)\b"
_STOCK = r"(?:stock(?: ?pile)?|deck|draw pile|face[- ]down)"
_PILE = r"(?:discard(?: pile)?|(?<!stock )(?<!draw )pile|up ?card|face[- ]up|top discard)"
_BETWEEN = r"(?:[\s:,]|\b(?:source|from|off|of|the|a|an|one|top|new|fresh|next|card|on)\b)*"
_FROM_STOCK = (
    rf"{_GET}{_BETWEEN}{_STOCK}",
    r"(?<!the )(?<!my )\bstock\b(?! (?:is|has|left))",
    r"\b(?:go|choose) (?:\w+ )?the stock\b",
)
_FROM_PILE = (
    rf"{_GET}{_BETWEEN}(?:{_PILE}|<\w\w>|it\b)",
    rf"\b(?:take|pick up)\b(?!{_BETWEEN}{_STOCK})(?=\s*(?:[^\w\s]|$|\n|(?:or|and|because|since|as)\b))",
)
_DRAWS = {"stock": "|".join(_FROM_STOCK), "take": "|".join(_FROM_PILE), "pass": r"\b(?:pass(?:ing)?|decline|refuse)\b"}
_DENIED = re.compile(r"(?:\b(?:not|never|no|cannot|avoid|without|instead of|rather than)|n't)\b(?: [\w']+){0,3} ?$")
_REJECTED = re.compile(r" (?:would|could|might|does|doesn't|wouldn't|won't|isn't|is (?:not|too|risky|bad|a mistake))\b")
# A card with no verb is a discard only where little else is said.
_BARE = r"(?:\W|\b(?:the|my|i|choose|pick|play|answer|final|or|and)\b|<\w\w>)*"


class UnreadableReplyError(InputError):
    """The reply names no move, or more than one."""


def _plain(reply: str) -> str:
    def card(rank: str, suit: str) -> str:
        return f"<{_RANK_WORDS.get(rank.lower(), rank).replace('10', 'T')}{_SUIT_SIGNS.get(suit, suit[0])}>"

    text = re.sub(r"(?is)<(think\w*)>.*?</\1>", " ", reply).replace("’", "'")
    text = re.sub(
        r"</?\w+>(?<!<..>)|\\(?:boxed|text\w*)|(?<!\w)'|'(?!\w)|[*`#<>\"“”{}$\ufe0e\ufe0f]", "", text
    ).replace("_", " ")
    text = _SHORT.sub(lambda found: card(*found.groups()), text)
    text = _SUIT_FIRST.sub(lambda found: card(found[2], found[1]), text)
    return _SPELT.sub(lambda found: card(found[1], found[2] or found[3]), text).lower().strip()


def _affirmed(pattern: str, text: str) -> list[re.Match[str]]:
    return [
        found
        for found in re.finditer(pattern, text)
        if not _DENIED.search(text[max(found.start() - 60, 0) : found.start()])
        and not _REJECTED.match(text, found.end())
    ]


def _discards_in(text: str) -> set[str]:
    def cards(patterns: tuple[str, ...]) -> set[str]:
        found = [each for pattern in patterns for each in _affirmed(pattern, text)]
        others = (
            re.match(rf"(?:(?:,? (?:or|and)(?: maybe| perhaps)?|,| ?/){_FILLER}<\w\w>)*", text[each.end() :])
            for each in found
        )
        return {each[1] for each in found} | {card for more in others if more for card in re.findall(_CARD, more[0])}

    knocked, thrown = cards(_KNOCKS), cards(_DISCARDS)
    if not knocked and not thrown and re.fullmatch(_BARE, text):
        thrown = {found[1] for found in _affirmed(_CARD, text)}
    if _affirmed(_KNOCK_ALONE, text):
        knocked |= thrown
    either = re.search(r"\bor\b", text)  # "discard 5S or knock with 5S" is two moves, where "... and knock" is one
    return {f"knock {card.upper()}" for card in knocked} | {
        f"discard {card.upper()}" for card in (thrown if either else thrown - knocked)
    }


def _draws_in(text: str, position: Position) -> set[str]:
    named = {move for move, pattern in _DRAWS.items() if _affirmed(pattern, text)}
    if not named and re.fullmatch(
        r"\W*(?:i(?:'ll| will)? )?draw(?: a card)?\W*|\W*(?:the )?(?:stock|deck)(?: pile)?\W*", text
    ):
        named = {"stock"}
    if position.phase == "draw" and "stock" in named:
        named -= {"pass"}  # as in "pass on the seven, and draw from the stock"
    taken = {found[1].upper() for found in _affirmed(rf"{_GET}{_BETWEEN}{_CARD}", text)}
    return named | {f"take {card}" for card in taken - {position.top_discard}}


def read_move(reply: str, position: Position) -> str:
    """The one move that the reply names, legal or not. A line of "Move: ..." counts over the reasoning around it."""
    text = _plain(reply)
    for passages in (*(label.findall(text) for label in _LABELS), [text]):
        named = {
            move
            for passage in passages
            for move in (_discards_in(passage) if position.phase == "discard" else _draws_in(passage, position))
        }
        if len(named) == 1:
            return named.pop()
        if named:
            raise UnreadableReplyError(f"it names more than one move: {', '.join(sorted(named))}")
    raise UnreadableReplyError("it names no move that is open now")
