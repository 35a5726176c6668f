"""The predict path: its batches, its previews and its workers."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.neighbors import KNeighborsRegressor

from dice_widget.kernels import predict
from dice_widget.kernels.progress import Cancelled, watching
from tests.kernels.oracle import assert_matches_predict, engine_for, numbers, sweep_of

X, y = numbers(0)
GRID = np.linspace(-1, 1, 50)
EXPECTED = np.outer(X[:, 1], GRID)


class Product:
    """x0 · x1, on a clock of its own that notes the size of each call."""

    def __init__(self, call_seconds=0.0, row_seconds=0.0):
        self.cost = call_seconds, row_seconds
        self.now = 0.0
        self.sizes = []

    def predict(self, X):
        self.sizes.append(len(X))
        self.now += self.cost[0] + self.cost[1] * len(X)
        return X[:, 0] * X[:, 1]


def ice_of(engine, grid=GRID, output=0):
    return engine.ice(engine.table, sweep_of(engine, 0, grid), output, "response")[0]


def batch_sizes(monkeypatch, model):
    monkeypatch.setattr(predict, "time", SimpleNamespace(perf_counter=lambda: model.now))
    engine = engine_for(model, X)
    model.sizes.clear()
    np.testing.assert_array_equal(ice_of(engine), EXPECTED)
    return model.sizes[:-1]  # the last call looks whether the model has changed


@pytest.mark.parametrize("most_cells", [7, 50, 1_000])
def test_batches_are_bounded_in_bytes_and_predict_each_cell_once(monkeypatch, most_cells):
    monkeypatch.setattr(predict, "BATCH_BYTES", most_cells * X[0].nbytes)
    sizes = batch_sizes(monkeypatch, Product())
    assert max(sizes) == most_cells
    assert sum(sizes) == EXPECTED.size


def test_a_model_that_is_slow_per_row_gets_small_batches(monkeypatch):
    assert max(batch_sizes(monkeypatch, Product(row_seconds=0.002))) <= 0.25 / 0.002


def test_a_model_that_is_slow_per_call_gets_few_batches(monkeypatch):
    assert len(batch_sizes(monkeypatch, Product(call_seconds=1.0))) < 10


def test_previews_hold_finished_rows_from_all_over_the_table(monkeypatch):
    monkeypatch.setattr(predict, "BATCH_BYTES", 1_000 * X[0].nbytes)
    previews = []
    with watching(lambda fraction, preview: preview and previews.append(preview())):
        ice_of(engine_for(Product(), X))
    for rows, curves in previews:
        np.testing.assert_array_equal(curves, EXPECTED[rows])
    early = next(rows for rows, _ in previews if len(rows) >= 10)
    assert len(early) < len(X) / 4
    assert np.ptp(early) > len(X) / 2


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_cancel_stops_after_the_batches_under_way(n_jobs):
    def cancel(fraction, preview):
        raise Cancelled

    model = Product()
    engine = engine_for(model, X, n_jobs)
    model.sizes.clear()
    with watching(cancel), pytest.raises(Cancelled):
        ice_of(engine)
    assert len(model.sizes) == (n_jobs or 1)
    np.testing.assert_array_equal(ice_of(engine), EXPECTED)


@pytest.mark.parametrize(("n_jobs", "settings"), [(2, {}), (None, {"n_jobs": 2})])
def test_n_jobs_runs_on_other_threads_that_end(n_jobs, settings):
    threads = set()

    def product(X):
        threads.add(threading.current_thread())
        return X[:, 0] * X[:, 1]

    with parallel_config(**settings):
        np.testing.assert_array_equal(ice_of(engine_for(product, X, n_jobs)), EXPECTED)
    workers = threads - {threading.current_thread()}
    assert workers
    for worker in workers:
        worker.join(timeout=10)
        assert not worker.is_alive()


def test_a_workers_error_reaches_the_caller():
    def fussy(X):
        if (X[:, 0] == 99).any():
            raise ArithmeticError("not 99")
        return X[:, 0]

    with pytest.raises(ArithmeticError, match="not 99"):
        ice_of(engine_for(fussy, X, n_jobs=2), [0.0, 99.0])


def test_a_dask_cluster_does_the_work():
    distributed = pytest.importorskip("distributed")
    frame = pd.DataFrame(X, columns=list("abcd"))

    def product_and_process(X):
        return np.column_stack([X["a"] * X["b"], np.full(len(X), os.getpid())])

    cluster = distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster, distributed.Client(cluster) as client, parallel_config(backend="dask"):
        engine = engine_for(product_and_process, frame)
        np.testing.assert_array_equal(ice_of(engine), EXPECTED)
        # The widget asks from a thread of its own, which joblib's settings do not reach.
        with ThreadPoolExecutor(1) as pool:
            processes = pool.submit(ice_of, engine, output=1).result()
        assert set(processes.ravel()) == set(client.run(os.getpid).values()) != {os.getpid()}
        assert_matches_predict(KNeighborsRegressor().fit(X, y), X[:9], {0: GRID[:3]}, "predict")
