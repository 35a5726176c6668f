"""Where on the grid the curves disagree."""

from __future__ import annotations

import numpy as np

from dice_widget.analysis.change import DEFAULT_WINDOW, Change
from dice_widget.analysis.curves import Curves
from dice_widget.analysis.subject import Subject
from dice_widget.analysis.verdict import is_in_doubt

_MOST_RANGES = 3
_OF_PEAK = 0.4
_EVEN_SHARE = 0.6


def unreliable_stretches(subject: Subject, curves: Curves) -> list[tuple[int, int]]:
    """The first and last grid point of each stretch, in order."""
    if not is_in_doubt(subject, curves):
        return []
    return curves.remember("stretches", lambda: _stretches(curves))


def _stretches(curves: Curves) -> list[tuple[int, int]]:
    change = Change(curves.grid, DEFAULT_WINDOW)
    spread = change.std(curves) / change.widths
    high = spread >= _OF_PEAK * spread.max()
    if high.mean() > _EVEN_SHARE:
        return [(0, len(spread) - 1)]
    edges = np.flatnonzero(np.diff(high, prepend=False, append=False)).reshape(-1, 2)
    runs = sorted(edges.tolist(), key=lambda run: -spread[run[0] : run[1]].sum())
    return sorted((start, stop - 1) for start, stop in runs[:_MOST_RANGES])
