"""Take a private copy of whatever the user passed as X, or say why it is no table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse

from dice_widget.data.tables.arrays import ArrayTable, ListTable, RecordTable, SparseTable
from dice_widget.data.tables.base import Table
from dice_widget.data.tables.narwhals import FrameTable
from dice_widget.data.tables.pandas import PandasTable


def copy_table(X: Any) -> Table:
    table = _copy(X)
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
        return PandasTable(X.copy().set_flags(allows_duplicate_labels=True))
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
