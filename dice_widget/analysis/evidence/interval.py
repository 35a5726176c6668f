"""A confidence interval for the shape of the PDP, from refits to random halves of the rows."""

from __future__ import annotations

import numpy as np
from scipy.special import stdtrit

from dice_widget.analysis.core.curves import Curves, centred, totals
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.evidence.refits import Counts, Data, Refits
from dice_widget.data.tables.base import Floats, read_only
from dice_widget.kernels.progress import span

LEVEL = 0.95


def measure_margin(subject: Subject, curves: Curves, refits: Refits, counts: Counts) -> Floats:
    """(G,) Half the width of the interval.

    Fits to random halves vary around their mean about as much as a fit to all the rows varies
    from one sample to the next: this is the delete-half jackknife. Unlike a bootstrap sample, a
    half holds no copies of a row, which would mislead early stopping and nearest neighbours.
    """

    def shape(refit: Subject) -> Floats:
        return centred(refits.curves_like(curves, refit).pdp.copy(), curves.density)

    with span(0, 0.1):
        [whole] = refits.map(Data.OBSERVED, 1, shape)
    with span(0.1, 1):
        halves = np.array(refits.map(Data.HALF, counts.halves, shape))
    variance = _with_lone_levels(subject, curves, halves.var(axis=0, ddof=1))
    error = np.sqrt(variance + _variance_from_rows(curves))
    margin = stdtrit(counts.halves - 1, (1 + LEVEL) / 2) * error
    # Halves agree on an effect that they are all too small to learn. That does not make it sure.
    return read_only(np.maximum(margin, np.abs(whole - halves.mean(axis=0))))


def _variance_from_rows(curves: Curves) -> Floats:
    """Another sample would also average the curves of other rows."""
    variance = np.zeros(len(curves.grid))
    for block, residuals in curves.residual_blocks():
        variance += curves.weights[block] ** 2 @ np.square(residuals, out=residuals)
    return variance


def _with_lone_levels(subject: Subject, curves: Curves, variance: Floats) -> Floats:
    """The only row of a level is in every half, so the other levels must tell what it is worth."""
    grid, rows = curves.grid, subject.outcome.rows
    if not (grid.feature.is_category or grid.feature.is_coded):
        return variance
    counts = totals(grid.nearest(rows), np.ones(len(rows)), len(grid))
    is_lone = counts < 2
    if is_lone.all():
        return variance
    return np.where(is_lone, np.maximum(variance, (variance * counts)[~is_lone].mean()), variance)
