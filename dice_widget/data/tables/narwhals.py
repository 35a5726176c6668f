"""polars frames and pyarrow tables, through narwhals."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, cast

import narwhals as nw
import numpy as np
import pandas as pd

from dice_widget.data.tables.base import NO_ROWS, Ints, Swap, Table


class FrameTable(Table):
    named = True

    def __init__(self, frame: nw.DataFrame[Any], arrow_schema: Any = None) -> None:
        self.frame = frame
        self.n_rows = len(frame)
        self.labels = tuple(frame.columns)
        self._arrow_schema = arrow_schema

    @classmethod
    def copy_of(cls, frame: nw.DataFrame[Any]) -> FrameTable:
        schema = frame.to_native().schema if frame.implementation.is_pyarrow() else None
        if schema is not None:
            frame = nw.from_native(_without_views(frame.to_native()))
        # A clone would go on sharing memory with any numpy arrays that the frame was made from.
        return cls(frame[np.arange(len(frame))] if len(frame) else frame, schema)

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
        native = self._gather(rows, swaps).to_native()
        is_as_given = self._arrow_schema is None or native.schema == self._arrow_schema
        return native if is_as_given else native.cast(self._arrow_schema)

    def take(self, rows: Ints, swaps: Sequence[Swap] = ()) -> Table:
        return FrameTable(self._gather(rows, swaps), self._arrow_schema)

    def filled(self, position: int, values: Any, copied: Ints = NO_ROWS) -> Table:
        own = self._series(position)
        cells = _cast(values, own)
        if len(copied):
            cells = nw.concat([cells.to_frame(), own[copied].to_frame()]).get_column(own.name)
        first_row = self.frame[np.zeros(len(cells), dtype=np.intp)]
        return FrameTable(first_row.with_columns(cells), self._arrow_schema)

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
        if order is None:
            return cells
        return cells.astype(pd.CategoricalDtype(order, nw.is_ordered_categorical(series)))


def _without_views(table: Any) -> Any:
    """pyarrow cannot pick rows from the string views that polars exports."""
    import pyarrow as pa

    plain = {"string_view": pa.large_string(), "binary_view": pa.large_binary()}
    fields = [field.with_type(plain.get(str(field.type), field.type)) for field in table.schema]
    return table.cast(pa.schema(fields, table.schema.metadata))


def _cast(values: Any, own: nw.Series[Any]) -> nw.Series[Any]:
    """To the library's own type, as narwhals does not tell all of them apart."""
    native = own.to_native()
    dtype = native.type if own.implementation.is_pyarrow() else native.dtype
    cells = nw.new_series(own.name, values, backend=own.implementation).to_native()
    return nw.from_native(cells.cast(dtype), series_only=True).alias(own.name)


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
