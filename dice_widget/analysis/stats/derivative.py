"""D: how much each curve moves across a window around each grid point."""

from __future__ import annotations

from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np
from scipy import sparse

from dice_widget.analysis.core.curves import Curves, row_blocks
from dice_widget.data.broadcasting import unbuffered
from dice_widget.data.grids.grid import Grid
from dice_widget.data.memory import remembered
from dice_widget.data.tables.base import Floats, read_only

Window: TypeAlias = float | Literal["step"]

DEFAULT_WINDOW = 0.05


def checked_window(window: Any) -> Window:
    if isinstance(window, str) and window == "step":
        return "step"
    if isinstance(window, bool) or not isinstance(window, Real) or not 0 < float(window) <= 1:
        raise ValueError(
            f'window must be a share of the axis in (0, 1], or "step", not {window!r}.'
        )
    return float(window)


class Change:
    """The linear map from a curve to its changes.

    Attributes
    ----------
    spans : ndarray of shape (G,)
        The width of each window along the drawn axis. 1 for categories, which have no slope.
    widths : ndarray of shape (G,)
        The same in feature units, which differ on an axis that is not linear.
    """

    def __init__(self, grid: Grid, window: Window) -> None:
        x = grid.x
        self._window, self._matrix = window, None
        if grid.feature.is_category:
            self.widths = self.spans = np.ones(len(x))
        elif window == "step":
            steps = np.maximum(np.arange(len(x)) - 1, 0)
            self.spans, self.widths = np.diff(x)[steps], np.diff(grid.settings)[steps]
            self._matrix = _difference(x, np.append(x[0], x[:-1]), x)
        else:
            self.spans = np.maximum(window * np.ptp(x), np.gradient(x))
            # Measured from the first point, so that large offsets cost no precision.
            x = x - x[0]
            starts = np.clip(x - self.spans / 2, 0, x[-1] - self.spans)
            self._matrix = _difference(x, starts, starts + self.spans)
            # Read like a curve, so that a straight line has its own slope on any axis.
            self.widths = (
                self.spans
                if grid.warp.is_linear
                else self._matrix @ (grid.settings - grid.warp.centre)
            )

    def of(self, ice: Floats) -> Floats:
        if self._matrix is None:
            return ice - ice.mean(axis=1, keepdims=True)
        return (self._matrix @ ice.T).T

    def slopes(self, ice: Floats) -> Floats:
        return self.of(ice) / self.widths

    def std(self, curves: Curves) -> Floats:
        """The standard deviation of the changes across rows."""
        return _change_std(curves, self._window)


@remembered
def change_of(grid: Grid, window: Window) -> Change:
    return Change(grid, window)


@remembered
@unbuffered()
def _change_std(curves: Curves, window: Window) -> Floats:
    change, variance = change_of(curves.grid, window), np.zeros(len(curves.grid))
    for block in row_blocks(curves.ice):
        deviations = change.of(curves.ice[block] - curves.pdp)
        variance += curves.weights[block] @ np.square(deviations, out=deviations)
    return read_only(np.sqrt(variance))


def bracket(x: Floats, at: Floats) -> tuple[np.ndarray, Floats]:
    """The grid point left of each position, and how far it is from there to the next, 0 to 1."""
    left = x[1:-1].searchsorted(at, side="right")
    return left, np.clip((at - x[left]) / (x[left + 1] - x[left]), 0, 1)


def _difference(x: Floats, starts: Floats, ends: Floats) -> Any:
    """The sparse matrix that reads a curve at `ends` and takes off its value at `starts`."""
    (first, into_first), (last, into_last) = bracket(x, starts), bracket(x, ends)
    columns = np.column_stack([first, first + 1, last, last + 1])
    factors = np.column_stack([into_first - 1, -into_first, 1 - into_last, into_last])
    size = len(x)
    matrix = sparse.csr_array(
        (factors.ravel(), columns.ravel(), np.arange(size + 1) * 4), shape=(size, size)
    )
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix
