"""A column, or a group of one-hot columns, as numbers that any stage can work with."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from dice_widget.data import times
from dice_widget.data.labels import Lookup
from dice_widget.data.memory import Remembering
from dice_widget.data.tables.base import Floats, Ints

Kind = Literal["number", "date", "duration", "category"]


@dataclass(frozen=True, eq=False)
class Feature(Remembering):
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
    #: The levels that the column's dtype declares but no row has.
    unused_levels: tuple[Any, ...] = ()
    #: The dtype of a grid of numbers. None where a float cannot stand in for a cell.
    dtype: np.dtype | None = None
    unit: str = ""
    time_zone: Any = None
    #: Whether the model knows no numbers but those that occur.
    is_coded: bool = False
    #: False for levels whose order means nothing.
    is_ordered: bool = True

    @property
    def n_rows(self) -> int:
        return len(self.values)

    @property
    def title(self) -> str:
        return str(self.name)

    @property
    def is_category(self) -> bool:
        return self.kind == "category"

    @property
    def takes_new_values(self) -> bool:
        """Whether a grid may lie between the values that occur."""
        return self.dtype is not None and not self.is_coded

    @cached_property
    def distinct(self) -> tuple[Floats, Ints]:
        """The finite values in order, and how many rows hold each."""
        return np.unique(self.values[np.isfinite(self.values)], return_counts=True)

    @cached_property
    def missing_row(self) -> Ints:
        """The first row whose value is missing, if there is one."""
        return np.flatnonzero(np.isnan(self.values))[:1].copy()

    @cached_property
    def _first_rows(self) -> Ints:
        """For each distinct value, the first row that holds it."""
        finite = np.flatnonzero(np.isfinite(self.values))
        codes, found = pd.factorize(self.values[finite])
        # Codes count up in order of first appearance.
        first = np.searchsorted(np.maximum.accumulate(codes), np.arange(len(found)))
        return finite[first[np.argsort(found)]]

    @cached_property
    def _codes(self) -> Lookup:
        return Lookup(self.levels)

    def with_unused_levels(self) -> Feature:
        """The same feature with those levels after the others, so that no row's code changes."""
        return replace(self, levels=self.levels + self.unused_levels, unused_levels=())

    def rows_holding(self, positions: Floats) -> Ints:
        """For each of some observed values, a row that holds it."""
        return self._first_rows[np.searchsorted(self.distinct[0], positions)]

    def value(self, position: float) -> Any:
        """A position on the axis as the user would write it."""
        if self.is_category:
            return self.levels[int(position)]
        if self.kind == "number":
            return float(position)
        if self.kind == "duration":
            return times.duration_at(position, self.unit)
        return times.moment_at(position, self.unit, self.time_zone)

    def position(self, value: Any) -> float:
        """The inverse of `value`."""
        if self.is_category:
            code = self._codes.get(None if pd.isna(value) is True else value)
            if code is None:
                known = ", ".join(map(repr, self.levels[:20]))
                raise ValueError(f"{value!r} is no level of {self.name!r}, which has {known}.")
            return float(code)
        if pd.isna(value) is True:
            return np.nan
        try:
            if self.kind == "number":
                return float(value)
            return float(times.counts_of(np.array(self.parse_time(value).asm8), self.unit))
        except (TypeError, ValueError) as error:
            raise ValueError(f"{self.name!r} holds {self.kind}s, and {value!r} is none.") from error

    def parse_time(self, value: Any) -> Any:
        is_duration = self.kind == "duration"
        return times.parse_time(value, is_duration=is_duration, time_zone=self.time_zone)

    def text(self, position: float, precision: float | None = None) -> str:
        """A position in words, to about `precision` if that is given."""
        if np.isnan(position):
            return "missing"
        if self.is_category:
            return self._level_text(self.value(position))
        if self.kind == "date":
            moment = self.value(position)
            coarse = self.unit == "day" and (precision or 0) >= 1
            return f"{moment:%Y-%m-%d}" if coarse else times.moment_text(moment, self.unit)
        number = number_text(position, precision)
        return f"{number} {self.unit}{'s' * (number != '1')}" if self.unit else number

    def _level_text(self, level: Any) -> str:
        if level is None:
            return "missing"
        if isinstance(level, float):
            return number_text(level)
        if not isinstance(level, str):
            return str(level).removesuffix(" 00:00:00")
        is_ambiguous = level.isspace() or (level == "missing" and None in self.levels)
        return repr(level) if is_ambiguous else level or "(blank)"


def number_text(number: float, precision: float | None = None) -> str:
    """The shortest form that tells a number from those `precision` away."""
    if not np.isfinite(number):
        return str(number)
    if precision:
        number = round(float(number), -int(np.floor(np.log10(precision)))) + 0.0
    elif not float(number).is_integer():
        number = float(f"{number:.6g}")
    return f"{number:.15g}"
