"""Join and compare tables in the user's own containers, as `Table.build` gives them."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse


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
