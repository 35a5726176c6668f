"""The values that a feature is set to, as the user reads them and as the model gets them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from dice_widget.data.feature import Feature
from dice_widget.data.spacing import default_positions, nearest_index
from dice_widget.data.table import Floats, Ints, Swap, Sweep, Table

MAX_POINTS = 10_000
#: Up to this many levels all fit on an axis. Of more, the commonest `_LEVELS_KEPT` are shown.
_LEVELS_LEGIBLE = 60
_LEVELS_KEPT = 30
_FEW_VALUES = 12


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
        return self.feature.is_category or (
            len(self) <= _FEW_VALUES and len(self.feature.distinct[0]) <= len(self) + 2
        )

    @cached_property
    def x(self) -> Floats:
        """Where the points lie on the axis: levels at 0, 1, 2 and so on."""
        return np.arange(len(self), dtype=np.float64) if self.feature.is_category else self.settings

    @cached_property
    def values(self) -> np.ndarray:
        """The grid in the user's own terms."""
        feature = self.feature
        if feature.kind == "number":
            values = self.settings.astype(feature.dtype)
        elif feature.is_category or feature.time_zone:
            values = np.fromiter(map(feature.value, self.settings), dtype=object)
        else:
            values = pd.Series(map(feature.value, self.settings)).to_numpy()
        values.flags.writeable = False
        return values

    def text(self, point: int) -> str:
        """One point in words, with no more digits than the axis can show."""
        if self.is_discrete:
            return self.feature.text(self.settings[point])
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
            slack = 1e-9 * np.ptp(self.x)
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
    resolution: int = 100,
    percentiles: tuple[float, float] = (0.05, 0.95),
) -> Grid:
    """The grid of `values`, or the default one. `table` is the one `feature` was read from."""
    resolution, percentiles = checked_resolution(resolution), checked_percentiles(percentiles)
    if len(feature.distinct[0]) < 2 and (values is None or feature.is_category):
        state = "all missing" if feature.levels == (None,) else "constant"
        raise ValueError(f"{feature.name!r} is {state}, so it has nothing to vary.")
    note = ""
    if values is not None:
        settings, values = _given_settings(feature, values)
    elif feature.is_category:
        settings, note = _commonest_levels(feature)
    else:
        settings, note = default_positions(feature, resolution, percentiles)
    if len(settings) < 2:
        raise ValueError(
            f"The grid of {feature.name!r} needs two distinct values. "
            "Give more in grid, or widen percentiles."
        )
    return Grid(feature, settings, _sweep(table, feature, settings, values), note)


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
    kept = np.sort(np.argsort(-counts, kind="stable")[:_LEVELS_KEPT])
    return codes[kept], f"the {_LEVELS_KEPT} most frequent of {len(codes):,} levels"


def _given_settings(feature: Feature, values: Any) -> tuple[Floats, list[Any]]:
    """The distinct settings of a user's grid, with the value that each came from."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ValueError(f"grid must list values of {feature.name!r}; see also grid_resolution.")
    values = list(islice(values, MAX_POINTS + 1))
    if len(values) > MAX_POINTS:
        raise ValueError(f"grid may have at most {MAX_POINTS:,} values.")
    settings = np.array([feature.position(value) for value in values], dtype=np.float64)
    if not np.isfinite(settings).all():
        raise ValueError("grid must hold finite values. The curves add a point for missing ones.")
    if feature.dtype is not None:
        with np.errstate(all="ignore"):
            cast = settings.astype(feature.dtype).astype(np.float64)
        if not np.isfinite(cast).all() or (feature.dtype.kind != "f" and (cast != settings).any()):
            raise ValueError(
                f"grid holds values that {feature.name!r}, of {feature.dtype}, cannot."
            )
        settings = cast
    first = np.unique(settings, return_index=True)[1]
    if feature.is_category:
        first.sort()
    return settings[first], [values[index] for index in first]


def _sweep(table: Table, feature: Feature, settings: Floats, given: list[Any] | None) -> Sweep:
    missing = np.flatnonzero(np.isnan(feature.values))[:1]
    if feature.is_category or (feature.dtype is None and given is None):
        # Copying cells from rows that hold them keeps any dtype exactly.
        donor, donor_rows = table, feature.rows_holding(settings)
    else:
        cells = _cells(feature, settings, given or [])
        donor, donor_rows = table.filled(feature.columns[0], cells), np.arange(len(settings))
        if not len(missing):
            return Sweep(donor, feature.columns)
    first_row = np.zeros(len(settings), dtype=np.intp)
    points = table.take(first_row, [Swap(donor, feature.columns, donor_rows)])
    if len(missing):
        points = points.followed_by(
            table.take(first_row[:1], [Swap(table, feature.columns, missing)])
        )
    return Sweep(points, feature.columns)


def _cells(feature: Feature, settings: Floats, given: list[Any]) -> Any:
    if feature.dtype is not None:
        return settings.astype(feature.dtype)
    if feature.kind == "number":
        return given
    return [feature.parse_time(value) for value in given]
