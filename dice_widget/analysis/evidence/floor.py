"""The noise floor: how far the curves disagree when the learner is given no interaction."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from dice_widget.analysis.core.curves import Curves
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.evidence.refits import Counts, Data, Refits, simulated_data
from dice_widget.analysis.stats.derivative import Window, change_of
from dice_widget.data.tables.base import Floats, read_only
from dice_widget.kernels.progress import span

#: The chance that a refit without interaction passes the test, if it were the only condition.
FALSE_ALARMS = 0.05
#: The additive model is not the truth, so the floor is itself off by some factor.
LEAST_RATIO = 1.3
#: Across this share of the axis a learner's wiggles cancel, and a gradual interaction adds up.
WIDE_WINDOW = 0.4
#: Slopes whose variance is this many times the floor's are plainly above it.
_PLAIN_RATIO = 2.0


@dataclass(frozen=True, eq=False)
class Floor:
    """
    Attributes
    ----------
    change_std : ndarray of shape (G,)
        The floor, as a spread of the change across the window.
    ratio : float
        The disagreement of the refit to the observed outcomes, over the mean of the others.
    interacts : bool
    wide_change_std : ndarray of shape (G,) or None
        The floor across `WIDE_WINDOW`, if it takes that to show a real interaction above it.
    """

    change_std: Floats
    ratio: float
    interacts: bool
    wide_change_std: Floats | None = None


def measure_floor(
    subject: Subject, curves: Curves, window: Window, refits: Refits, counts: Counts
) -> Floor:
    changes = [change_of(curves.grid, each) for each in (window, WIDE_WINDOW)]

    def measure(refit: Subject) -> tuple[float, Floats]:
        own = refits.curves_like(curves, refit)
        return own.hidden, np.square([change.std(own) for change in changes])

    # The user's model may have seen other rows, or more. This refit has seen the same as the rest.
    with span(0, 0.1):
        [(observed, _)] = refits.map(Data.OBSERVED, 1, measure)
    with span(0.1, 1):
        measured = refits.map(simulated_data(subject, curves.scale), counts.simulated, measure)
    nulls, variances = (np.array(column) for column in zip(*measured, strict=True))
    variance = variances.mean(axis=0)
    if not (curves.hidden and observed):
        return Floor(read_only(np.sqrt(variance[0])), 0.0, False)
    ratio = observed / nulls.mean() if nulls.any() else np.inf
    interacts = bool(ratio > LEAST_RATIO) and _stands_out(observed, nulls)
    # Drawn so that the user's curves stand to the floor as those of the refit do.
    floors = read_only(np.sqrt(variance * curves.hidden / observed))
    interacts = interacts and not _is_link(subject, curves)
    narrow, wide = (
        np.square(change.std(curves)).sum() / (np.square(floor).sum() or np.inf)
        for change, floor in zip(changes, floors, strict=True)
    )
    is_gradual = interacts and narrow < min(wide, _PLAIN_RATIO)
    return Floor(floors[0], float(ratio), interacts, floors[1] if is_gradual else None)


def _stands_out(observed: float, nulls: Floats) -> bool:
    """A t-test of one more draw. The cube root makes sums of squares close to normal."""
    roots, count = np.cbrt(nulls), len(nulls)
    reach = stdtrit(count - 1, 1 - FALSE_ALARMS) * roots.std(ddof=1) * np.sqrt(1 + 1 / count)
    return bool(np.cbrt(observed) > roots.mean() + reach)


def _is_link(subject: Subject, curves: Curves) -> bool:
    """Whether the model is additive in its raw score, so that it can hold no interaction."""
    if curves.scale == "link" or not subject.model.has_raw_score:
        return False
    return not subject.curves(curves.grid, curves.output, "link").hidden
