"""The words for verdicts, shares and sizes, the same wherever they appear."""

from __future__ import annotations

import numpy as np

from dice_widget.analysis.core.curves import Curves
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.trust.verdict import Verdict
from dice_widget.data.dataset import Dataset

HEADLINES: dict[Verdict, str] = {
    "negligible": "Negligible",
    "reliable": "Reliable",
    "noisy": "Reliable on average",
    "extrapolated": "Extrapolated",
    "link-only": "Only the link bends the curves",
    "partial": "Partly reliable",
    "misleading": "Misleading",
}


def scope_notes(subject: Subject, curves: Curves) -> list[str]:
    """What the curves leave out."""
    dataset = subject.dataset
    sample = sample_words(dataset) if len(dataset.rows) < dataset.full.n_rows else ""
    return [note for note in (sample, curves.grid.note) if note]


def sample_words(dataset: Dataset) -> str:
    n_rows, n_skipped = dataset.full.n_rows, len(dataset.skipped)
    weights = dataset.full_weights
    is_weighted = weights is not None and np.ptp(np.delete(weights, dataset.skipped))
    rows = counted(n_rows - n_skipped, "weighted row" if is_weighted else "row")
    if n_skipped:
        rows += f" (the model skips {counted(n_skipped, 'row')} with blanks)"
    return f"a random sample of {len(dataset.rows):,} of {rows}" if dataset.is_sampled else rows


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def amount(size: float) -> str:
    """A size in the prediction's units, to two digits."""
    rounded = float(f"{size:.2g}")
    return f"{rounded:,.0f}" if 10 <= abs(rounded) < 1e15 else f"{rounded:g}"


def percent(share: float) -> str:
    """Never 0% or 100% for what is only close to them."""
    if 0 < share <= 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"
