"""Where on the grid the curves disagree."""

from __future__ import annotations

import numpy as np

from dice_widget.analysis.core.curves import Curves, normalised
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.stats.derivative import DEFAULT_WINDOW, change_of
from dice_widget.analysis.stats.intervals import best_intervals
from dice_widget.analysis.trust.verdict import is_in_doubt
from dice_widget.data.memory import remembered
from dice_widget.data.tables.base import Floats

Interval = tuple[int, int]

_MOST_RANGES = 3
_FEW_POINTS = 5
_SLIVER = 0.075
#: By how much a range's share of the disagreement must exceed its share of the axis,
_RANGE_COST = 0.06
#: and all ranges' together. Below that, or if they hold too little, it is spread evenly.
_LEAST_EXCESS = 0.2
_LEAST_HELD = 0.5
#: A range ends where it falls to the first of these shares of its peak that leaves enough held.
_SHOULDERS = (0.35, 0.25, 0.15, 0.0)
#: Ranges do not stand out if they hold this share of the rows, or several this share of the axis.
_MOST_OF_ROWS, _MOST_OF_AXIS = 0.8, 0.4
#: A level must have this much of the worst level's variance to be named beside it.
_OF_WORST_LEVEL = 0.25


def unreliable_stretches(subject: Subject, curves: Curves) -> list[Interval]:
    """The first and last grid point of each stretch where the disagreement stands out.

    Stretches come in order. A level is a stretch by itself, and the worst comes first.
    """
    if not is_in_doubt(subject, curves):
        return []
    return list(_stretches(curves))


@remembered
def _stretches(curves: Curves) -> list[Interval]:
    change, size = change_of(curves.grid, DEFAULT_WINDOW), len(curves.grid)
    spread = change.std(curves) / change.spans
    is_category = curves.grid.feature.is_category
    lengths = np.gradient(curves.grid.x)
    # One odd level also moves the mean that all others are measured from. Squares play that down.
    held = normalised(spread**2 if is_category else spread * lengths)
    excess = held - normalised(lengths)
    found = _levels(held, excess) if is_category else _ranges(excess)
    if _total(excess, found) < _LEAST_EXCESS or _total(held, found) < _LEAST_HELD:
        return []
    if is_category:
        return found
    options = ([_trimmed(spread, run, shoulder) for run in found] for shoulder in _SHOULDERS)
    found = _widened(next(runs for runs in options if _total(held, runs) >= _LEAST_HELD), size)
    is_scattered = len(found) > 1 and _total(normalised(lengths), found) > _MOST_OF_AXIS
    is_most_rows = size > _FEW_POINTS and _total(curves.density, found) > _MOST_OF_ROWS
    return [] if is_scattered or is_most_rows else found


def _levels(held: Floats, excess: Floats) -> list[Interval]:
    is_named = (excess > 0) & (held >= _OF_WORST_LEVEL * held.max())
    order = np.argsort(-held.round(9), kind="stable")
    return [(level, level) for level in order[is_named[order]].tolist()]


def _ranges(excess: Floats) -> list[Interval]:
    runs = sorted(best_intervals(excess, _RANGE_COST), key=lambda run: -_total(excess, [run]))
    return sorted(runs[:_MOST_RANGES])


def _trimmed(spread: Floats, run: Interval, shoulder: float) -> Interval:
    """Without the low shoulders of a peak, which come and go from one fit to the next."""
    inside = spread[run[0] : run[1] + 1]
    high = run[0] + np.flatnonzero(inside >= shoulder * inside.max())
    return int(high[0]), int(high[-1])


def _total(shares: Floats, stretches: list[Interval]) -> float:
    return sum(float(shares[first : last + 1].sum()) for first, last in stretches)


def _widened(stretches: list[Interval], size: int) -> list[Interval]:
    """A lone point's slope comes from its neighbours, so they belong to its range.

    So does a sliver at the end of the axis, where a tree has too few rows to split.
    """
    joined: list[Interval] = []
    for first, last in stretches:
        if first == last:
            first, last = max(first - 1, 0), min(last + 1, size - 1)
        sliver = min((last - first) / 4, _SLIVER * size)
        first, last = 0 if first < sliver else first, size - 1 if size - 1 - last < sliver else last
        if joined and first <= joined[-1][1]:
            first = joined.pop()[0]
        joined.append((first, last))
    return joined
