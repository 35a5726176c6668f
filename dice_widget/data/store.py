"""Columns as floats, read so that time and memory follow the rows explained and not all of X."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from dice_widget.data.memory import Remembering, remembered_latest
from dice_widget.data.tables.base import Floats, Ints, Table, read_only

#: What is kept of all columns together. Anything more is read again when it is needed.
KEPT_BYTES = 64 << 20
#: The many distinct values of one long column must not take the room of all the others.
_DISTINCT_BYTES = 1 << 20

Arrays = TypeVar("Arrays", bound=tuple[np.ndarray, ...])


class Store(Remembering):
    """What has been read from a table.

    Attributes
    ----------
    full : Table
        Every row of X.
    weights : ndarray of shape (n_rows,) or None
        Their weights.
    near : Table
        The rows that are quick to read: all of a small table, and of a large one the `rows`
        of its `sample`.
    """

    def __init__(
        self,
        full: Table,
        weights: Floats | None = None,
        sample: Table | None = None,
        rows: Ints | None = None,
    ) -> None:
        self.full, self.weights, self._rows = full, weights, rows
        is_small = 8 * full.n_rows * len(full.labels) <= KEPT_BYTES / 2
        self.near = full if sample is None or is_small else sample

    @cached_property
    def places(self) -> np.ndarray:
        """Where each row of X is in `near`, or -1."""
        places = np.full(self.full.n_rows, -1, dtype=np.int32)
        places[self._rows] = np.arange(self.near.n_rows)
        return places

    @cached_property
    def _kept(self) -> _Kept:
        return _Kept()

    def kept(self, key: Hashable, read: Callable[[], Arrays], most_bytes: int) -> Arrays:
        """The first results stay. To drop old ones would make every pass over a wide table miss."""
        kept = self._kept
        if key in kept:
            return kept[key]
        arrays = read()
        size = sum(array.nbytes for array in arrays)
        if size <= min(most_bytes, KEPT_BYTES - kept.nbytes):
            kept[key], kept.nbytes = arrays, kept.nbytes + size
        return arrays


class _Kept(dict[Hashable, Any]):
    nbytes = 0


@dataclass(frozen=True, eq=False)
class Reader:
    """Reads one feature: `decode` takes the cells of `columns` and gives a float for each row."""

    store: Store
    columns: tuple[int, ...]
    decode: Callable[..., Floats]

    def at(self, rows: Any) -> Floats:
        store = self.store
        if store.near is store.full:
            return self._near()[rows]
        places = store.places[rows]
        if (places >= 0).all():
            return self._near()[places]
        cells = (store.full.column(at).iloc[np.ravel(rows)] for at in self.columns)
        return self.decode(*cells).reshape(np.shape(rows))[()]

    def everywhere(self) -> Floats:
        store = self.store
        return self._near() if store.near is store.full else self._read(store.full)

    def distinct(self) -> tuple[Floats, Ints]:
        read = partial(_distinct, self.store, self.columns, self.decode)
        return self.store.kept(("distinct", self.decode, self.columns), read, _DISTINCT_BYTES)

    def _near(self) -> Floats:
        store, key = self.store, ("near", self.decode, self.columns)
        return store.kept(key, lambda: (self._read(store.near),), KEPT_BYTES)[0]

    def _read(self, table: Table) -> Floats:
        return read_only(np.ascontiguousarray(self.decode(*map(table.column, self.columns))).view())


@remembered_latest
def _distinct(
    store: Store, columns: tuple[int, ...], decode: Callable[..., Floats]
) -> tuple[Floats, Ints]:
    values = np.sort(Reader(store, columns, decode).everywhere())
    values = values[np.searchsorted(values, -np.inf, "right") : np.searchsorted(values, np.inf)]
    is_first = np.ones(len(values), dtype=bool)
    np.not_equal(values[1:], values[:-1], out=is_first[1:])
    if is_first.all():
        return values, np.broadcast_to(np.intp(1), len(values))
    firsts = np.flatnonzero(is_first)
    return values[firsts], np.diff(firsts, append=len(values))
