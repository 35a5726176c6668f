"""What the rest of the package may do with a table, whatever library it came from."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]

NO_ROWS: Ints = np.empty(0, dtype=np.intp)


class Swap(NamedTuple):
    """Fill `columns` from the `rows` of `donor`, a table with the same columns."""

    donor: Table
    columns: tuple[int, ...]
    rows: Ints


@dataclass(frozen=True, eq=False)
class Sweep:
    """The settings that every row is put through.

    `points` has one row per setting. Its rows differ only in `columns`.
    """

    points: Table
    columns: tuple[int, ...]

    @classmethod
    def unchanged(cls, table: Table) -> Sweep:
        """The one setting that leaves every row as it is."""
        return cls(table.take(np.arange(1)), ())

    def crossed(self, other: Sweep) -> Sweep:
        """Every pair of settings, with `other` changing fastest."""
        mine, theirs = np.divmod(
            np.arange(self.points.n_rows * other.points.n_rows), other.points.n_rows
        )
        points = self.points.take(mine, [Swap(other.points, other.columns, theirs)])
        return Sweep(points, self.columns + other.columns)

    def cells(self, table: Table, rows: Ints, points: Ints) -> Any:
        """As from `table.build`: each of `rows` at its own one of `points`."""
        return table.build(rows, [Swap(self.points, self.columns, points)] if self.columns else [])

    def thinned(self, points: Ints) -> Sweep:
        return Sweep(self.points.take(points), self.columns)


class Table(ABC):
    """An immutable table that builds copies of its rows in the user's own container."""

    n_rows: int
    labels: tuple[Hashable, ...]
    #: Whether the model sees `labels`, which arrays do not carry.
    named: bool = False

    @property
    @abstractmethod
    def bytes_per_row(self) -> int: ...

    @abstractmethod
    def build(self, rows: Ints, swaps: Sequence[Swap] = ()) -> Any:
        """A new table in the user's container, which a model is free to overwrite."""

    @abstractmethod
    def take(self, rows: Ints, swaps: Sequence[Swap] = ()) -> Table:
        """The rows of `build`, as a table."""

    @abstractmethod
    def column(self, position: int) -> pd.Series:
        """One column, for reading only, with text, times and categories in pandas' own dtypes."""

    @abstractmethod
    def filled(self, position: int, values: Any, copied: Ints = NO_ROWS) -> Table:
        """The first row over and over, but for one column.

        That holds `values`, cast to its dtype, and then its own cells from the `copied` rows.
        """

    @property
    def index(self) -> pd.Index:
        return pd.RangeIndex(self.n_rows)

    def native(self) -> Any:
        return self.build(np.arange(self.n_rows))

    def cells(self, position: int) -> np.ndarray:
        """One column as an array, for reading only."""
        return self.column(position).to_numpy()

    def without_labels(self) -> Table:
        """A table that builds plain arrays, if this one is a frame that is held as one."""
        return self

    def constant_columns(self) -> set[int]:
        """The columns that hold one value, or only missing ones."""
        # The first rows settle most columns without a pass over the whole table.
        head = self.take(np.arange(min(self.n_rows, 64)))
        return {
            position
            for position in range(len(self.labels))
            if not _varies(head.column(position)) and not _varies(self.column(position))
        }


def factorized(column: pd.Series) -> tuple[Ints, Any]:
    """A code for each cell, -1 if it is missing, and the value of each code.

    Categories keep their own order, and other values come as they first appear.
    """
    # Not the series itself: its values would have to fit in an index, which float16 does not.
    cells = column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array
    return pd.factorize(cells, sort=isinstance(column.dtype, pd.CategoricalDtype))


def _varies(column: pd.Series) -> bool:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return bool(numbers_vary(column.to_numpy()))
    try:
        return bool(np.ptp(factorized(column)[0]))
    except TypeError:  # cells that hold lists or arrays make no grid
        return False


def numbers_vary(numbers: np.ndarray) -> Any:
    """For each column of numbers, whether it holds more than one value. NaN counts as one."""
    return (numbers != numbers[0]).any(axis=0) & ~np.isnan(numbers).all(axis=0)


def flags_at(positions: Any, size: int) -> np.ndarray:
    flags = np.zeros(size, dtype=bool)
    flags[positions] = True
    return flags


def read_only(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array
