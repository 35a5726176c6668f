"""Whether the PDP can be trusted."""

from __future__ import annotations

from typing import Literal

import numpy as np

from dice_widget.analysis.core.curves import Curves
from dice_widget.analysis.core.subject import Subject
from dice_widget.data.memory import remembered
from dice_widget.kernels.progress import step

Verdict = Literal[
    "negligible", "reliable", "noisy", "extrapolated", "link-only", "misleading", "partial"
]

#: Of the standard deviation of the model's predictions.
NEGLIGIBLE_IMPORTANCE = 0.06
RELIABLE_BELOW = 0.05
MISLEADING_ABOVE = 0.5


def is_in_doubt(subject: Subject, curves: Curves) -> bool:
    """Whether there is disagreement worth placing and explaining."""
    return verdict_of(subject, curves) in ("partial", "misleading")


def acts_only_when_missing(subject: Subject, curves: Curves) -> bool:
    """The verdict is on the curves, and a model may use the feature only when it is missing."""
    if curves.missing_ice is None or verdict_of(subject, curves) != "negligible":
        return False
    shifts = curves.missing_ice - curves.ice @ curves.density
    size = float(np.sqrt(curves.weights @ shifts**2))
    return not is_negligible(subject, curves, size - curves.noise)


def is_negligible(subject: Subject, curves: Curves, size: float) -> bool:
    return size <= NEGLIGIBLE_IMPORTANCE * subject.spread(curves.output, curves.scale)


@remembered
def link_missed_share(subject: Subject, curves: Curves) -> float:
    """What the PDP of the same rows hides on the link scale."""
    with step(0, 1):  # a watcher must not take these for a preview of the curves at hand
        linked = subject.curves(curves.grid, curves.output, "link")
    if len(linked.rows) > len(curves.rows):
        linked = linked.subset(linked.members(curves.rows))
    # Curves that clipping has flattened are parallel, but show nothing of the effect.
    return linked.missed_share if linked.importance else 1.0


@remembered
def verdict_of(subject: Subject, curves: Curves) -> Verdict:
    if is_negligible(subject, curves, curves.importance):
        return "negligible"
    if curves.missed_share < RELIABLE_BELOW:
        return "reliable"
    is_bent = curves.scale == "response" and subject.model.has_link
    if is_bent and link_missed_share(subject, curves) < RELIABLE_BELOW:
        return "link-only"
    return "misleading" if curves.missed_share > MISLEADING_ABOVE else "partial"
