"""Each row's slope at its own value."""

from __future__ import annotations

import numpy as np

from dice_widget.analysis.core.curves import Curves, row_blocks
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.stats.derivative import Window, bracket, change_of
from dice_widget.data.grids.grid import make_grid
from dice_widget.data.tables.base import Floats


def own_slopes(subject: Subject, curves: Curves, window: Window) -> Floats:
    slopes = _on_grid(curves, window)
    feature = curves.grid.feature
    beyond = np.isnan(slopes) & np.isfinite(feature.at(curves.rows))
    if beyond.any() and not feature.is_category:
        # The grid stops short of these rows, so read them off one that does not.
        grid = make_grid(subject.dataset.full, feature, None, max(len(curves.grid), 100), (0, 1))
        wide = subject.curves(grid, curves.output, curves.scale)
        slopes[beyond] = _on_grid(wide.subset(wide.members(curves.rows[beyond])), window)
    return slopes


def _on_grid(curves: Curves, window: Window) -> Floats:
    x, own = curves.grid.x, curves.grid.own_x(curves.rows)
    change = change_of(curves.grid, window)
    left, along = bracket(x, own)
    if window == "step" and not curves.grid.feature.is_category:
        along = np.where((along > 0) | (left == 0), 1.0, 0.0)  # a step is stored at its right end
    slopes = np.empty(len(own))
    for block in row_blocks(curves.ice):
        dice = change.slopes(curves.ice[block])
        before, after = np.take_along_axis(dice, left[block, None] + [0, 1], axis=1).T
        slopes[block] = before + along[block] * (after - before)
    return np.where((own >= x[0]) & (own <= x[-1]), slopes, np.nan)
