"""Write a review as one HTML page, whose hands can be stepped through."""

from typing import Any

from gin_agents.analysis.review import HandReview, ReviewSummary
from gin_agents.reporting.pages import for_viewer, html_table, paragraph, write_report_page
from gin_env.io.errors import counted
from gin_env.io.files import PathLike


def write_review_page(summary: ReviewSummary, path: PathLike) -> None:
    sections = [paragraph(line) for line in summary.findings()]
    hands = summary.kept
    if len(hands) < summary.hands:
        shown = f"{len(hands):,} of the {summary.hands:,} hands"
        sections.append(paragraph(f"This page shows {shown}: the first, and those with the costliest moves.", "note"))
    finished = [hand for hand in hands if hand.record.result]
    if len(finished) < len(hands):
        sections.append(paragraph("An unfinished hand is not shown, as its match may go on.", "note"))
    if summary.listed:
        sections.append(html_table(summary.hand_table()))
    write_report_page(path, "Oklahoma Gin review", sections, [_viewed(hand) for hand in finished])


def _viewed(hand: HandReview) -> dict[str, Any]:
    notes: dict[int, dict[str, Any]] = {at: {"chance": chance} for at, chance in hand.match_chances.items()}
    for each in hand.found:
        mistake = {"better": each.suggested, "cost": each.cost and each.cost.mean, "reasons": each.reasons}
        notes[each.move_number] = notes.get(each.move_number, {}) | mistake
    title = f"Hand {hand.number}: {counted(len(hand.found), 'mistake' if hand.errors else 'disagreement')}"
    listed = [{"at": number - 1} | note for number, note in sorted(notes.items())]
    return for_viewer(hand.record, title, hand.seat, listed)
