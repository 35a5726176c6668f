"""ICE for any model: stacked predict calls, in batches bounded in memory and in time."""

from __future__ import annotations

import time

import numpy as np

from dice_widget.data.table import Floats, Swap, Sweep, Table
from dice_widget.kernels.progress import report
from dice_widget.models.model import Model, Scale

_BATCH_BYTES = 16 << 20
_BATCH_SECONDS = 0.25


def predict_ice(model: Model, table: Table, sweep: Sweep, output: int, scale: Scale) -> Floats:
    n_points = sweep.points.n_rows
    ice = np.empty((table.n_rows, n_points))
    # In random order, the rows done so far make a fair first picture.
    order = np.random.default_rng(0).permutation(table.n_rows)
    largest = max(1, _BATCH_BYTES // (table.bytes_per_row * n_points))
    size, done, quickest = 2, 0, np.inf
    while done < table.n_rows:
        rows = order[done : done + size]
        started = time.perf_counter()
        points = np.tile(np.arange(n_points), len(rows))
        batch = table.build(rows.repeat(n_points), [Swap(sweep.points, sweep.columns, points)])
        ice[rows] = model.predict(batch, scale)[:, output].reshape(len(rows), n_points)
        took = time.perf_counter() - started
        done += len(rows)
        finished = np.sort(order[:done])
        report(done / table.n_rows, lambda rows=finished: (rows, ice[rows]))  # type: ignore[misc]
        # A model whose every call is slow, whatever its size, needs few large batches.
        quickest = min(quickest, took)
        growth = min(16, max(_BATCH_SECONDS, 3 * quickest) / took)
        size = int(np.clip(size * growth, 1, largest))
    model.require_unchanged()
    return ice
