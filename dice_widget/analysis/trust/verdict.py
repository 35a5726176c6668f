"""Whether the PDP can be trusted. docs/method.md says how the thresholds were set."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from dice_widget.analysis.core.curves import Curves
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.stats.direction import (
    SLIGHT,
    against_share,
    resembling_share,
    widest_move,
)
from dice_widget.analysis.stats.support import mean_support
from dice_widget.analysis.stats.ties import Tie, tie_of
from dice_widget.analysis.trust.disagreement import Cause, cause_of
from dice_widget.data.memory import remembered
from dice_widget.models.model import Scale

Verdict = Literal[
    "negligible", "reliable", "noisy", "link-only", "extrapolated", "partial", "misleading"
]

# Sizes are shares of the standard deviation of the model's predictions.
#: The most importance that a negligible feature has, and that all features could have together.
_NEGLIGIBLE_ALONE, _NEGLIGIBLE_TOGETHER = 0.06, 0.11
#: Its PDP must also stay within this swing, however few rows lie at the ends.
_NEGLIGIBLE_SWING = 0.5
_MOST_AGAINST, _MOST_OPPOSED, _FEWEST_RESEMBLING = 0.1, 0.25, 0.25
#: A column that merely follows from the feature matters if the mean support is lower than this.
_LOW_SUPPORT = 0.75
IN_DOUBT: tuple[Verdict, ...] = ("partial", "misleading")
_HARMLESS: dict[Cause, Verdict] = {"none": "reliable", "scatter": "noisy", "link": "link-only"}


@dataclass(frozen=True)
class Judgement:
    """
    Attributes
    ----------
    parallel_scale : {"link", "log"} or None
        Where the curves of a link-only effect are parallel.
    tie : Tie or None
        The columns that make an extrapolated PDP so.
    """

    verdict: Verdict
    parallel_scale: Scale | None = None
    tie: Tie | None = None


@remembered
def judgement_of(subject: Subject, curves: Curves) -> Judgement:
    if is_negligible(subject, curves):
        return Judgement("negligible")
    cause, scale = cause_of(subject, curves)
    if cause == "interaction":
        is_misleading = (
            against_share(curves, SLIGHT) >= _MOST_AGAINST
            or resembling_share(curves) < _FEWEST_RESEMBLING
            # A PDP that is mostly noise can agree with rows that go opposite ways.
            or min(widest_move(curves).going(sign)[0] for sign in (1, -1)) >= _MOST_OPPOSED
        )
        return Judgement("misleading" if is_misleading else "partial")
    tie = tie_of(subject, curves.grid.feature.name, curves.output)
    if tie and (tie.kind != "derived" or mean_support(subject, curves) < _LOW_SUPPORT):
        return Judgement("extrapolated", tie=tie)
    return Judgement(_HARMLESS[cause], scale)


def is_in_doubt(subject: Subject, curves: Curves) -> bool:
    """Whether there is disagreement worth placing and explaining."""
    return judgement_of(subject, curves).verdict in IN_DOUBT


def is_negligible(subject: Subject, curves: Curves) -> bool:
    swing = np.ptp(curves.pdp[curves.density > 0]) - curves.noise
    is_flat = swing <= _NEGLIGIBLE_SWING * subject.spread(curves.output, curves.scale)
    return bool(is_flat and curves.importance <= _negligible_size(subject, curves))


def acts_only_when_missing(subject: Subject, curves: Curves) -> bool:
    """The verdict is on the curves, and a model may use the feature only when it is missing."""
    if curves.missing_ice is None or not is_negligible(subject, curves):
        return False
    blank = float(curves.weights @ np.isnan(curves.grid.feature.at(curves.rows)))
    shifts = curves.missing_ice - curves.ice @ curves.density
    size = np.sqrt(blank * (1 - blank) * (curves.weights @ shifts**2))
    return bool(size - curves.noise > _negligible_size(subject, curves))


def _negligible_size(subject: Subject, curves: Curves) -> float:
    each = _NEGLIGIBLE_TOGETHER / np.sqrt(max(len(subject.dataset.varying), 1))
    return min(_NEGLIGIBLE_ALONE, each) * subject.spread(curves.output, curves.scale)
