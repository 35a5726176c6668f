"""The number that the user has added to each row's raw score."""

from __future__ import annotations

from typing import Any

import numpy as np

from dice_widget.data.tables.base import Floats, Table
from dice_widget.data.tables.convert import require_same_index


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
    require_same_index(offset, table, "offset")
    return np.broadcast_to(values.ravel(), table.n_rows)
