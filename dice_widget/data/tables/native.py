"""What readers and kernels ask of a table in the user's own container."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse


def is_frame(X: Any) -> bool:
    """Whether X is a data frame, of any library."""
    return hasattr(X, "columns")


def is_pandas(X: Any) -> bool:
    """The boosting libraries take a pandas frame by another route than any other table."""
    return isinstance(X, pd.DataFrame)


def as_array(X: Any, dtype: type) -> np.ndarray | None:
    """A dense table as floats, with NaN for blanks. None for another library's frame with text."""
    if is_pandas(X):
        return X.to_numpy(dtype=dtype, na_value=np.nan)
    array = np.asarray(X)
    return None if array.dtype == object and is_frame(X) else array.astype(dtype, copy=False)


def categorical_columns(frame: pd.DataFrame) -> dict[int, pd.Categorical]:
    """By position, in order."""
    return {
        position: frame.iloc[:, position].array
        for position, dtype in enumerate(frame.dtypes)
        if isinstance(dtype, pd.CategoricalDtype)
    }


def with_codes(frame: pd.DataFrame, codes: dict[int, np.ndarray]) -> pd.DataFrame:
    """The frame with codes in place of the categorical columns at the given positions."""
    frame = frame.copy(deep=False)
    for position, column in codes.items():
        frame.isetitem(position, column)
    return frame


def concatenated(parts: Sequence[Any]) -> Any:
    """The rows of tables with the same columns, one table after another."""
    first = parts[0]
    if isinstance(first, pd.DataFrame):
        return pd.concat(parts)
    if sparse.issparse(first):
        return type(first)(sparse.vstack(parts))
    if isinstance(first, np.ndarray):
        return np.concatenate(parts)
    if isinstance(first, list):
        return list(chain.from_iterable(parts))
    return nw.concat([nw.from_native(part) for part in parts]).to_native()


def are_equal(first: Any, second: Any) -> bool:
    """Whether two tables surely hold the same cells. A blank equals a blank."""
    if sparse.issparse(first):
        first, second = (sparse.csr_array(each).sorted_indices() for each in (first, second))
        parts = ("indptr", "indices", "data")
        return all(are_equal(getattr(first, part), getattr(second, part)) for part in parts)
    if isinstance(first, np.ndarray | list):
        first, second = np.asarray(first), np.asarray(second)
        if first.shape != second.shape:
            return False
        differs = first != second
        return not differs.any() or bool((pd.isna(first) & pd.isna(second))[differs].all())
    return bool(first.equals(second))
