"""Tables that are no data frames: numpy arrays, lists of rows and sparse matrices."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from scipy import sparse

from dice_widget.data.memory import Remembering
from dice_widget.data.tables.base import NO_ROWS, Ints, Swap, Table, numbers_vary

_HEAD = 256
#: A sparse matrix with more entries is not held a second time by column, and is read in blocks.
_MANY_ENTRIES = 2_000_000


def _default_labels(count: int) -> tuple[str, ...]:
    return tuple(f"x{position}" for position in range(count))


class ArrayTable(Table):
    def __init__(self, array: np.ndarray, labels: tuple[Any, ...] = ()) -> None:
        self.array = array
        self.n_rows = len(array)
        self.labels = labels or _default_labels(array.shape[1])

    @property
    def bytes_per_row(self) -> int:
        return self.array[:1].nbytes

    def _cells(self, array: np.ndarray, position: int) -> np.ndarray:
        return array[:, position]

    def cells(self, position: int) -> np.ndarray:
        return self._cells(self.array, position)

    def _gather(self, rows: Ints, swaps: Sequence[Swap]) -> np.ndarray:
        array = self.array.take(rows, axis=0)
        for donor, columns, donor_rows in swaps:
            for position in columns:
                self._cells(array, position)[:] = donor.cells(position)[donor_rows]
        return array

    def build(self, rows: Ints, swaps: Sequence[Swap] = ()) -> Any:
        return self._gather(rows, swaps)

    def take(self, rows: Ints, swaps: Sequence[Swap] = ()) -> Self:
        return type(self)(self._gather(rows, swaps), self.labels)

    def column(self, position: int) -> pd.Series:
        cells = self.cells(position)
        if cells.ndim > 1 or cells.dtype.kind in "OSTU":
            return pd.Series(cells.tolist(), dtype=object)
        return pd.Series(cells.astype(cells.dtype.newbyteorder("="), copy=False), copy=False)

    def filled(self, position: int, values: Any, copied: Ints = NO_ROWS) -> Self:
        array = self.array[:1].repeat(len(values) + len(copied), axis=0)
        cells = self._cells(array, position)
        cells[: len(values)] = values
        cells[len(values) :] = self.cells(position)[copied]
        return type(self)(array, self.labels)

    def constant_columns(self) -> set[int]:
        if self.array.dtype.kind not in "biuf":
            return super().constant_columns()
        # The first rows settle most columns without a pass over the whole table.
        unsettled = np.flatnonzero(~numbers_vary(self.array[:_HEAD]))
        if self.n_rows <= _HEAD:
            return set(unsettled.tolist())
        return {int(at) for at in unsettled if not numbers_vary(self.array[:, at])}


class RecordTable(ArrayTable):
    """A structured array, whose fields are the columns."""

    named = True

    def _cells(self, array: np.ndarray, position: int) -> np.ndarray:
        return array[cast(str, self.labels[position])]


class ListTable(ArrayTable):
    """A list of rows, held as objects so that each cell keeps its Python type."""

    @property
    def bytes_per_row(self) -> int:
        return 2 * super().bytes_per_row + 64

    def build(self, rows: Ints, swaps: Sequence[Swap] = ()) -> Any:
        return self._gather(rows, swaps).tolist()


class SparseTable(Table, Remembering):
    def __init__(self, matrix: Any, container: type, labels: tuple[Any, ...] = ()) -> None:
        self.matrix = sparse.csr_array(matrix)
        self.container = container
        self.n_rows = matrix.shape[0]
        self.labels = labels or _default_labels(matrix.shape[1])

    @property
    def bytes_per_row(self) -> int:
        # A swap goes through coordinate form, which holds each entry three times.
        return 48 * (self.matrix.nnz // max(self.n_rows, 1) + 2)

    @cached_property
    def _by_column(self) -> Any:
        return self.matrix.tocsc()

    def _gather(self, rows: Ints, swaps: Sequence[Swap]) -> Any:
        matrix = self.matrix[rows]
        for donor, columns, donor_rows in swaps:
            cells = cast(SparseTable, donor).matrix[:, list(columns)][donor_rows]
            matrix = _with_columns(matrix, columns, cells)
        return matrix

    def build(self, rows: Ints, swaps: Sequence[Swap] = ()) -> Any:
        return self.container(self._gather(rows, swaps))

    def take(self, rows: Ints, swaps: Sequence[Swap] = ()) -> Table:
        return SparseTable(self._gather(rows, swaps), self.container, self.labels)

    def column(self, position: int) -> pd.Series:
        matrix = self._by_column if self.matrix.nnz <= _MANY_ENTRIES else self.matrix
        return pd.Series(matrix[:, [position]].toarray().ravel(), copy=False)

    def filled(self, position: int, values: Any, copied: Ints = NO_ROWS) -> Table:
        own = self.matrix[copied][:, [position]].toarray().ravel()
        cells = np.append(np.asarray(values, dtype=own.dtype), own)
        first_row = self.matrix[np.zeros(len(cells), dtype=np.intp)]
        matrix = _with_columns(first_row, (position,), sparse.coo_array(cells[:, None]))
        return SparseTable(matrix, self.container, self.labels)

    def constant_columns(self) -> set[int]:
        matrix, n_columns = self.matrix, len(self.labels)
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        first = matrix[[0]].toarray().ravel()
        stored, others = np.zeros((2, n_columns))
        for start in range(0, matrix.nnz, _MANY_ENTRIES):
            block = slice(start, start + _MANY_ENTRIES)
            columns, cells = matrix.indices[block], matrix.data[block]
            is_other = (cells != first[columns]) & ~(np.isnan(cells) & np.isnan(first)[columns])
            stored += np.bincount(columns, minlength=n_columns)
            others += np.bincount(columns[is_other], minlength=n_columns)
        is_constant = (others == 0) & ((stored == self.n_rows) | (first == 0))
        return set(np.flatnonzero(is_constant).tolist())


def _with_columns(matrix: Any, columns: tuple[int, ...], cells: Any) -> Any:
    """Replace whole columns. Stored zeros stay stored: XGBoost tells them from absent ones."""
    old, new = matrix.tocoo(), cells.tocoo()
    kept = ~np.isin(old.col, columns)
    data = np.concatenate([old.data[kept], new.data])
    row = np.concatenate([old.row[kept], new.row]).astype(np.int32)
    col = np.concatenate([old.col[kept], np.array(columns)[new.col]]).astype(np.int32)
    return sparse.csr_array((data, (row, col)), shape=matrix.shape)
