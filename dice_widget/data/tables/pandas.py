"""pandas frames, which add an index, labels of any type and dtypes that narwhals does not name."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from dice_widget.data.labels import plain_label
from dice_widget.data.tables.arrays import ArrayTable
from dice_widget.data.tables.base import NO_ROWS, Ints, Swap, Table

#: pandas holds a frame twice over while it copies it, so a longer one goes column by column.
_LONG = 50_000


class PandasTable(Table):
    """Each row that is built keeps its label, so the index of a stack of rows has repeats."""

    named = True

    def __init__(self, frame: pd.DataFrame, labels: tuple[Any, ...] = ()) -> None:
        self.frame = frame
        self.n_rows = len(frame)
        self.labels = labels or tuple(map(plain_label, frame.columns))

    @classmethod
    def copy_of(cls, X: pd.DataFrame) -> PandasTable:
        if len(X) <= _LONG and _is_uniform(X):
            labels = tuple(map(plain_label, X.columns.tolist()))
            plain = ArrayTable(np.array(X.to_numpy(), order="C"), labels)
            return UniformTable(plain, X.index, X.columns)
        frame = X.copy(deep=len(X) <= _LONG)
        frame.flags.allows_duplicate_labels = True
        if len(X) > _LONG:
            for position, dtype in enumerate(X.dtypes):
                _replace(frame, position, X.iloc[:, position].array.copy(), dtype)
        return cls(frame)

    @property
    def bytes_per_row(self) -> int:
        return 8 * (len(self.labels) + 1)

    @property
    def index(self) -> pd.Index:
        return self.frame.index

    def _series(self, position: int) -> pd.Series:
        return self.frame.iloc[:, position]

    def _gather(self, rows: Ints, swaps: Sequence[Swap]) -> pd.DataFrame:
        frame = self.frame.take(rows)
        for donor, columns, donor_rows in swaps:
            for position in columns:
                donated = cast(PandasTable, donor)._series(position)
                _replace(frame, position, donated.array.take(donor_rows), donated.dtype)
        return frame

    def build(self, rows: Ints, swaps: Sequence[Swap] = ()) -> Any:
        frame = self._gather(rows, swaps)
        # Taking every row in order gives a view.
        return frame.copy() if len(rows) == self.n_rows else frame

    def take(self, rows: Ints, swaps: Sequence[Swap] = ()) -> Table:
        frame = self._gather(rows, swaps)
        # A copy joins the columns into blocks again, from which rows are quicker to take.
        return PandasTable(
            frame.copy() if len(frame) <= _LONG < self.n_rows else frame, self.labels
        )

    def filled(self, position: int, values: Any, copied: Ints = NO_ROWS) -> Table:
        own = self._series(position)
        cells = pd.Series(values, dtype=own.dtype)
        if len(copied):
            cells = pd.concat([cells, own.iloc[copied]], ignore_index=True)
        frame = self.frame.take(np.zeros(len(cells), dtype=np.intp))
        _replace(frame, position, cells.array, own.dtype)
        return PandasTable(frame, self.labels)

    def column(self, position: int) -> pd.Series:
        column = self._series(position)
        if isinstance(column.dtype, pd.SparseDtype):
            return column.sparse.to_dense()
        if isinstance(column.dtype, pd.ArrowDtype) and column.dtype.kind not in "iuf":
            return column.array.__arrow_array__().to_pandas()
        return column


class UniformTable(PandasTable):
    """A frame of one type of number, held as an array. pandas takes far longer over each step.

    Its rows have the labels at `places` in `index`, or all of them.
    """

    def __init__(
        self, plain: ArrayTable, index: pd.Index, columns: pd.Index, places: Ints | None = None
    ) -> None:
        self._plain, self._index, self._columns, self._places = plain, index, columns, places
        self.n_rows, self.labels = plain.n_rows, plain.labels

    @cached_property
    def index(self) -> pd.Index:
        return self._index if self._places is None else self._index.take(self._places)

    def without_labels(self) -> Table:
        return self._plain

    def _series(self, position: int) -> pd.Series:
        return pd.Series(self.cells(position), self.index, name=self.labels[position], copy=False)

    def cells(self, position: int) -> np.ndarray:
        return self._plain.cells(position)

    def build(self, rows: Ints, swaps: Sequence[Swap] = ()) -> Any:
        taken = self.take(rows, swaps)
        return pd.DataFrame(taken._plain.array, taken.index, self._columns, copy=False)

    def take(self, rows: Ints, swaps: Sequence[Swap] = ()) -> UniformTable:
        return self._of_rows(self._plain.take(rows, swaps), rows)

    def filled(self, position: int, values: Any, copied: Ints = NO_ROWS) -> Table:
        plain = self._plain.filled(position, values, copied)
        return self._of_rows(plain, np.zeros(plain.n_rows, dtype=np.intp))

    def _of_rows(self, plain: ArrayTable, rows: Ints) -> UniformTable:
        places = np.array(rows) if self._places is None else self._places.take(rows)
        return UniformTable(plain, self._index, self._columns, places)


def _is_uniform(X: pd.DataFrame) -> bool:
    dtype, *others = set(X.dtypes.tolist()) or [None]
    is_number = isinstance(dtype, np.dtype) and dtype.kind in "iuf" and dtype.isnative
    return is_number and not others and type(X) is pd.DataFrame and not X.attrs


def renumbered(X: Any) -> Any:
    """A table from `Table.build`, with its rows labelled 0, 1, 2 and so on if they have labels."""
    if isinstance(X, pd.DataFrame):
        X.index = pd.RangeIndex(len(X))
    return X


def fittable(X: Any) -> Any:
    """A table from `Table.build` that scikit-learn's trees can be fitted to.

    A float32 frame in one block reaches them as a read-only view, which they refuse if it has
    blanks. In two blocks it is copied.
    """
    if isinstance(X, pd.DataFrame) and X.shape[1] > 1 and (X.dtypes == np.float32).all():
        return pd.concat([X.iloc[:, :1], X.iloc[:, 1:]], axis=1)
    return X


def _replace(frame: pd.DataFrame, position: int, cells: Any, dtype: Any) -> None:
    # Given bare objects, pandas would guess a new dtype for them.
    frame.isetitem(position, pd.Series(cells, index=frame.index, dtype=dtype, copy=False))
