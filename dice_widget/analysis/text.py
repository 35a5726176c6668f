"""The verdict as a sentence. It describes the model, and claims nothing about the world."""

from __future__ import annotations

import numpy as np

from dice_widget.analysis.core.curves import Curves
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.ruletree.rules import listed
from dice_widget.analysis.stats.support import support_of
from dice_widget.analysis.trust.ranges import unreliable_stretches
from dice_widget.analysis.trust.verdict import (
    Verdict,
    acts_only_when_missing,
    is_in_doubt,
    link_missed_share,
    verdict_of,
)
from dice_widget.data.dataset import Dataset
from dice_widget.data.grids.grid import Grid

HEADLINES: dict[Verdict, str] = {
    "negligible": "Negligible",
    "reliable": "Reliable",
    "noisy": "Reliable on average",
    "extrapolated": "Extrapolated",
    "link-only": "Only the link bends the curves",
    "partial": "Partly reliable",
    "misleading": "Misleading",
}
#: The mean support below which the sentence mentions it.
LOW_SUPPORT = 0.92
_LEVELS_NAMED = 3


def verdict_sentence(subject: Subject, curves: Curves) -> str:
    verdict = verdict_of(subject, curves)
    clauses = [_finding(subject, curves, verdict)]
    if acts_only_when_missing(subject, curves):
        clauses.append("a missing value, though, does move them")
    if verdict != "negligible":
        clauses.append(_support_clause(subject, curves))
    if subject.model.is_noisy and is_in_doubt(subject, curves):
        clauses.append("the model's random noise counts as disagreement")
    return f"{HEADLINES[verdict]}: {'; '.join(filter(None, clauses))}."


def scope_notes(subject: Subject, curves: Curves) -> list[str]:
    """What the curves leave out."""
    dataset = subject.dataset
    sample = sample_words(dataset) if len(dataset.rows) < dataset.full.n_rows else ""
    return [note for note in (sample, curves.grid.note) if note]


def sample_words(dataset: Dataset) -> str:
    n_rows, n_skipped = dataset.full.n_rows, len(dataset.skipped)
    rows = counted(n_rows - n_skipped, "weighted row" if np.ptp(dataset.weights) else "row")
    if n_skipped:
        rows += f" (the model skips {counted(n_skipped, 'row')} with blanks)"
    return f"a random sample of {len(dataset.rows):,} of {rows}" if dataset.is_sampled else rows


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def amount(size: float) -> str:
    """A size in the prediction's units, to two digits."""
    rounded = float(f"{size:.2g}")
    return f"{rounded:,.0f}" if 10 <= abs(rounded) < 1e15 else f"{rounded:g}"


def percent(share: float) -> str:
    """Never 0% or 100% for what is only close to them."""
    if 0 < share <= 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"


def _finding(subject: Subject, curves: Curves, verdict: Verdict) -> str:
    if verdict == "negligible":
        return _no_effect(curves)
    if verdict == "link-only":
        return _link_effect(subject, curves)
    hides = f"the PDP hides {percent(curves.missed_share)} of the effect"
    if verdict != "reliable":
        return f"{hides}, {_where(curves.grid, unreliable_stretches(subject, curves))}"
    if np.count_nonzero(curves.weights) == 1:
        return "only one row counts, so the PDP is that row's curve"
    if curves.hidden:
        return f"the curves run nearly parallel, and {hides}"
    return "the curves run parallel, so the PDP hides nothing"


def _no_effect(curves: Curves) -> str:
    moves = "barely moves" if curves.importance else "does not move"
    # The model may well use values that the grid leaves out.
    where = "across these levels" if curves.grid.feature.is_category else "over this range"
    return f"{where} the feature {moves} the model's predictions"


def _link_effect(subject: Subject, curves: Curves) -> str:
    model, left = subject.model, link_missed_share(subject, curves)
    scale = model.scoring.raw_quantity if model.has_raw_score else "clipped log-odds"
    there = percent(left) if left else "nothing"
    return f"the PDP hides {percent(curves.missed_share)} here, {there} on the {scale} scale"


def _where(grid: Grid, stretches: list[tuple[int, int]]) -> str:
    if stretches == [(0, len(grid) - 1)]:
        return "across all levels" if grid.feature.is_category else "across the whole range"
    if grid.feature.is_category:
        levels = [grid.text(level) for level, _ in stretches]
        if len(levels) > _LEVELS_NAMED + 1:
            levels[_LEVELS_NAMED:] = [f"{len(levels) - _LEVELS_NAMED} more levels"]
        return "mostly at " + listed(levels)
    ends = [(grid.text(first), grid.text(last)) for first, last in stretches]
    return "mostly " + listed([f"at {a}" if a == b else f"from {a} to {b}" for a, b in ends])


def _support_clause(subject: Subject, curves: Curves) -> str:
    plausible = float(curves.density @ support_of(subject, curves))
    if plausible >= LOW_SUPPORT:
        return ""
    return f"{percent(1 - plausible)} of the rows it averages are unlike the data"
