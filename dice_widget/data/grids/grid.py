"""The values that a feature is set to, as the user reads them and as the model gets them."""

from __future__ import annotations

from collections.abc import Hashable, Set
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from dice_widget.data.feature import Feature
from dice_widget.data.grids.custom import MAX_POINTS, given_points, points_at
from dice_widget.data.grids.default import default_settings, nearest_index, zoomed_settings
from dice_widget.data.grids.percentiles import Percentiles, percentile_settings
from dice_widget.data.grids.warp import LINEAR, Warp
from dice_widget.data.memory import Remembering, remembered
from dice_widget.data.tables.base import Floats, Ints, Sweep, Table, read_only

#: Up to this many levels all fit on an axis. Of more, the commonest `_LEVELS_KEPT` are shown.
_LEVELS_LEGIBLE = 60
_LEVELS_KEPT = 30
_FEW_VALUES = 12

#: Some grid points, ascending.
Stretch = tuple[int, ...]

DEFAULT_RESOLUTION = 100
DEFAULT_PERCENTILES: Percentiles | None = None


@dataclass(frozen=True, eq=False)
class Grid(Remembering):
    """The G values that a feature is set to, and the axis that they are drawn on.

    Attributes
    ----------
    settings : ndarray of shape (G,)
        The grid in the terms of `Feature.values`.
    sweep : Sweep
        The G points, then one for "missing" if `has_missing`.
    note : str
        What the grid leaves out, if anything.
    warp : Warp
        The map from settings to positions on the axis.
    """

    feature: Feature
    settings: Floats
    sweep: Sweep
    note: str = ""
    warp: Warp = LINEAR
    is_zoomed: bool = False

    def __len__(self) -> int:
        return len(self.settings)

    @property
    def key(self) -> Hashable:
        return self.feature.name, self.settings.tobytes(), self.warp, self.note, self.is_zoomed

    @property
    def has_missing(self) -> bool:
        return self.sweep.points.n_rows > len(self)

    @cached_property
    def is_discrete(self) -> bool:
        """Whether the feature takes no values between the points, and those are few."""
        if self.feature.is_category or len(self) > _FEW_VALUES:
            return self.feature.is_category
        distinct = self.feature.distinct[0]
        first = np.searchsorted(distinct, self.settings[0])
        return np.array_equal(distinct[first : first + len(self)], self.settings)

    @cached_property
    def x(self) -> Floats:
        """Where the points lie on the axis: levels at 0, 1, 2 and so on."""
        if self.feature.is_category:
            return np.arange(len(self), dtype=np.float64)
        return self.warp.forward(self.settings)

    @cached_property
    def values(self) -> np.ndarray:
        """The grid in the user's own terms: exactly what the model gets."""
        feature = self.feature
        if feature.is_category:
            levels = [feature.value(setting) for setting in self.settings]
            is_numeric = set(map(type, levels)) in ({bool}, {int}, {float})
            values = np.array(levels) if is_numeric else np.fromiter(levels, dtype=object)
        elif feature.dtype is not None:
            # pandas cannot index by float16.
            values = self.settings.astype(np.float32 if feature.dtype == "f2" else feature.dtype)
        else:
            cells = self.sweep.points.column(feature.columns[0])
            values = cells.iloc[: len(self)].to_numpy(copy=True)
        return read_only(values)

    def text(self, point: int) -> str:
        """One point in words, with no more digits than the axis can show."""
        if point == len(self):
            return "missing"
        if self.is_discrete:
            gap = np.diff(self.settings).min()
            is_crowded = gap < 1e-4 * np.abs(self.settings).max() and self.feature.kind == "number"
            return self.feature.text(self.settings[point], gap if is_crowded else None)
        step = np.gradient(self.settings)[point]
        # On a long log axis a thirtieth of it would exceed the value itself.
        along = np.ptp(self.x) / 30 if self.warp.is_linear else min(np.ptp(self.x) / 30, 0.3)
        precision = min(step * 10, along * self.warp.units_per_x(self.x[point]))
        return self.feature.text(self.settings[point], precision)

    def x_of(self, values: Floats) -> Floats:
        """Where values of the feature lie on the axis. NaN if missing, or of a level not shown."""
        if not self.feature.is_category:
            return self.warp.forward(values)
        x_of_level = np.full(len(self.feature.levels), np.nan)
        x_of_level[self.settings.astype(np.intp)] = self.x
        return x_of_level[values.astype(np.intp)]

    def own_x(self, rows: Ints) -> Floats:
        """`x_of` the values in these rows of X."""
        return self.x_of(self.feature.at(rows))

    def nearest(self, rows: Ints) -> Ints:
        """The point nearest to each row's own value. See `nearest_to`."""
        return self.nearest_to(self.feature.at(rows))

    def nearest_to(self, values: Floats) -> Ints:
        """The nearest points, or -1 where `x_of` is NaN or lies outside a zoomed stretch."""
        x = self.x_of(values)
        has_point = (x >= self.x[0]) & (x <= self.x[-1]) if self.is_zoomed else ~np.isnan(x)
        return np.where(has_point, nearest_index(self.x, x), -1)

    def stretch(self, between: Any) -> Stretch:
        """The points from `low` to `high`, both included, or those of a set of levels."""
        feature = self.feature
        is_set = isinstance(between, Set) and feature.is_category
        ends = (
            np.array([*map(feature.position, between)])
            if is_set
            else _ends(feature, between, "between")
        )
        if feature.is_category:
            if not np.isin(ends, self.settings).all():
                raise ValueError(f"between={between!r} names a level that is not on the grid.")
            inside = np.flatnonzero(np.isin(self.settings, ends))
        else:
            ends = self.warp.forward(ends)
            slack = 1e-6 * np.ptp(self.x)  # 0.3 means the float32 nearest to it too
            inside = np.flatnonzero((self.x >= ends[0] - slack) & (self.x <= ends[1] + slack))
        if len(inside) < (1 if self.feature.is_category else 2):
            raise ValueError(
                f"between={between!r} holds fewer than two points of the grid, which runs from "
                f"{self.text(0)} to {self.text(-1)}."
            )
        return tuple(inside.tolist() if is_set else range(inside[0], inside[-1] + 1))


def make_grid(
    table: Table,
    feature: Feature,
    values: Any = None,
    resolution: int = DEFAULT_RESOLUTION,
    percentiles: Percentiles | None = DEFAULT_PERCENTILES,
    zoom: Any = None,
) -> Grid:
    """The grid of a feature that was read from `table`.

    The first of these that is given decides: `zoom`, a (low, high) stretch in the user's terms;
    `values`; `percentiles`. With none, the grid covers all the data but wild values.
    """
    resolution, percentiles = checked_resolution(resolution), checked_percentiles(percentiles)
    if values is not None and feature.unused_levels:
        feature = feature.with_unused_levels()
    low, high = (0, len(feature.levels) - 1) if feature.is_category else feature.extent
    if low >= high and (values is None or feature.is_category):
        state = "all missing" if feature.levels == (None,) else "constant"
        raise ValueError(f"{feature.name!r} is {state}, so it has nothing to vary.")
    ends = None if zoom is None else _zoom_ends(feature, zoom)
    if values is not None and zoom is None:
        settings, points = given_points(table, feature, values)
        warp, note = LINEAR, ""
    else:
        settings, warp, note = _chosen_settings(feature, resolution, percentiles, ends)
        points = points_at(table, feature, settings)
    if len(settings) < 2:
        raise ValueError(
            f"The grid of {feature.name!r} needs two distinct values. "
            "Give more in grid, or widen percentiles."
        )
    return Grid(feature, settings, Sweep(points, feature.columns), note, warp, zoom is not None)


@remembered
def _chosen_settings(
    feature: Feature,
    resolution: int,
    percentiles: Percentiles | None,
    zoom: tuple[float, float] | None,
) -> tuple[Floats, Warp, str]:
    if zoom is not None:
        settings, warp = zoomed_settings(feature, resolution, *zoom)
        if len(settings) < 2:
            stretch = " to ".join(map(feature.text, zoom))
            raise ValueError(f"zoom holds fewer than two values of {feature.name!r}: {stretch}.")
        return settings, warp, _left_out(feature, settings, settings[:0])
    if feature.is_category:
        settings, note = _commonest_levels(feature)
        return settings, LINEAR, note
    if percentiles is None:
        settings, warp, wild = default_settings(feature, resolution)
    else:
        (settings, wild), warp = percentile_settings(feature, resolution, percentiles), LINEAR
    return settings, warp, _left_out(feature, settings, wild)


def _ends(feature: Feature, pair: Any, keyword: str) -> Floats:
    try:
        low, high = pair
    except (TypeError, ValueError):
        raise ValueError(f"{keyword} must be a pair (low, high), not {pair!r}.") from None
    return np.array([feature.position(low), feature.position(high)])


def _zoom_ends(feature: Feature, zoom: Any) -> tuple[float, float]:
    if feature.is_category:
        raise ValueError(f"{feature.name!r} has levels, so there is no stretch to zoom into.")
    low, high = _ends(feature, zoom, "zoom")
    if not low < high:
        raise ValueError(f"zoom must be a pair with low < high, not {zoom!r}.")
    return low, high


def _left_out(feature: Feature, settings: Floats, wild: Floats) -> str:
    """The rows beyond the ends of the grid, in words."""
    distinct, counts = feature.distinct
    first, last = (
        np.searchsorted(distinct, settings[0]),
        np.searchsorted(distinct, settings[-1], "right"),
    )
    n_beyond = int(counts[:first].sum() + counts[last:].sum())
    if not n_beyond:
        return ""
    share = n_beyond / feature.n_rows
    rows = f"{share:.0%} of rows" if share >= 0.01 and n_beyond > 5 else f"{n_beyond:,} rows"
    beyond = "1 row lies beyond the axis" if n_beyond == 1 else f"{rows} lie beyond the axis"
    if not len(wild):
        return beyond
    if len(wild) > 3:
        outlying = f"{len(wild):,} far outlying values"
    else:
        noun = "value" if len(wild) == 1 else "values"
        outlying = f"the far outlying {noun} {' and '.join(map(feature.text, wild))}"
    is_all = len(wild) == first + len(distinct) - last
    return f"{beyond}, at {outlying}" if is_all else f"{beyond}, some at {outlying}"


def checked_resolution(resolution: Any) -> int:
    if not isinstance(resolution, Integral) or not 2 <= int(resolution) <= MAX_POINTS:
        raise ValueError(
            f"grid_resolution must be a whole number from 2 to {MAX_POINTS:,}, not {resolution!r}."
        )
    return int(resolution)


def checked_percentiles(percentiles: Any) -> Percentiles | None:
    if percentiles is None:
        return None
    try:
        low, high = map(float, percentiles)
    except (TypeError, ValueError):
        low = high = np.nan
    if not 0 <= low < high <= 1:
        raise ValueError(
            f"percentiles must be None or a pair with 0 <= low < high <= 1, not {percentiles!r}."
        )
    return low, high


def _commonest_levels(feature: Feature) -> tuple[Floats, str]:
    has_missing = feature.levels[-1] is None
    count = (
        len(feature.levels) - 1
        if has_missing and not feature.takes_missing
        else len(feature.levels)
    )
    if count <= _LEVELS_LEGIBLE:
        return np.arange(count, dtype=np.float64), ""
    codes, totals = (each[:count] for each in feature.totals)
    # Ties, as among identifiers, are drawn from all over and not from the start of the alphabet.
    lots = np.random.default_rng(0).random(len(codes))
    kept = np.sort(np.lexsort((lots, totals))[-_LEVELS_KEPT:])
    if has_missing and feature.takes_missing:
        kept = np.union1d(kept, [len(codes) - 1])  # "missing" is shown however rare it is
    return codes[kept], f"the {_LEVELS_KEPT} most frequent of {len(codes):,} levels"
