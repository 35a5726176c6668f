"""The verdict as a sentence. It describes the model, and claims nothing about the world."""

from __future__ import annotations

import numpy as np

from dice_widget.analysis.curves import Curves
from dice_widget.analysis.ranges import unreliable_stretches
from dice_widget.analysis.subject import Subject
from dice_widget.analysis.support import support_of
from dice_widget.analysis.verdict import Verdict, is_negligible, verdict_of
from dice_widget.data.grid import Grid

HEADLINES: dict[Verdict, str] = {
    "negligible": "Negligible",
    "reliable": "Reliable",
    "link-only": "Only the link bends the curves",
    "partial": "Partly reliable",
    "misleading": "Misleading",
}
#: The mean support below which the sentence mentions it.
LOW_SUPPORT = 0.85


def verdict_sentence(subject: Subject, curves: Curves, *, with_support: bool = True) -> str:
    verdict = verdict_of(subject, curves)
    clauses = [_finding(subject, curves, verdict), _missing_clause(subject, curves, verdict)]
    if with_support and verdict != "negligible":
        clauses.append(_support_clause(subject, curves))
    return f"{HEADLINES[verdict]}: {'; '.join(filter(None, clauses))}."


def scope_notes(subject: Subject, curves: Curves) -> list[str]:
    """What the curves leave out."""
    dataset = subject.dataset
    sample = f"a random sample of {len(dataset.rows):,} of {dataset.full.n_rows:,} rows"
    return [note for note in (sample if dataset.is_sampled else "", curves.grid.note) if note]


def percent(share: float) -> str:
    return "under 1%" if 0 < share < 0.005 else f"{share:.0%}"


def _finding(subject: Subject, curves: Curves, verdict: Verdict) -> str:
    hides = f"the PDP hides {percent(curves.missed_share)} of this feature's effect"
    if verdict == "negligible":
        return "this feature barely moves the model's predictions"
    if verdict == "reliable":
        return (
            f"the curves run parallel, and {hides}"
            if curves.hidden
            else "the curves run parallel, so the PDP hides nothing"
        )
    if verdict == "link-only":
        link = subject.model.scoring.raw_quantity
        return f"{hides} on this scale, but on the {link} scale they run parallel"
    return f"{hides}, {_where(curves.grid, unreliable_stretches(subject, curves))}"


def _where(grid: Grid, stretches: list[tuple[int, int]]) -> str:
    if stretches == [(0, len(grid) - 1)]:
        return "across all levels" if grid.feature.is_category else "across the whole range"
    if grid.feature.is_category:
        points = [point for first, last in stretches for point in range(first, last + 1)]
        more = [f"{len(points) - 3} more levels"] if len(points) > 4 else []
        return "mostly at " + _listed([grid.text(p) for p in points[: 3 if more else 4]] + more)
    ends = [(grid.text(first), grid.text(last)) for first, last in stretches]
    return "mostly " + _listed([f"at {a}" if a == b else f"from {a} to {b}" for a, b in ends])


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _missing_clause(subject: Subject, curves: Curves, verdict: Verdict) -> str:
    """The verdict is on the curves, and a model may use the feature only when it is missing."""
    if verdict != "negligible" or curves.missing_ice is None:
        return ""
    shifts = curves.missing_ice - curves.ice @ curves.density
    if is_negligible(subject, curves, float(np.sqrt(curves.weights @ shifts**2)) - curves.noise):
        return ""
    return "a missing value, though, does move them"


def _support_clause(subject: Subject, curves: Curves) -> str:
    plausible = curves.density @ support_of(subject, curves)
    if plausible >= LOW_SUPPORT:
        return ""
    return f"{percent(1 - plausible)} of the rows it averages over are unlike any in the data"
