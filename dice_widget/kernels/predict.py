"""ICE for any model: stacked predict calls, in batches bounded in memory and in time."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pickle import PicklingError
from typing import ClassVar
from weakref import WeakKeyDictionary

import joblib
import numpy as np

from dice_widget.data.tables.base import Floats, Ints, Sweep, Table
from dice_widget.kernels.parallel import Workers
from dice_widget.kernels.progress import Cancelled, report
from dice_widget.models.model import Model, Scale

BATCH_BYTES = 16 << 20
_CACHED_BYTES = 4 << 20
_COPIED_BYTES_PER_SECOND = 1e10
_FIRST_BATCH_CELLS = 32
# Short batches stay in cache; long ones delay a cancel.
_SHORTEST_SECONDS, _LONGEST_SECONDS = 0.003, 0.25
#: A batch lasts this many times what a call costs by itself.
_CALLS_PER_BATCH = 10


def predict_cells(model: Model, table: Table, sweep: Sweep, output: int, scale: Scale) -> Floats:
    """Every row at every point, in one call."""
    n_rows, n_points = table.n_rows, sweep.points.n_rows
    points = np.tile(np.arange(n_points), n_rows)
    # A row's cells come together, which lets the processor foresee the branches of a tree.
    stacked = sweep.cells(table, np.arange(n_rows).repeat(n_points), points)
    return model.predict(stacked, scale)[:, output].reshape(n_rows, n_points)


def predict_ice(
    model: Model, table: Table, sweep: Sweep, output: int, scale: Scale, workers: Workers
) -> Floats:
    if model.needs_whole_table:
        return _point_by_point(model, table, sweep, output, scale)
    work = _Work(model, table, sweep, output, scale)
    ice, done = work.ice, work.n_rows * sweep.points.n_rows
    # In random order, the rows done so far make a fair first picture.
    order = np.random.default_rng(0).permutation(table.n_rows)
    pace = _Pace(table.bytes_per_row)
    with work.kept_if_stopped(model), workers.started() as (run, count):
        model = model.concurrent() if count > 1 else model
        batches = _batches(order[work.n_rows :], ice.shape[1], pace, count)
        while wave := list(islice(batches, count)):
            started = time.perf_counter()
            tasks = [
                (model, table.take(rows), _part(sweep, points), output, scale)
                for rows, points in wave
            ]
            results = run(predict_cells, tasks)
            for (rows, points), values in zip(wave, results, strict=True):
                ice[rows, points] = values
                done += values.size
            pace.note(max(values.size for values in results), time.perf_counter() - started)
            work.n_rows = done // ice.shape[1]
            finished = order[: work.n_rows]
            report(done / ice.size, partial(_preview, ice, finished) if len(finished) else None)
    return ice


def _point_by_point(model: Model, table: Table, sweep: Sweep, output: int, scale: Scale) -> Floats:
    """The plain loop: all rows in their own order, once for each point."""
    ice = np.empty((table.n_rows, sweep.points.n_rows))
    for point in range(ice.shape[1]):
        one = slice(point, point + 1)
        ice[:, one] = predict_cells(model, table, _part(sweep, one), output, scale)
        report((point + 1) / ice.shape[1])
    return ice


class _Work:
    """An ICE matrix and its count of finished rows. Asked for again after a cancel, it goes on."""

    #: The last work that was stopped, for each model.
    _stopped: ClassVar[WeakKeyDictionary[Model, _Work]] = WeakKeyDictionary()

    def __init__(self, model: Model, table: Table, sweep: Sweep, output: int, scale: Scale) -> None:
        self.ice, self.n_rows = np.empty((table.n_rows, sweep.points.n_rows)), 0
        self._key = self.ice.shape, sweep.columns, output, scale
        self._tables = table, sweep.points
        if (stopped := self._stopped.get(model)) and self._continues(stopped):
            self._stopped.pop(model, None)
            self.ice, self.n_rows = stopped.ice.copy(), stopped.n_rows

    @contextmanager
    def kept_if_stopped(self, model: Model) -> Iterator[None]:
        try:
            yield
        except Cancelled:
            if self.n_rows:
                self._stopped[model] = self
            raise

    def _continues(self, other: _Work) -> bool:
        try:
            return self._key == other._key and all(
                own is theirs or joblib.hash(own.native()) == joblib.hash(theirs.native())
                for own, theirs in zip(self._tables, other._tables, strict=True)
            )
        except (PicklingError, TypeError):  # a cell holds something odd
            return False


class _Pace:
    """How many cells the next batch gets, from how long the earlier ones took."""

    def __init__(self, cell_bytes: int) -> None:
        self._cell_bytes = cell_bytes
        self._quickest = np.inf  # stands for what a call costs, whatever its size
        self.cells = max(1, min(_FIRST_BATCH_CELLS, BATCH_BYTES // cell_bytes))

    def note(self, cells: int, seconds: float) -> None:
        seconds = max(seconds, 1e-6)
        self._quickest = min(self._quickest, seconds)
        wanted = min(max(_CALLS_PER_BATCH * self._quickest, _SHORTEST_SECONDS), _LONGEST_SECONDS)
        # A model whose every call is slow needs few large batches.
        wanted = max(wanted, 3 * self._quickest)
        # Where calls are cheap, more of them cost less than batches that do not fit in cache.
        room = min(max(_CACHED_BYTES, _COPIED_BYTES_PER_SECOND * self._quickest), BATCH_BYTES)
        self.cells = int(max(min(cells * wanted / seconds, room / self._cell_bytes), 1))


def _batches(
    order: Ints, n_points: int, pace: _Pace, n_workers: int
) -> Iterator[tuple[Ints, slice]]:
    """Rows and their points: whole rows, or part of one where a row is too much."""
    fair_share = -(-len(order) // n_workers)
    row = point = 0
    while row < len(order):
        n_rows = 1 if point else min(max(pace.cells // n_points, 1), fair_share)
        stop = min(point + pace.cells, n_points)
        yield order[row : row + n_rows], slice(point, stop)
        row, point = (row + n_rows, 0) if stop == n_points else (row, stop)


def _part(sweep: Sweep, points: slice) -> Sweep:
    is_whole = points.stop - points.start == sweep.points.n_rows
    return sweep if is_whole else sweep.thinned(np.arange(points.start, points.stop))


def _preview(ice: Floats, finished: Ints) -> tuple[Ints, Floats]:
    rows = np.sort(finished)
    return rows, ice[rows]
