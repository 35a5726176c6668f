"""A column, or a group of one-hot columns, read as numbers that any stage can work with."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from dice_widget.data.table import Floats, Ints, Table

Kind = Literal["number", "date", "duration", "category"]

_UNITS = ("day", "hour", "minute", "second", "millisecond", "microsecond")
_EPOCH = pd.Timestamp(0).as_unit("s")
_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "integer-na"}


@dataclass(frozen=True, eq=False)
class Feature:
    """One thing that can be varied.

    `values` has a float per row of X: the number itself, the count of `unit`s since 1970 (or
    in the duration), or the index into `levels`. NaN is missing, except in a category, where
    missing is the level `None`.
    """

    name: Hashable
    columns: tuple[int, ...]
    kind: Kind
    values: Floats
    levels: tuple[Any, ...] = ()
    #: The dtype of a grid of numbers. None where only observed values can go in the column.
    dtype: np.dtype | None = None
    unit: str = ""
    time_zone: Any = None

    @property
    def title(self) -> str:
        return str(self.name)

    @property
    def is_category(self) -> bool:
        return self.kind == "category"

    @cached_property
    def distinct(self) -> tuple[Floats, Ints]:
        """The finite values in order, and how many rows hold each."""
        return np.unique(self.values[np.isfinite(self.values)], return_counts=True)

    def rows_holding(self, positions: Floats) -> Ints:
        """For each of some observed values, a row that holds it."""
        order = np.argsort(self.values, kind="stable")
        return order[np.searchsorted(self.values[order], positions)]

    def value(self, position: float) -> Any:
        """A position on the axis as the user would write it."""
        if self.is_category:
            return self.levels[int(position)]
        if self.kind == "number":
            return float(position)
        microseconds = position * (_span(self.unit) / _span("microsecond"))
        elapsed = pd.Timedelta(np.timedelta64(round(microseconds), "us"))
        if self.kind == "duration":
            return elapsed
        moment = _EPOCH + elapsed
        return moment.tz_localize("UTC").tz_convert(self.time_zone) if self.time_zone else moment

    def position(self, value: Any) -> float:
        """The inverse of `value`."""
        if self.is_category:
            level = None if pd.isna(value) is True else value
            if level not in self.levels:
                known = ", ".join(map(repr, self.levels[:20]))
                raise ValueError(f"{value!r} is no level of {self.name!r}, which has {known}.")
            return float(self.levels.index(level))
        try:
            if self.kind == "number":
                return float(value)
            return float(_elapsed(pd.Series([self.parse_time(value)]))[0] / _span(self.unit))
        except (TypeError, ValueError) as error:
            raise ValueError(f"{self.name!r} holds {self.kind}s, and {value!r} is none.") from error

    def parse_time(self, value: Any) -> Any:
        if isinstance(value, int | float | np.integer | np.floating):
            raise TypeError("a bare number has no unit")
        if self.kind == "duration":
            return pd.Timedelta(value)
        moment = pd.Timestamp(value)
        if moment.tz is None:
            return moment.tz_localize(self.time_zone)
        return moment.tz_convert(self.time_zone)

    def text(self, position: float, precision: float | None = None) -> str:
        """A position in words, to about `precision` if that is given."""
        if np.isnan(position):
            return "missing"
        value = self.value(position)
        if self.is_category:
            return "missing" if value is None else str(value) if str(value).strip() else "(blank)"
        if self.kind == "date":
            coarse = self.unit == "day" and (precision or 0) >= 1
            return f"{value:%Y-%m-%d}" if coarse else _moment_text(value, self.unit)
        number = number_text(position, precision)
        return f"{number} {self.unit}s" if self.unit else number


def number_text(number: float, precision: float | None = None) -> str:
    """The shortest form that tells a number from those `precision` away."""
    if not np.isfinite(number):
        return str(number)
    if precision:
        number = round(float(number), -int(np.floor(np.log10(precision)))) + 0.0
    elif not float(number).is_integer():
        number = float(f"{number:.6g}")
    return f"{number:.15g}"


def _moment_text(moment: pd.Timestamp, unit: str) -> str:
    if unit in ("millisecond", "microsecond"):
        return f"{moment:%Y-%m-%d %H:%M:%S.%f}"
    if unit in ("minute", "second"):
        return f"{moment:%Y-%m-%d %H:%M:%S}"
    return f"{moment:%Y-%m-%d %H:%M}".removesuffix(" 00:00")


def _span(unit: str) -> pd.Timedelta:
    return pd.Timedelta(1, unit)


def _elapsed(times: pd.Series) -> pd.Series:
    if times.dtype.kind == "m":
        return times
    return (times.dt.tz_convert(None) if times.dt.tz else times) - _EPOCH


def read_column(table: Table, position: int, name: Hashable, *, categorical: bool) -> Feature:
    column = table.column(position).reset_index(drop=True)
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    kind = "categorical" if categorical else infer_dtype(column.dropna())
    feature = None
    if kind in _NUMBERS:
        values = column.to_numpy(dtype=np.float64, na_value=np.nan)
        feature = Feature(name, (position,), "number", values, dtype=_grid_dtype(column, kind))
    elif kind in ("datetime64", "datetime", "date", "period", "timedelta64", "timedelta"):
        feature = _read_times(column, kind, position, name)
    # One value and blanks are two states, with no axis between them.
    if feature is None or len(feature.distinct[0]) < 2:
        return _read_levels(column, position, name)
    return feature


def _grid_dtype(column: pd.Series, kind: str) -> np.dtype | None:
    if kind == "decimal":
        return None
    if column.dtype == object:
        return np.dtype(np.int64 if kind.startswith("integer") else np.float64)
    return np.dtype(getattr(column.dtype, "numpy_dtype", column.dtype))


def _read_times(column: pd.Series, kind: str, position: int, name: Hashable) -> Feature:
    if kind == "period":
        column = pd.Series(pd.PeriodIndex(column).to_timestamp())
    cells = column.astype(object) if isinstance(column.dtype, pd.ArrowDtype) else column
    if kind.startswith("timedelta"):
        times, zone = pd.to_timedelta(cells), None
    else:
        zone = getattr(cells.dropna().iloc[0], "tzinfo", None) if cells.notna().any() else None
        times = pd.to_datetime(cells, utc=zone is not None)
    elapsed = _elapsed(times)
    extent = elapsed.max() - elapsed.min()
    whole_days = (elapsed.dropna() % _span("day") == pd.Timedelta(0)).all()
    unit = "day" if whole_days else next((u for u in _UNITS if extent >= 3 * _span(u)), _UNITS[-1])
    values = (elapsed / _span(unit)).to_numpy(dtype=np.float64, na_value=np.nan)
    time_kind: Kind = "duration" if times.dtype.kind == "m" else "date"
    return Feature(name, (position,), time_kind, values, unit=unit, time_zone=zone)


def _read_levels(column: pd.Series, position: int, name: Hashable) -> Feature:
    try:
        codes, found = pd.factorize(column, sort=isinstance(column.dtype, pd.CategoricalDtype))
    except TypeError:
        raise ValueError(f"{name!r} holds lists or arrays, so it has nothing to vary.") from None
    levels = found.tolist()
    if not isinstance(column.dtype, pd.CategoricalDtype):
        order = _natural_order(levels)
        levels = [levels[index] for index in order]
        codes = np.append(np.argsort(order), -1)[codes]
    if (codes < 0).any():
        codes = np.where(codes < 0, len(levels), codes)
        levels.append(None)
    return Feature(name, (position,), "category", codes.astype(np.float64), tuple(levels))


def _natural_order(levels: Sequence[Any]) -> list[int]:
    try:
        return sorted(range(len(levels)), key=lambda index: levels[index])
    except TypeError:
        return sorted(range(len(levels)), key=lambda index: str(levels[index]))


def read_group(table: Table, members: dict[int, Hashable], name: Hashable) -> Feature:
    """One-hot columns as one category. Rows with none of them set are the level "(none)"."""
    codes = np.full(table.n_rows, len(members))
    for code, (position, label) in enumerate(members.items()):
        column = table.column(position)
        if not column.isin([0, 1, False, True]).all():
            raise ValueError(f"Group {name!r} is not one-hot: {label!r} holds more than 0 and 1.")
        hot = column.to_numpy(dtype=bool)
        if (codes[hot] < code).any():
            raise ValueError(f"Group {name!r} is not one-hot: some rows set two of its columns.")
        codes[hot] = code
    present, codes = np.unique(codes, return_inverse=True)
    names = [*members.values(), "(none)"]
    levels = tuple(names[code] for code in present)
    return Feature(name, tuple(members), "category", codes.astype(np.float64), levels)
