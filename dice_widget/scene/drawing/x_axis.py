"""How a grid is laid along an axis: as a line, or as one slot for each of a few values."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from dice_widget.data.grids.default import nearest_index
from dice_widget.data.grids.grid import Grid
from dice_widget.data.tables.base import Floats, Ints
from dice_widget.scene.drawing.primitives import Axis, Path
from dice_widget.scene.drawing.ticks import date_ticks, number_ticks, shortened, text_width

#: About how many letters fit along the axis in a narrow window.
_LETTERS = 72
_SLOT_HALF_WIDTH = 0.38


class XAxis:
    """
    Values in slots get level dashes, so that nothing suggests a slope between them. So does
    the point for "missing", which stands apart on the right.

    Attributes
    ----------
    x : ndarray of shape (G,)
        The position of each grid point.
    dashes : ndarray
        The centre of each dash: all points if `slotted`, then "missing" if there is such.
    """

    def __init__(self, grid: Grid, *, across: int = 1, with_missing: bool = True) -> None:
        """`across` is how many such axes share the window's width."""
        self.grid = grid
        self.slotted = grid.is_discrete
        self.x = np.arange(len(grid), dtype=np.float64) if self.slotted else grid.x
        self._across = across
        self.has_missing = with_missing and grid.has_missing
        span = float(np.ptp(self.x))
        self.half = _SLOT_HALF_WIDTH if self.slotted else 0.03 * span
        margin = 0.5 if self.slotted else 0.0
        apart = [self.x[-1] + (1.25 if self.slotted else 0.08 * span)] * self.has_missing
        self.dashes = np.append(self.x if self.slotted else [], apart)
        self.low = float(self.x[0] - margin)
        self.high = float(apart[0] + 1.3 * self.half if apart else self.x[-1] + margin)

    @cached_property
    def axis(self) -> Axis:
        feature, slant = self.grid.feature, 0
        title = shortened(feature.title, 80 // self._across)
        count = 7 if self._across == 1 else 4
        # Keep the last label clear of "missing".
        last = self.x[-1] - self.has_missing * self.half * self._across
        if self.slotted:
            ticks, labels = self.x.tolist(), [self.grid.text(k) for k in range(len(self.x))]
        elif feature.kind == "date":
            (ticks, labels), left_out = date_ticks(feature, self.low, last, count)
            title += f" ({left_out})" if left_out else ""
        else:
            whole = bool((self.x % 1 == 0).all())
            ticks, labels = number_ticks(self.low, last, count, whole=whole)
            title += f" ({feature.unit}s)" if feature.unit else ""
        if self.has_missing:
            ticks, labels = [*ticks, self.dashes[-1]], [*labels, "missing"]
        if (max(map(text_width, labels), default=0) + 1) * len(labels) > _LETTERS / self._across:
            slant = 35 if len(labels) * self._across <= 20 else 90
            labels = [shortened(label, 18) for label in labels]
        return Axis(self.low, self.high, tuple(ticks), tuple(labels), title, slant)

    def line(self, y: Floats) -> Path:
        """`y` has a value per point, and may have one more for "missing"."""
        curve, levels = self._split(y)
        centres = self.dashes[: len(levels), None]
        dashes = Path.of_pieces(centres + self.half * np.array([-1, 1]), levels[:, None])
        return dashes if self.slotted else Path.of_pieces(self.x, curve).joined(dashes)

    def area(self, lower: Floats, upper: Floats) -> Path:
        if self.slotted:
            # Narrower than the dashes, which it would otherwise hide.
            return Path.of_boxes(self.x - self.half / 3, self.x + self.half / 3, lower, upper)
        lower, upper = np.broadcast_arrays(lower, upper)
        return Path.of_pieces(np.append(self.x, self.x[::-1]), np.append(upper, lower[::-1]))

    def span(self, first: int, last: int) -> tuple[float, float]:
        """The part of the axis that these points, both included, stand for."""
        if self.slotted:
            return first - 0.5, last + 0.5
        if first < last:
            return self.x[first], self.x[last]
        return self.edges[first], self.edges[first + 1]

    @cached_property
    def edges(self) -> Floats:
        """The bounds of the stretch that lies nearest to each point."""
        end = self.x[-1] + (0.5 if self.slotted else 0)
        return np.concatenate([[self.low], (self.x[:-1] + self.x[1:]) / 2, [end]])

    def own_x(self, rows: Ints) -> Floats:
        """Where these rows' own values lie, or NaN if not on the axis."""
        own = self.grid.own_x(rows)
        x = own
        if self.slotted:
            x = np.where(np.isin(own, self.grid.x), self.grid.nearest(rows), np.nan)
        x = np.where((x >= self.x[0]) & (x <= self.x[-1]), x, np.nan)
        return np.where(np.isnan(own), self.dashes[-1], x) if self.has_missing else x

    def read(self, values: Floats, x: float) -> Floats:
        """The height of each curve, a row of `values`, at `x`."""
        size = len(self.x)
        if values.shape[1] > size and x > (self.edges[-1] + self.dashes[-1] - self.half) / 2:
            return values[:, size]
        if self.slotted:
            return values[:, nearest_index(self.x, np.array([x]))[0]]
        place = np.interp(x, self.x, np.arange(size))
        left = min(int(place), size - 2)
        return values[:, left] + (place - left) * (values[:, left + 1] - values[:, left])

    def points_within(self, low: float, high: float) -> Ints:
        return np.flatnonzero((self.x >= low) & (self.x <= high))

    def between(self, low: float, high: float) -> tuple[Any, Any] | None:
        """A stretch of the axis in the user's terms, or None if it holds too few points."""
        grid = self.grid
        reach = self.half if self.slotted else 0
        inside = self.points_within(low - reach, high + reach)
        if len(inside) < (1 if grid.feature.is_category else 2):
            return None
        first, last = map(grid.feature.value, grid.settings[inside[[0, -1]]])
        return first, last

    def _split(self, y: Floats) -> tuple[Floats, Floats]:
        return y[: len(self.x)], y if self.slotted else y[len(self.x) :]
