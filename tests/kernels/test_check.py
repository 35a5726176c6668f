"""The self-check finds a reader that is wrong in one split, and costs few calls."""

from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor

from dice_widget.kernels import fast_path
from dice_widget.kernels.progress import step, watching
from dice_widget.models.libraries import read
from tests.kernels.oracle import LEVELS, engine_for, mixed, numbers, plain_loop, sweep_of

X, _ = mixed(0, n_rows=400)
y = np.random.default_rng(0).normal(size=len(X))  # noise gets splits of every kind and size
BOOSTER = HistGradientBoostingRegressor(max_iter=6, max_leaf_nodes=12).fit(X, y)
GRIDS = {0: [*np.linspace(-2, 2, 29), np.nan], 1: np.linspace(-2, 2, 30), 2: [*LEVELS, None]}


def misread(reading, fault, rng):
    """The reading with one split's threshold, category set or missing side changed."""
    (ensemble,) = reading.ensembles
    trees, categories = ensemble.trees, ensemble.trees.categories
    has_set = categories.set_of_node >= 0
    node = rng.choice(np.flatnonzero(~trees.is_leaf & (has_set == (fault == "set"))))
    if fault == "threshold":
        trees = replace(trees, threshold=trees.threshold.copy())
        trees.threshold[node] += rng.normal(scale=0.5)
    elif fault == "missing side":
        trees = replace(trees, missing_right=trees.missing_right.copy())
        trees.missing_right[node] ^= True
    else:
        members = categories.members.copy()
        members[categories.set_of_node[node], rng.integers(len(categories.levels))] ^= True
        trees = replace(trees, categories=replace(categories, members=members))
    return replace(reading, ensembles=[replace(ensemble, trees=trees)])


def caught_faults(monkeypatch, fault, n_trials):
    """For faults that spoil 1 to 3% of a feature's cells: whether predict took over."""
    model, reading, caught = engine_for(BOOSTER, X), read(BOOSTER), []
    sweeps = {column: sweep_of(model, column, grid) for column, grid in GRIDS.items()}
    right = {at: model.ice(model.table, sweep, 0, "response")[0] for at, sweep in sweeps.items()}
    for seed in range(100 * n_trials):
        wrong = misread(reading, fault, np.random.default_rng(seed))
        monkeypatch.setattr(fast_path, "read", lambda estimator, wrong=wrong: wrong)
        column, engine = seed % len(GRIDS), copy(model)
        with monkeypatch.context() as unchecked:
            unchecked.setattr(fast_path.Checker, "require_right", lambda *arguments: None)
            ice, _ = engine.ice(engine.table, sweeps[column], 0, "response")
        if 0.01 <= 1 - np.isclose(ice, right[column]).mean() <= 0.03:
            ice, kernel = engine.ice(engine.table, sweeps[column], 0, "response")
            caught.append(kernel == "predict" and np.allclose(ice, right[column]))
        if len(caught) == n_trials:
            return caught
    raise AssertionError("too few faults of the wanted size")


@pytest.mark.parametrize("fault", ["threshold", "set", "missing side"])
def test_one_wrong_split_is_caught(monkeypatch, fault):
    assert sum(caught_faults(monkeypatch, fault, n_trials=7)) == 7


@pytest.mark.parametrize("announced", [False, True])
def test_a_fault_that_only_a_later_feature_reaches_is_caught(monkeypatch, announced):
    table, target = numbers(0)
    forest = RandomForestRegressor(2, random_state=0).fit(table, target)
    wrong = replace(read(forest), recode=lambda values, columns: np.putmask(values, values > 10, 0))
    monkeypatch.setattr(fast_path, "read", lambda estimator: wrong)
    engine = engine_for(forest, table)
    sweeps = [sweep_of(engine, 0, [0, 1, 2]), sweep_of(engine, 1, [*np.linspace(0, 1, 49), 11])]
    engine.expect(sweeps if announced else [], "response")
    kernels = [engine.ice(engine.table, sweep, 0, "response")[1] for sweep in sweeps]
    assert kernels == ["trees", "predict"]


def test_one_call_checks_all_announced_features(monkeypatch):
    engine, calls = engine_for(BOOSTER, X), []
    sweeps = [sweep_of(engine, column, grid) for column, grid in GRIDS.items()]
    engine.ice(engine.table, sweeps[0], 0, "response")  # blanks have a check of their own
    predict = engine.model.predict
    monkeypatch.setattr(engine.model, "predict", lambda *a: calls.append(a) or predict(*a))
    engine.expect(sweeps, "response")
    assert {engine.ice(engine.table, sweep, 0, "response")[1] for sweep in sweeps} == {"trees"}
    ((cells, _),) = calls
    assert set(GRIDS[1]) <= set(cells["b"])
    pd.testing.assert_series_equal(cells.dtypes, X.dtypes)


def test_slow_work_starts_with_a_fair_sample_only_for_a_watcher_that_shows_it(monkeypatch):
    monkeypatch.setattr(fast_path, "SLOW_NS", 0)
    monkeypatch.setattr(fast_path, "_PREVIEW_NS", 0)
    table, target = numbers(0, n_rows=1_000)
    engine = engine_for(RandomForestRegressor(2, random_state=0).fit(table, target), table)
    grid, previews = np.linspace(-1, 1, 9), []
    with watching(lambda fraction, preview: preview and previews.append(preview())):
        with step(0, 1):
            engine.ice(engine.table, sweep_of(engine, 0, grid), 0, "response")
        assert not previews
        engine.ice(engine.table, sweep_of(engine, 0, grid), 0, "response")
    rows, curves = previews[0]
    assert len(rows) < 250 < 750 < np.ptp(rows)
    expected = plain_loop(engine.model, table[rows], [{0: value} for value in grid])
    np.testing.assert_allclose(curves, expected[..., 0])
