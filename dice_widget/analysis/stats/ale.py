"""Accumulated local effects: an average that moves each row only near its own value."""

from __future__ import annotations

import numpy as np

from dice_widget.analysis.core.curves import Curves, normalised, row_blocks, totals
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.stats.support import plausibility
from dice_widget.data.memory import remembered
from dice_widget.data.tables.base import Floats, read_only

#: A step is read on about this many rows to each side, but on a share of them within these bounds.
_NEIGHBOURS, _REACH = 150, (0.02, 0.2)
#: This nearest part of them is left out. A learner puts its steps beside the rows whose noise it
#: has memorised, and adding up those rows' own steps would show a trend where there is none.
_GAP = 0.25
#: The weight of a neighbour that the step would make unrealistic: it counts only if all are such.
_LAST_RESORT = 1e-12


@remembered
def accumulated_local_effects(subject: Subject, curves: Curves) -> Floats:
    """The ALE, shifted to the PDP's mean so that the two can be laid over each other."""
    is_category = curves.grid.feature.is_category
    shape = _between_levels(curves) if is_category else _along_axis(subject, curves)
    return read_only(shape + curves.density @ (curves.pdp - shape))


def _along_axis(subject: Subject, curves: Curves) -> Floats:
    x, ice = curves.grid.x, curves.ice
    own = curves.grid.own_x(curves.rows)
    members = np.flatnonzero((own >= x[0]) & (own <= x[-1]) & (curves.weights > 0))
    if not len(members):
        return np.full(len(x), np.nan)
    # Rows with equal values come in random order, so that any part of them is a fair one.
    members = np.random.default_rng(0).permutation(members)
    members = members[np.argsort(own[members], kind="stable")]
    reached = np.append(0, normalised(curves.weights[members]).cumsum())
    # Where each step lies among the rows, by the share of them below its middle.
    places = reached[np.searchsorted(own[members], x[:-1] / 2 + x[1:] / 2)]
    reach = np.clip(_NEIGHBOURS / len(members), *_REACH)
    group_of, plausible = plausibility(subject, curves)
    trust = np.where(plausible[:, :-1] | plausible[:, 1:], 1, _LAST_RESORT)
    steps = np.zeros(len(x))
    for step, place in enumerate(places):
        first, stop = np.searchsorted(reached, [place - reach, place + reach])
        near = slice(max(first - 1, 0), stop + 1)
        away = (reached[near] - place) / reach
        weights = np.diff(np.sign(away) * (np.clip(np.abs(away), _GAP, 1) - _GAP))
        rows = members[near][: len(weights)]
        weights *= trust[group_of[rows], step]
        steps[step + 1] = normalised(weights) @ (ice[rows, step + 1] - ice[rows, step])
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
