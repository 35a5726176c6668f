"""The values that a feature is set to, as the user reads them and as the model gets them."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from dice_widget.data.feature import Feature
from dice_widget.data.grids.custom import MAX_POINTS, given_points, points_at
from dice_widget.data.grids.default import default_positions, nearest_index
from dice_widget.data.tables.base import Floats, Ints, Sweep, Table

#: Up to this many levels all fit on an axis. Of more, the commonest `_LEVELS_KEPT` are shown.
_LEVELS_LEGIBLE = 60
_LEVELS_KEPT = 30
_FEW_VALUES = 12

DEFAULT_RESOLUTION = 100
DEFAULT_PERCENTILES = (0.05, 0.95)


@dataclass(frozen=True, eq=False)
class Grid:
    """
    Attributes
    ----------
    settings : ndarray of shape (G,)
        The grid in the terms of `Feature.values`.
    sweep : Sweep
        The G points, then one for "missing" if `has_missing`.
    note : str
        What the grid leaves out, if anything.
    """

    feature: Feature
    settings: Floats
    sweep: Sweep
    note: str = ""

    def __len__(self) -> int:
        return len(self.settings)

    @property
    def key(self) -> Hashable:
        return self.feature.name, self.settings.tobytes()

    @property
    def has_missing(self) -> bool:
        return self.sweep.points.n_rows > len(self)

    @property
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
        return np.arange(len(self), dtype=np.float64) if self.feature.is_category else self.settings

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
        values.flags.writeable = False
        return values

    def text(self, point: int) -> str:
        """One point in words, with no more digits than the axis can show."""
        if self.is_discrete:
            gap = np.diff(self.x).min()
            is_crowded = gap < 1e-4 * np.abs(self.x).max() and self.feature.kind == "number"
            return self.feature.text(self.settings[point], gap if is_crowded else None)
        step = np.gradient(self.settings)[point]
        precision = np.clip(step * 10, None, np.ptp(self.settings) / 30)
        return self.feature.text(self.settings[point], precision)

    def own_x(self, rows: Ints) -> Floats:
        """Where these rows of X lie on the axis. NaN if missing, or of a level not shown."""
        own = self.feature.values[rows]
        if not self.feature.is_category:
            return own
        x_of_level = np.full(len(self.feature.levels), np.nan)
        x_of_level[self.settings.astype(np.intp)] = self.x
        return x_of_level[own.astype(np.intp)]

    def nearest(self, rows: Ints) -> Ints:
        """The point nearest to each row's own value, or -1 where `own_x` is NaN."""
        own = self.own_x(rows)
        return np.where(np.isnan(own), -1, nearest_index(self.x, own))

    def stretch(self, between: Any) -> slice:
        """The points from `low` to `high`, which are in the user's terms, both included."""
        try:
            low, high = between
        except (TypeError, ValueError):
            raise ValueError(f"between must be a pair (low, high), not {between!r}.") from None
        ends = np.array([self.feature.position(low), self.feature.position(high)])
        if self.feature.is_category:
            if not np.isin(ends, self.settings).all():
                raise ValueError(f"between={between!r} names a level that is not on the grid.")
            inside = np.flatnonzero(np.isin(self.settings, ends))
        else:
            slack = 1e-6 * np.ptp(self.x)  # 0.3 means the float32 nearest to it too
            inside = np.flatnonzero((self.x >= ends[0] - slack) & (self.x <= ends[1] + slack))
        if len(inside) < (1 if self.feature.is_category else 2):
            raise ValueError(
                f"between={between!r} holds fewer than two points of the grid, which runs from "
                f"{self.text(0)} to {self.text(-1)}."
            )
        return slice(int(inside[0]), int(inside[-1]) + 1)


def make_grid(
    table: Table,
    feature: Feature,
    values: Any = None,
    resolution: int = DEFAULT_RESOLUTION,
    percentiles: tuple[float, float] = DEFAULT_PERCENTILES,
) -> Grid:
    """The grid of `values`, or the default one. `table` is the one `feature` was read from."""
    resolution, percentiles = checked_resolution(resolution), checked_percentiles(percentiles)
    if values is not None and feature.unused_levels:
        feature = feature.with_unused_levels()
    if len(feature.distinct[0]) < 2 and (values is None or len(feature.levels) == 1):
        state = "all missing" if feature.levels == (None,) else "constant"
        raise ValueError(f"{feature.name!r} is {state}, so it has nothing to vary.")
    if values is not None:
        (settings, points), note = given_points(table, feature, values), ""
    else:
        settings, note = (
            _commonest_levels(feature)
            if feature.is_category
            else default_positions(feature, resolution, percentiles)
        )
        points = points_at(table, feature, settings)
    if len(settings) < 2:
        raise ValueError(
            f"The grid of {feature.name!r} needs two distinct values. "
            "Give more in grid, or widen percentiles."
        )
    return Grid(feature, settings, Sweep(points, feature.columns), note)


def checked_resolution(resolution: Any) -> int:
    if not isinstance(resolution, Integral) or not 2 <= int(resolution) <= MAX_POINTS:
        raise ValueError(
            f"grid_resolution must be a whole number from 2 to {MAX_POINTS:,}, not {resolution!r}."
        )
    return int(resolution)


def checked_percentiles(percentiles: Any) -> tuple[float, float]:
    try:
        low, high = map(float, percentiles)
    except (TypeError, ValueError):
        low = high = np.nan
    if not 0 <= low < high <= 1:
        raise ValueError(
            f"percentiles must be a pair with 0 <= low < high <= 1, not {percentiles!r}."
        )
    return low, high


def _commonest_levels(feature: Feature) -> tuple[Floats, str]:
    codes, counts = feature.distinct
    if len(codes) <= _LEVELS_LEGIBLE:
        return codes, ""
    # Ties, as among identifiers, are drawn from all over and not from the start of the alphabet.
    lots = np.random.default_rng(0).random(len(codes))
    kept = np.sort(np.argpartition(-counts - lots, _LEVELS_KEPT)[:_LEVELS_KEPT])
    if feature.levels[-1] is None:
        kept = np.union1d(kept, [len(codes) - 1])  # "missing" is shown however rare it is
    return codes[kept], f"the {_LEVELS_KEPT} most frequent of {len(codes):,} levels"
