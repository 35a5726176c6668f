"""What the readers of models need to know of a table in the user's own container."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd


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
