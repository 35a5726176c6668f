"""Tables without column names: numpy arrays, lists of rows and sparse matrices."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy import sparse

from dice_widget.data.table import Ints, Swap, Table


def _default_labels(count: int) -> tuple[str, ...]:
    return tuple(f"x{position}" for position in range(count))


class ArrayTable(Table):
    def __init__(self, array: np.ndarray) -> None:
        self.array = array
        self.n_rows = len(array)
        self.labels = _default_labels(array.shape[1])

    @property
    def bytes_per_row(self) -> int:
        return self.array.shape[1] * self.array.itemsize

    def _gather(self, rows: Ints, swaps: Sequence[Swap]) -> np.ndarray:
        array = self.array.take(rows, axis=0)
        for donor, columns, donor_rows in swaps:
            for position in columns:
                array[:, position] = cast(ArrayTable, donor).array[donor_rows, position]
        return array

    def build(self, rows: Ints, swaps: Sequence[Swap] = ()) -> Any:
        return self._gather(rows, swaps)

    def take(self, rows: Ints, swaps: Sequence[Swap] = ()) -> Table:
        return type(self)(self._gather(rows, swaps))

    def column(self, position: int) -> pd.Series:
        return pd.Series(self.array[:, position])

    def filled(self, position: int, values: Any) -> Table:
        array = self.array[:1].repeat(len(values), axis=0)
        array[:, position] = values
        return type(self)(array)

    def followed_by(self, other: Table) -> Table:
        return type(self)(np.vstack([self.array, cast(ArrayTable, other).array]))


class ListTable(ArrayTable):
    """A list of rows, held as objects so that each cell keeps its Python type."""

    @property
    def bytes_per_row(self) -> int:
        return 2 * super().bytes_per_row + 64

    def build(self, rows: Ints, swaps: Sequence[Swap] = ()) -> Any:
        return self._gather(rows, swaps).tolist()


class SparseTable(Table):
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
        return pd.Series(self._by_column[:, [position]].toarray().ravel())

    def filled(self, position: int, values: Any) -> Table:
        cells = sparse.coo_array(np.asarray(values, dtype=self.matrix.dtype)[:, None])
        first_row = self.matrix[np.zeros(len(values), dtype=np.intp)]
        matrix = _with_columns(first_row, (position,), cells)
        return SparseTable(matrix, self.container, self.labels)

    def followed_by(self, other: Table) -> Table:
        matrix = sparse.vstack([self.matrix, cast(SparseTable, other).matrix])
        return SparseTable(matrix, self.container, self.labels)

    def constant_columns(self) -> set[int]:
        lowest, highest = self._by_column.min(axis=0), self._by_column.max(axis=0)
        return set(np.flatnonzero(lowest.toarray() == highest.toarray()).tolist())


def _with_columns(matrix: Any, columns: tuple[int, ...], cells: Any) -> Any:
    """Replace whole columns. Stored zeros stay stored: XGBoost tells them from absent ones."""
    old, new = matrix.tocoo(), cells.tocoo()
    kept = ~np.isin(old.col, columns)
    data = np.concatenate([old.data[kept], new.data])
    row = np.concatenate([old.row[kept], new.row]).astype(np.int32)
    col = np.concatenate([old.col[kept], np.array(columns)[new.col]]).astype(np.int32)
    return sparse.csr_array((data, (row, col)), shape=matrix.shape)
