"""Data frames of any library that narwhals speaks: pandas, polars, pyarrow."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, cast

import narwhals as nw
import numpy as np
import pandas as pd

from dice_widget.data.table import Ints, Swap, Table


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
        return self.frame.get_column(self.frame.columns[position])

    def _gather(self, rows: Ints, swaps: Sequence[Swap]) -> nw.DataFrame[Any]:
        replacements = [
            cast(FrameTable, donor)._series(position)[donor_rows]
            for donor, columns, donor_rows in swaps
            for position in columns
        ]
        frame = self.frame[rows]
        return frame.with_columns(replacements) if replacements else frame

    def _like(self, frame: nw.DataFrame[Any]) -> Table:
        return FrameTable(frame)

    def _cast(self, position: int, values: Any) -> nw.Series[Any]:
        own = self._series(position)
        cells = values.tolist() if isinstance(values, np.ndarray) else values
        return nw.new_series(own.name, cells, backend=self.frame.implementation).cast(own.dtype)

    def build(self, rows: Ints, swaps: Sequence[Swap] = ()) -> Any:
        # A gather of every row may hand back the frame itself.
        return self._gather(rows, swaps).clone().to_native()

    def take(self, rows: Ints, swaps: Sequence[Swap] = ()) -> Table:
        return self._like(self._gather(rows, swaps))

    def filled(self, position: int, values: Any) -> Table:
        first_row = self.frame[np.zeros(len(values), dtype=np.intp)]
        return self._like(first_row.with_columns(self._cast(position, values)))

    def followed_by(self, other: Table) -> Table:
        return self._like(nw.concat([self.frame, cast(FrameTable, other).frame]))

    def column(self, position: int) -> pd.Series:
        series = self._series(position)
        dtype = series.dtype
        if dtype.is_integer():
            present = series.fill_null(0).to_numpy()
            return pd.Series(pd.arrays.IntegerArray(present, series.is_null().to_numpy()))
        if dtype.is_float():
            return pd.Series(series.to_numpy())
        if isinstance(dtype, nw.Datetime) and dtype.time_zone:
            utc = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None).to_numpy()
            return pd.Series(utc).dt.tz_localize("UTC").dt.tz_convert(dtype.time_zone)
        if dtype in (nw.Datetime, nw.Date, nw.Duration):
            return pd.Series(series.to_numpy())
        # polars orders an Enum; its Categorical has no order of its own.
        if dtype == nw.Enum or (dtype == nw.Categorical and self.frame.implementation.is_pyarrow()):
            return pd.Series(
                pd.Categorical(series.to_list(), series.cat.get_categories().to_list())
            )
        return pd.Series(series.to_list(), dtype=object)


class PandasTable(FrameTable):
    """pandas adds an index, labels of any type and dtypes that narwhals does not name.

    The frame is held under positional names, and gets its labels back when built.
    """

    def __init__(self, frame: nw.DataFrame[Any], columns: pd.Index) -> None:
        super().__init__(frame)
        self.columns = columns
        self.labels = tuple(columns.tolist())

    @classmethod
    def copy_of(cls, frame: pd.DataFrame) -> PandasTable:
        copy = frame.copy()
        copy.columns = pd.Index([str(position) for position in range(frame.shape[1])])
        return cls(nw.from_native(copy), frame.columns.copy())

    @property
    def index(self) -> pd.Index:
        return self.frame.to_native().index

    def _like(self, frame: nw.DataFrame[Any]) -> Table:
        return PandasTable(frame, self.columns)

    def _cast(self, position: int, values: Any) -> nw.Series[Any]:
        own = self.column(position)
        return nw.from_native(pd.Series(values, dtype=own.dtype, name=own.name), series_only=True)

    def build(self, rows: Ints, swaps: Sequence[Swap] = ()) -> Any:
        frame = self._gather(rows, swaps).to_native()
        frame.columns = self.columns.copy()
        # Repeated labels break joins inside a model, so only an index that can carry data stays.
        if type(frame.index) in (pd.Index, pd.RangeIndex) and frame.index.name is None:
            frame.index = pd.RangeIndex(len(frame))
        return frame

    def column(self, position: int) -> pd.Series:
        return self._series(position).to_native()
