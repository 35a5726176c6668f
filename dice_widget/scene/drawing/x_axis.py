"""How a grid is laid along an axis: as a line, or as one slot for each of a few values."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from math import ceil
from typing import Any

import numpy as np

from dice_widget.analysis.stats.derivative import bracket
from dice_widget.data.feature import rounded
from dice_widget.data.grids.grid import Grid
from dice_widget.data.tables.base import Floats, Ints
from dice_widget.scene.drawing.primitives import NO_PATH, Axis, Path
from dice_widget.scene.drawing.text_fit import LETTER_PIXELS, shortened, text_width
from dice_widget.scene.drawing.ticks import date_ticks, number_ticks, warped_ticks

#: The pixels along the axis, until the page has said.
USUAL_WIDTH = 640
#: The pixels between labels that are turned by 35 degrees, and by 90.
_SLANTED_PITCH, _UPRIGHT_PITCH = 24, 11
#: Up to this many levels, each row's dashes are joined.
_FEW_LEVELS = 5


class XAxis:
    """
    Values in slots get level dashes. So does the point for "missing", which stands apart on the
    right. Thin lines join the dashes if they are few, or if they are numbers.

    Parameters
    ----------
    order : ndarray of shape (G,), optional
        The grid's levels from left to right, if not in their own order.

    Attributes
    ----------
    x : ndarray of shape (G,)
        The position of each grid point.
    places : ndarray of shape (G,) or (G + 1,)
        The same, followed by that of "missing" if there is such.
    half : float
        Half the width of a dash.
    """

    def __init__(self, grid: Grid, *, order: Ints | None = None, with_missing: bool = True) -> None:
        self.grid, self.slotted = grid, grid.is_discrete
        self.order = np.arange(len(grid)) if order is None else order
        self.x = np.argsort(self.order).astype(np.float64) if self.slotted else grid.x
        self.has_missing = with_missing and grid.has_missing
        self.is_joined = self.slotted and (len(grid) <= _FEW_LEVELS or not grid.feature.is_category)
        self._ascending = self.x[self.order]
        first, last = self._ascending[[0, -1]]
        if self.slotted:
            self.half, margin, gap = 0.2 if self.is_joined else 0.38, 0.5, 1.1
        else:
            self.half, margin, gap = 0.03 * (last - first), 0.0, 0.08 * (last - first)
        self.places = np.append(self.x, last + gap) if self.has_missing else self.x
        self.low = float(first - margin)
        self.high = float(
            last + gap + max(margin, 1.3 * self.half) if self.has_missing else last + margin
        )
        middles = (self._ascending[:-1] + self._ascending[1:]) / 2
        #: From left to right, the bounds of the stretch that lies nearest to each point.
        self.edges = np.concatenate([[self.low], middles, [last + margin]])

    @cached_property
    def knots(self) -> tuple[Floats, Ints]:
        """Where the unbroken part of a curve bends, from left to right, and at which point."""
        if not self.slotted:
            return self.x, self.order
        points = np.repeat(self.order, 2 if self.is_joined else 0)
        return self.x[points] + np.resize([-self.half, self.half], len(points)), points

    @cached_property
    def lone_points(self) -> Ints:
        """The points whose dashes are joined to nothing."""
        return np.setdiff1d(np.arange(len(self.places)), self.knots[1])

    @property
    def least_width(self) -> int:
        """The pixels that it takes to name every slot."""
        return ceil(_UPRIGHT_PITCH * (self.high - self.low)) if self.slotted else 0

    @cached_property
    def axis(self) -> Axis:
        return self.fitted(USUAL_WIDTH)

    def fitted(self, width: float) -> Axis:
        """The axis with as many labels as `width` pixels hold, turned if need be."""
        ticks, labels, aside = self._ticks(width)
        if self.has_missing:
            ticks, labels = [*ticks, float(self.places[-1])], [*labels, "missing"]
        pitch, slant = width * np.diff(ticks).min(initial=np.inf) / (self.high - self.low), 0
        if self.slotted and LETTER_PIXELS * (max(map(text_width, labels)) + 1) > pitch:
            slant = 35 if pitch >= _SLANTED_PITCH else 90
            every = ceil(_UPRIGHT_PITCH / pitch)
            if every > 1:
                aside = ", ".join(filter(None, [aside, f"1 in {every} named"]))
            ticks, labels = ticks[::every], [shortened(label, 18) for label in labels[::every]]
        aside = f" ({aside})" if aside else ""
        letters = max(12, int(width / LETTER_PIXELS) - len(aside))
        title = shortened(self.grid.feature.title, letters) + aside
        return Axis(self.low, self.high, tuple(ticks), tuple(labels), title, slant)

    def _ticks(self, width: float) -> tuple[list[float], list[str], str]:
        """The ticks, their labels, and what the title must add."""
        grid, feature = self.grid, self.grid.feature
        if self.slotted:
            is_sorted = (self.order != np.arange(len(grid))).any()
            labels = [grid.text(point) for point in self.order]
            return self._ascending.tolist(), labels, "in order of effect" if is_sorted else ""
        count = int(np.clip(width // 85, 3, 7))
        last = self.x[-1]
        if self.has_missing:  # keep the last label clear of that word
            last = min(last, self.places[-1] - 48 / width * (self.high - self.low))
        if feature.kind == "date":
            (ticks, labels), left_out = date_ticks(feature, self.low, last, count)
            return ticks, labels, left_out
        asides = [f"{feature.unit}s"] if feature.unit else []
        if grid.warp.is_linear:
            whole = bool((grid.settings % 1 == 0).all())
            for most in range(count, count + 5):
                ticks, labels = number_ticks(self.low, last, most, whole=whole)
                if len(ticks) >= 3:
                    break
        else:
            ticks, labels = warped_ticks(grid.warp, self.low, last, count)
            asides.append(grid.warp.name)
        return ticks, labels, ", ".join(asides)

    def line(self, y: Floats) -> Path:
        """`y` has a value per point, and may have one more for "missing"."""
        size = len(self.x)
        dashed = np.arange(0 if self.slotted else size, min(len(y), len(self.places)))
        ends = self.places[dashed, None] + [-self.half, self.half]
        dashes = Path.of_pieces(ends, y[dashed, None])
        return dashes if self.slotted else Path.of_pieces(self.x, y[:size]).joined(dashes)

    def links(self, y: Floats) -> Path:
        """The lines between the dashes of `line`, if they are joined."""
        if not self.is_joined:
            return NO_PATH
        knots, points = self.knots
        return Path.of_pieces(knots[1:-1].reshape(-1, 2), y[points[1:-1]].reshape(-1, 2))

    def curve(self, y: Floats) -> Path:
        """The dashes and their links together."""
        return self.line(y).joined(self.links(y))

    def area(self, lower: Floats, upper: Floats, share: float = 1.0) -> Path:
        """In slots it is made of boxes, of this `share` of their usual width."""
        if self.slotted:
            # Narrower than the dashes, which it would otherwise hide.
            half = share * min(self.half / 2, len(self.x) / 60)
            return Path.of_boxes(self.x - half, self.x + half, lower, upper)
        lower, upper = np.broadcast_arrays(lower, upper)
        return Path.of_pieces(np.append(self.x, self.x[::-1]), np.append(upper, lower[::-1]))

    def spans(self, points: Sequence[int] | Ints) -> Floats:
        """(k, 2): the left and right ends of the parts of the axis that some points stand for."""
        ranks = np.unique(np.argsort(self.order)[list(points)])
        ends = []
        for run in np.split(ranks, np.flatnonzero(np.diff(ranks) > 1) + 1) if len(ranks) else ():
            is_cell = self.slotted or len(run) == 1
            ends.append(self.edges[[run[0], run[-1] + 1]] if is_cell else self.x[run[[0, -1]]])
        return np.reshape(ends, (-1, 2))

    def own_x(self, rows: Ints) -> Floats:
        """Where these rows' own values lie, or NaN if not on the axis."""
        own = self.grid.own_x(rows)
        if self.slotted:
            x = np.where(np.isin(own, self.grid.x), self.x[self.grid.nearest(rows)], np.nan)
        else:
            x = np.where((own >= self.x[0]) & (own <= self.x[-1]), own, np.nan)
        return np.where(np.isnan(own), self.places[-1], x) if self.has_missing else x

    def point_at(self, x: float) -> int:
        """The nearest point. The one for "missing" comes after those of the grid."""
        return int(np.abs(self.places - x).argmin())

    def read(self, values: Floats, x: float) -> Floats:
        """The height of each curve, a row of `values`, at `x`, or of its nearest dash."""
        knots, points = self.knots
        if (point := self.point_at(x)) in self.lone_points and point < values.shape[1]:
            return values[:, point]
        (left,), (along,) = bracket(knots, np.array([x]))
        return (1 - along) * values[:, points[left]] + along * values[:, points[left + 1]]

    def segments(self, values: Floats, low: float, high: float) -> tuple[Floats, Floats]:
        """The m straight pieces of n curves between two positions: x (m, 2) and y (n, m, 2)."""
        knots, points = self.knots
        lone = self.lone_points[self.lone_points < values.shape[1]]
        starts = np.append(knots[:-1], self.places[lone] - self.half)
        stops = np.append(knots[1:], self.places[lone] + self.half)
        kept = (stops >= low) & (starts <= high)
        first, last = np.append(points[:-1], lone)[kept], np.append(points[1:], lone)[kept]
        starts, stops = starts[kept, None], stops[kept, None]
        x = np.clip(np.hstack([starts, stops]), low, high)
        along = (x - starts) / (stops - starts)
        return x, values[:, first, None] * (1 - along) + values[:, last, None] * along

    def points_within(self, low: float, high: float) -> Ints:
        """In the grid's order. A dash counts if any of it lies between the two positions."""
        reach = self.half if self.slotted else 0
        return np.flatnonzero((self.x >= low - reach) & (self.x <= high + reach))

    def between(self, low: float, high: float) -> Any:
        """A stretch of the axis in the user's terms, or None if it holds too few points."""
        grid, inside = self.grid, self.points_within(low, high)
        if len(inside) < (1 if grid.feature.is_category else 2):
            return None
        values = [grid.feature.value(setting) for setting in grid.settings[inside]]
        return set(values) if (np.diff(inside) > 1).any() else (values[0], values[-1])

    def zoom(self, low: float, high: float) -> tuple[Any, Any] | None:
        """The same for any two positions, or None if too few of the rows' values lie between."""
        feature = self.grid.feature
        first, last = self.grid.warp.inverse(np.clip([low, high], self.x[0], self.x[-1])).tolist()
        if first == last:
            return None
        # Round numbers, as fine as a drag can mean them.
        precision = (high - low) / 30 * min(map(self.grid.warp.units_per_x, (low, high)))
        first, last = rounded(first, precision), rounded(last, precision)
        if np.ptp(np.searchsorted(feature.distinct[0], [first, np.nextafter(last, np.inf)])) < 2:
            return None
        return feature.value(first), feature.value(last)
