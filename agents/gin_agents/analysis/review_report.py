"""Present a review for people to read. It lists at most `top` of the worst moves."""

import math
import sys
from collections.abc import Iterator
from typing import Any

from gin_agents.analysis.mistakes import Disagreement, HandReview
from gin_agents.analysis.review_summary import MOST_HANDS_LISTED, ReviewSummary
from gin_agents.estimates import show
from gin_agents.reporting.blocks import Block, Hands, Note, Prose, TextTable
from gin_agents.reporting.pages import for_viewer
from gin_env import arrange
from gin_env.io.errors import counted, worded
from gin_env.render.words import position_line, spread_text

_MOST_PLAYERS = 4


def text_blocks(summary: ReviewSummary, top: int) -> list[Block]:
    blocks: list[Block] = list(map(Prose, _findings(summary)))
    if summary.listed:
        blocks += ["", _hand_table(summary)]
    listed = summary.strongest[:top]
    for each in listed:
        blocks += _disagreement_lines(each, summary.adviser)
    if summary.disagreements > len(listed):
        blocks += ["", f"Those are {len(listed)} of {summary.disagreements:,}; {worded('--top', 'rows()')} lists more."]
    return blocks


def page_blocks(summary: ReviewSummary, top: int) -> list[Block]:
    blocks: list[Block] = list(map(Prose, _findings(summary)))
    worst = {each.hand for each in summary.strongest[:top]}
    hands = [hand for at, hand in enumerate(summary.kept) if at < MOST_HANDS_LISTED or hand.number in worst]
    if len(hands) < summary.hands:
        shown = f"{len(hands):,} of the {summary.hands:,} hands"
        blocks.append(Note(f"This page shows {shown}: the first, and those with the costliest moves."))
    finished = [hand for hand in hands if hand.record.result]
    if len(finished) < len(hands):
        blocks.append(Note("An unfinished hand is not shown, as its match may go on."))
    blocks.append(Hands(list(map(_viewed, finished))))
    return [*blocks, _hand_table(summary)] if summary.listed else blocks


def _findings(summary: ReviewSummary) -> list[str]:
    decisions = f"{summary.disagreements:,} of {summary.decisions:,} decisions in {counted(summary.hands, 'hand')}"
    lines = ["Interrupted: this review is partial."] if summary.interrupted else []
    if summary.worlds:
        lines.append(f"{decisions} were clearly worse than the best.")
        lines += [_losses_of(name, summary) for name in list(summary.errors_by)[:_MOST_PLAYERS]]
        lines.append(f"On up to {summary.worlds:,} worlds, {summary.adviser} played each move out for both sides.")
    else:
        lines.append(f"{summary.adviser} disagrees with {decisions}.")
    if summary.listed:
        points, luck = summary.points_and_luck
        whom = " and ".join(dict.fromkeys(hand.player for hand in summary.listed))
        lines.append(f"For {whom} the result was {points:+,.0f} points, and the luck of the stock {luck:+,.0f}.")
    if rates := summary.points_per_hand:
        lines.append(f"That is {show(rates[0], '+.1f')} a hand, and {show(rates[1], '+.1f')} without the luck.")
    return lines


def _losses_of(name: str, summary: ReviewSummary) -> str:
    errors = summary.errors_by[name]
    lost = summary.lost_by.get(name, 0.0)
    line = f"For {name} they cost {lost:.1f} points, or {lost / errors.count:.2f} a decision."
    if errors.count < 2:
        return line
    return f"{line} With the smaller slips, the error rate is {show(errors.estimate(), '.2f')} points a decision."


def _hand_table(summary: ReviewSummary) -> TextTable:
    names = list(summary.errors_by)[:_MOST_PLAYERS]
    rows = [
        [
            str(hand.number),
            hand.player,
            "–" if hand.points is None else f"{hand.points:+}",
            "–" if hand.points is None else f"{hand.luck:+.1f}",
            *(f"{hand.lost(name):.1f}" if name in map(hand.label, hand.movers) else "–" for name in names),
        ]
        for hand in summary.listed
    ]
    return TextTable("By hand", ["hand", "for", "points", "luck", *(f"lost by {name}" for name in names)], rows, 2)


def _disagreement_lines(each: Disagreement, adviser: str) -> Iterator[str]:
    yield ""
    yield f"Hand {each.hand}, move {each.move_number}: {position_line(each.position)}"
    yield f"  {spread_text(arrange(each.position.hand))}"
    opinion = "the playouts favour" if each.cost else f"{adviser} prefers"
    yield f"  {each.player} played {each.played}; {opinion} {each.suggested}{_strength(each)}"
    yield from (f"    {reason}" for reason in each.reasons)


def _strength(each: Disagreement) -> str:
    if each.cost:
        return f", by {show(each.cost, '.1f')} points"
    if not math.isfinite(each.gap):
        return ""
    times = math.exp(min(each.gap, 20))
    return f" ({'over 1,000' if times > 1000 else f'{times:,.1f}'} to 1)"


def _viewed(hand: HandReview) -> dict[str, Any]:
    notes: dict[int, dict[str, Any]] = {at: {"chance": chance} for at, chance in hand.match_chances.items()}
    for each in hand.found:
        mistake = {"better": each.suggested, "cost": each.cost and each.cost.mean, "reasons": each.reasons}
        mistake["weight"] = min(each.weight, sys.float_info.max)
        notes[each.move_number] = notes.get(each.move_number, {}) | mistake
    title = f"Hand {hand.number}: {counted(len(hand.found), 'mistake' if hand.errors else 'disagreement')}"
    listed = [{"at": number - 1} | note for number, note in sorted(notes.items())]
    return for_viewer(hand.record, title, hand.seat, listed)
