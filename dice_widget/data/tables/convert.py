"""Take a private copy of whatever the user passed as X, or say why it is no table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Set
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse

from dice_widget.data.tables.arrays import ArrayTable, ListTable, RecordTable, SparseTable
from dice_widget.data.tables.base import Table
from dice_widget.data.tables.narwhals import FrameTable
from dice_widget.data.tables.pandas import PandasTable

#: While `one_copy` is open: each X by its id, and its copy.
_copies: ContextVar[dict[int, tuple[Any, Table]] | None] = ContextVar("copies", default=None)


@contextmanager
def one_copy() -> Iterator[None]:
    """Within this, all that are given the same X share one copy of it."""
    token = _copies.set({})
    try:
        yield
    finally:
        _copies.reset(token)


def copy_table(X: Any) -> Table:
    copies = _copies.get()
    if copies is None:
        return _checked(_copy(X))
    if id(X) not in copies:
        copies[id(X)] = X, _checked(_copy(X))
    return copies[id(X)][1]


def copy_column(values: Any, table: Table, what: str) -> tuple[Table, Hashable]:
    """One value for each row of `table` as a table of one column, and their name if they have one.

    `what` names the values in an error, in the plural.
    """
    if isinstance(values, Mapping | Set):
        raise TypeError(
            f"{what} must be in the order of X, which a {type(values).__name__} is not."
        )
    column = _one_column(values)
    if len(column.labels) != 1:
        raise ValueError(f"{what} must be one column, not {len(column.labels):,}.")
    if column.n_rows != table.n_rows:
        raise ValueError(f"{what} number {column.n_rows:,}, but X has {table.n_rows:,} rows.")
    # Labels 0, 1, 2 come with any new series, so they only count if X has them reordered.
    is_new = column.index.equals(pd.RangeIndex(table.n_rows))
    if not is_new or table.index.isin(column.index).all():
        require_same_index(values, table, what)
    name = column.labels[0] if column.named else None
    return column, None if name == "" else name


def require_same_index(values: Any, table: Table, what: str) -> None:
    """Values are matched to rows by position, which their labels must not contradict."""
    if not isinstance(values, pd.Series | pd.DataFrame) or not isinstance(table, PandasTable):
        return
    if values.index.equals(table.index):
        return
    if values.index.is_unique and table.index.isin(values.index).all():
        cause = "the same labels in another order. Use .loc[X.index] to match them by label"
    else:
        cause = "other labels, perhaps of other rows. Use .to_numpy() if they match by position"
    raise ValueError(f"{what} came with another index than X: {cause}.")


def _one_column(values: Any) -> Table:
    if isinstance(values, np.ma.MaskedArray):
        values = values.tolist()
    if isinstance(values, np.ndarray) and values.ndim == 1:
        return _copy(values[:, None])
    series = nw.from_native(values, series_only=True, pass_through=True)
    if isinstance(series, nw.Series) and not series.implementation.is_pandas_like():
        return _copy(series.to_frame().to_native())
    if len(getattr(values, "shape", ())) == 2:
        return _copy(values)
    if hasattr(values, "to_pandas"):  # an Arrow array
        values = values.to_pandas().array
    name = getattr(values, "name", None)
    return _copy(pd.Series(values).to_frame("" if name is None else name))


def _checked(table: Table) -> Table:
    if table.n_rows == 0:
        raise ValueError("X has no rows.")
    if not table.labels:
        raise ValueError("X has no columns.")
    refuse_repeats(table.labels, "X")
    return table


def refuse_repeats(labels: Iterable[Hashable], source: str) -> None:
    repeated = [label for label, count in Counter(labels).items() if count > 1]
    if repeated:
        raise ValueError(f"{source} has duplicate column names: {repeated}. Rename or drop them.")


def _copy(X: Any) -> Table:
    if isinstance(X, pd.DataFrame):
        return PandasTable.copy_of(X)
    if sparse.issparse(X):
        matrix = _two_dimensional(X).tocsr(copy=True)
        # A stack of rows has as many diagonals as rows, so that format would be dense.
        return SparseTable(matrix, type(matrix if X.format == "dia" else X))
    if isinstance(X, np.ndarray):
        return _copy_array(X)
    if isinstance(X, list | tuple):
        return ListTable(_two_dimensional(np.array(X or np.empty((0, 0)), dtype=object)))
    refuse_repeats(getattr(X, "column_names", ()), "X")
    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.DataFrame) and not frame.implementation.is_pandas_like():
        return FrameTable.copy_of(frame)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError("X is a lazy frame. Collect it first.")
    hint = " For one column, use X.to_frame()." if hasattr(X, "to_frame") else ""
    raise TypeError(
        "X must be a table of rows and columns (from pandas, polars or pyarrow, or a 2-D array, "
        f"a list of rows or a sparse matrix), not {type(X).__name__}.{hint}"
    )


def _copy_array(X: np.ndarray) -> Table:
    if X.dtype.names and X.ndim == 1:
        return RecordTable(X.copy(), X.dtype.names)
    if np.ma.is_masked(X):
        raise ValueError("X has masked cells. Fill them first, as with X.filled(np.nan).")
    return ArrayTable(np.array(_two_dimensional(X), order="C"))


def _two_dimensional(X: Any) -> Any:
    if X.ndim != 2:
        raise ValueError(
            f"X must have two dimensions, with rows of equal length, but its shape is {X.shape}."
        )
    return X
