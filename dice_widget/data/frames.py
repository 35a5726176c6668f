"""Data frames that narwhals speaks for us, such as those of polars and pyarrow."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, cast

import narwhals as nw
import numpy as np
import pandas as pd

from dice_widget.data.table import NO_ROWS, Ints, Swap, Table


class FrameTable(Table):
    named = True

    def __init__(self, frame: nw.DataFrame[Any]) -> None:
        self.frame = frame
        self.n_rows = len(frame)
        self.labels = tuple(frame.columns)

    @property
    def bytes_per_row(self) -> int:
        return 8 * len(self.labels)

    def _series(self, position: int) -> nw.Series[Any]:
        return self.frame.get_column(cast(str, self.labels[position]))

    def _gather(self, rows: Ints, swaps: Sequence[Swap]) -> nw.DataFrame[Any]:
        replacements = [
            cast(FrameTable, donor)._series(position)[donor_rows]
            for donor, columns, donor_rows in swaps
            for position in columns
        ]
        frame = self.frame[rows]
        return frame.with_columns(replacements) if replacements else frame

    def build(self, rows: Ints, swaps: Sequence[Swap] = ()) -> Any:
        return self._gather(rows, swaps).to_native()

    def take(self, rows: Ints, swaps: Sequence[Swap] = ()) -> Table:
        return FrameTable(self._gather(rows, swaps))

    def filled(self, position: int, values: Any, copied: Ints = NO_ROWS) -> Table:
        own = self._series(position)
        cells = _cast(values, own)
        if len(copied):
            cells = nw.concat([cells.to_frame(), own[copied].to_frame()]).get_column(own.name)
        return FrameTable(self.frame[np.zeros(len(cells), dtype=np.intp)].with_columns(cells))

    def column(self, position: int) -> pd.Series:
        series = self._series(position)
        dtype = series.dtype
        if dtype.is_float() or dtype in (nw.Date, nw.Duration):
            return pd.Series(series.to_numpy())
        if dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128):
            present = series.fill_null(0).to_numpy()
            return pd.Series(pd.arrays.IntegerArray(present, series.is_null().to_numpy()))
        if isinstance(dtype, nw.Datetime):
            return _moments(series, dtype.time_zone)
        cells = pd.Series(series.to_list(), dtype=object)
        order = _level_order(series)
        return cells if order is None else cells.astype(pd.CategoricalDtype(order))


def _cast(values: Any, own: nw.Series[Any]) -> nw.Series[Any]:
    cells = nw.new_series(own.name, values, backend=own.implementation)
    if not own.implementation.is_pyarrow():
        return cells.cast(own.dtype)
    # Arrow has more types than narwhals tells apart.
    exact = cells.to_native().cast(own.to_native().type)
    return nw.from_native(exact, series_only=True).alias(own.name)


def _moments(series: nw.Series[Any], time_zone: str | None) -> pd.Series:
    # Both libraries hand numpy the moments in UTC.
    moments = pd.Series(series.to_numpy())
    return moments.dt.tz_localize("UTC").dt.tz_convert(time_zone) if time_zone else moments


def _level_order(series: nw.Series[Any]) -> list[Any] | None:
    """A polars Categorical has no order of its own: its codes depend on what else was loaded."""
    if isinstance(series.dtype, nw.Enum):
        return list(series.dtype.categories)
    if series.dtype == nw.Categorical and series.implementation.is_pyarrow():
        return series.to_native().unify_dictionaries().chunk(0).dictionary.drop_null().to_pylist()
    return None
