"""The number that the user has added to each row's raw score."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from dice_widget.data.tables.base import Floats, Table


def checked_offset(offset: Any, table: Table) -> Floats | None:
    """A private copy, with one value for each row of X."""
    if offset is None:
        return None
    try:
        values = np.array(offset, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError("offset must be a number, or hold one for each row of X.") from error
    if values.shape not in ((), (table.n_rows,), (table.n_rows, 1)):
        raise ValueError(
            f"offset has the wrong length: shape {values.shape} for {table.n_rows:,} rows of X."
        )
    if not np.isfinite(values).all():
        raise ValueError("offset holds missing or infinite values. The log of 0 is one.")
    if isinstance(offset, pd.Series) and _is_reordered(offset.index, table.index):
        raise ValueError("offset has the index of X in another order. Pass offset.loc[X.index].")
    return np.broadcast_to(values.ravel(), table.n_rows)


def _is_reordered(own: pd.Index, wanted: pd.Index) -> bool:
    is_positional = isinstance(wanted, pd.RangeIndex) and wanted.start == 0 and wanted.step == 1
    return not is_positional and not own.equals(wanted) and bool(wanted.isin(own).all())
