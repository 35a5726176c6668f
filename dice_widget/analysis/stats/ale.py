"""Accumulated local effects: an average that moves each row only near its own value."""

from __future__ import annotations

import numpy as np

from dice_widget.analysis.core.curves import Curves, read_only, row_blocks, totals
from dice_widget.data.grids.default import nearest_index
from dice_widget.data.memory import remembered
from dice_widget.data.tables.base import Floats


@remembered
def accumulated_local_effects(curves: Curves) -> Floats:
    """The ALE, shifted to the PDP's mean so that the two can be laid over each other."""
    shape = _between_levels(curves) if curves.grid.feature.is_category else _along_axis(curves)
    return read_only(shape + curves.density @ (curves.pdp - shape))


def _along_axis(curves: Curves) -> Floats:
    x, ice = curves.grid.x, curves.ice
    own = curves.grid.own_x(curves.rows)
    members = np.flatnonzero((own >= x[0]) & (own <= x[-1]) & (curves.weights > 0))
    if not len(members):
        return np.full(len(x), np.nan)
    members = members[np.argsort(own[members])]
    own = own[members]
    # A row exactly on a grid point counts for the steps on both sides of it.
    firsts, stops = np.searchsorted(own, x[:-1]), np.searchsorted(own, x[1:], side="right")
    held = np.flatnonzero(stops > firsts)
    # A step without rows borrows the nearest ones, or a fine grid would flatten the curve.
    sources = held[nearest_index(x[held], x[:-1])]
    steps = np.zeros(len(x))
    for step, source in enumerate(sources):
        rows = members[firsts[source] : stops[source]]
        weights = curves.weights[rows]
        steps[step + 1] = weights @ (ice[rows, step + 1] - ice[rows, step]) / weights.sum()
    return steps.cumsum()


def _between_levels(curves: Curves) -> Floats:
    """Levels have no neighbours, so each pair is compared on the rows that hold either."""
    own, size = curves.grid.nearest(curves.rows), len(curves.grid)
    sums = np.zeros((size, size))
    for block in row_blocks(curves.ice):
        by_level = (own[block] == np.arange(size)[:, None]) * curves.weights[block]
        sums += by_level @ curves.ice[block]
    shares = totals(own, curves.weights, size)
    moves = sums - np.diag(sums)[:, None]
    pair_shares = shares[:, None] + shares
    steps = (moves - moves.T) / np.where(pair_shares > 0, pair_shares, 1)
    return curves.density @ steps
