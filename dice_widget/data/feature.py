"""A column, or a group of columns, as numbers that any stage can work with."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from dice_widget.data import text_dates, times
from dice_widget.data.labels import Lookup
from dice_widget.data.memory import Remembering, remembered
from dice_widget.data.store import Reader
from dice_widget.data.tables.base import NO_ROWS, Floats, Ints

Kind = Literal["number", "date", "duration", "category"]

#: Years stay below this, and take no separator.
_SEPARATED_FROM = 10_000
_SHORT_UNITS = ((1e12, "T"), (1e9, "B"), (1e6, "M"))
_SCIENTIFIC_FROM = 1e15


@dataclass(frozen=True, eq=False)
class Feature(Remembering):
    """One thing that can be varied.

    It has a float for each row of X: the number itself, the count of `unit`s since 1970 (or
    in the duration), or the index into `levels`. NaN is missing, except in a category, where
    missing is the level `None`.
    """

    name: Hashable
    columns: tuple[int, ...]
    kind: Kind
    reader: Reader
    levels: tuple[Any, ...] = ()
    #: The levels that the column's dtype declares but no row has.
    unused_levels: tuple[Any, ...] = ()
    #: The dtype of a grid of numbers. None where a float cannot stand in for a cell.
    dtype: np.dtype | None = None
    unit: str = ""
    time_zone: Any = None
    #: Whether the model knows no numbers but those that occur.
    is_coded: bool = False
    #: False if the model has no answer where it is missing.
    takes_missing: bool = True
    #: False for levels whose order means nothing.
    is_ordered: bool = True
    #: How the cells write a date, if they are text.
    date_format: str = ""
    #: The other columns of a group, which follow from the first.
    derived: tuple[Feature, ...] = ()

    @property
    def n_rows(self) -> int:
        return self.reader.store.full.n_rows

    @property
    def title(self) -> str:
        return str(self.name)

    @property
    def is_category(self) -> bool:
        return self.kind == "category"

    @property
    def takes_new_values(self) -> bool:
        """Whether a grid may lie between the values that occur."""
        return self.dtype is not None and not self.is_coded and not self.derived

    def at(self, rows: Any) -> Floats:
        """Its values in these rows of X. Quick for the rows that are explained."""
        return self.reader.at(rows)

    @property
    def values(self) -> Floats:
        """Its value in every row of X. On a large table that takes a pass each time."""
        return self.reader.everywhere()

    @property
    def distinct(self) -> tuple[Floats, Ints]:
        """The finite values in order, and how many rows hold each. May take a sort of all X."""
        return self.reader.distinct()

    @property
    def totals(self) -> tuple[Floats, np.ndarray]:
        """`distinct`, with the rows' weight in place of their number if they have weights."""
        (distinct, counts), weights = self.distinct, self.reader.store.weights
        if weights is None:
            return distinct, counts
        # Sorted, minus infinity comes before the finite values, and the rest after.
        values = self.values
        first = np.count_nonzero(values == -np.inf)
        weights = weights[np.argsort(values)[first : first + counts.sum()]]
        return distinct, np.add.reduceat(weights, counts.cumsum() - counts)

    @cached_property
    def extent(self) -> tuple[float, float]:
        """The lowest and the highest finite value."""
        values = self.values
        is_finite = np.isfinite(values)
        low = values.min(initial=np.inf, where=is_finite)
        return float(low), float(values.max(initial=-np.inf, where=is_finite))

    @cached_property
    def missing_row(self) -> Ints:
        """The first row whose value is missing, if there is one."""
        if self.is_category or not self.takes_missing:
            return NO_ROWS
        return np.flatnonzero(np.isnan(self.values))[:1].copy()

    @cached_property
    def _codes(self) -> Lookup:
        return Lookup(self.levels)

    def with_unused_levels(self) -> Feature:
        """The same feature with those levels after the others, so that no row's code changes."""
        return replace(self, levels=self.levels + self.unused_levels, unused_levels=())

    def rows_holding(self, positions: Floats) -> Ints:
        """For each of some values, the first row that holds it, or `n_rows` if none does."""
        return _first_rows(self, positions.tobytes())

    def label(self, position: float) -> Hashable:
        """A value that occurs, as the user would look it up."""
        is_whole = self.dtype is not None and self.dtype.kind in "iu"
        return int(position) if is_whole else self.value(position)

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
        if self.date_format and isinstance(value, str):
            # In the column's own format first: "01/02/2024" may not be in January.
            moment = text_dates.parsed([value], self.date_format).iloc[0]
            value = value if pd.isna(moment) else moment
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
        number = number_text(position, precision, is_code=self.is_coded)
        if not self.unit:
            return number
        return f"{number} {self.unit}" if number == "1" else f"{number} {self.unit}s"

    def _level_text(self, level: Any) -> str:
        if level is None:
            return "missing"
        if isinstance(level, float):
            return number_text(level, is_code=True)
        if not isinstance(level, str):
            return str(level).removesuffix(" 00:00:00")
        is_ambiguous = level.isspace() or (level == "missing" and None in self.levels)
        return repr(level) if is_ambiguous else level or "(blank)"


@remembered
def _first_rows(feature: Feature, positions: bytes) -> Ints:
    wanted, places = np.unique(np.frombuffer(positions), return_inverse=True)
    held = pd.Index(wanted).get_indexer(feature.values)
    first = np.full(len(wanted) + 1, feature.n_rows)
    np.minimum.at(first, held, np.arange(feature.n_rows))
    return first[places]


def rounded(number: float, precision: float) -> float:
    """To the power of ten at or below `precision`."""
    return round(float(number), -int(np.floor(np.log10(precision)))) + 0.0


def number_text(number: float, precision: float | None = None, *, is_code: bool = False) -> str:
    """The shortest form that tells a number from those `precision` away.

    Large ones read "25,000" or "1.2M", unless they are codes.
    """
    if not np.isfinite(number):
        return str(number)
    if precision:
        number = rounded(number, precision)
    elif not float(number).is_integer():
        number = float(f"{number:.6g}")
    if is_code or not _SEPARATED_FROM <= abs(number) < _SCIENTIFIC_FROM:
        return f"{number:.15g}"
    for size, letter in _SHORT_UNITS:
        if abs(number) >= size and float(f"{number:.3g}") == number:
            return f"{number / size:g}{letter}"
    return f"{number:,.15g}"
