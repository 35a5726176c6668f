"""The right answer: set one column for every row, call the model, and repeat."""

import copy

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from scipy import sparse


def with_value(X, feature, value):
    """A copy of X with one column set to `value`, in that column's dtype. None means missing."""
    if isinstance(X, pd.DataFrame):
        X, position = X.copy(), X.columns.get_loc(feature)
        dtype = X.dtypes.iloc[position]
        if value is None and isinstance(dtype, np.dtype) and dtype.kind != "O":
            value = np.nan
        X.isetitem(position, pd.Series([value] * len(X), index=X.index, dtype=dtype))
        return X
    if isinstance(X, pl.DataFrame):
        return X.with_columns(pl.Series(feature, [_plain(value)] * len(X)).cast(X.schema[feature]))
    if isinstance(X, pa.Table):
        field = X.schema.field(feature)
        cell = value if isinstance(value, np.integer) else _plain(value)
        if pa.types.is_dictionary(field.type):
            cells = X[feature].take([X[feature].to_pylist().index(cell)] * len(X))
        else:
            cells = pa.array([cell] * len(X)).cast(field.type)
        return X.set_column(X.column_names.index(feature), field, cells)
    if isinstance(X, list):
        return [[*row[:feature], _plain(value), *row[feature + 1 :]] for row in X]
    if sparse.issparse(X):
        return type(X)(with_value(X.toarray(), feature, value))
    X = X.copy()
    X[feature if X.dtype.names else (slice(None), feature)] = value
    return X


def _plain(value):
    if isinstance(value, np.datetime64 | np.timedelta64):
        return pd.Series([value]).iloc[0]
    return value.item() if isinstance(value, np.generic) else value


def loop_ice(predict, X, feature, grid):
    return np.column_stack([np.asarray(predict(with_value(X, feature, value))) for value in grid])


def assert_matches_loop(effect, predict, X, feature, tolerance=1e-9):
    expected = loop_ice(predict, X, feature, effect.grid)[effect.rows]
    np.testing.assert_allclose(effect.ice, expected, atol=tolerance * np.abs(expected).max())


def schema_of(X):
    """The container, and the names, order and dtypes of its columns."""
    if isinstance(X, pd.DataFrame):
        return type(X), repr(X.columns.tolist()), list(X.dtypes)
    if isinstance(X, pl.DataFrame | pa.Table):
        return type(X), X.schema
    if isinstance(X, list):
        return list, len(X[0])
    return type(X), X.shape[1:], X.dtype


def cells_of(X):
    """Any table as a list of columns of Python objects."""
    if isinstance(X, pd.DataFrame):
        return [column.tolist() for _, column in X.items()]
    if isinstance(X, pl.DataFrame | pa.Table):
        return [column.to_list() for column in nw.from_native(X).iter_columns()]
    rows = X if isinstance(X, list) else (X.toarray() if sparse.issparse(X) else X).tolist()
    return [list(column) for column in zip(*rows, strict=True)]


def fingerprint(X):
    """Equal for two tables only if nothing in them differs."""
    return copy.deepcopy(schema_of(X)), repr(cells_of(X)), repr(getattr(X, "index", None))
