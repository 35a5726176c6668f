"""The self-check finds a reader that is wrong in one split, and costs few calls."""

from copy import copy
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor

from dice_widget import DiceExplainer
from dice_widget.kernels import fast_path
from dice_widget.kernels.check import FEWEST_CELLS, N_CELLS, _spread_cells
from dice_widget.kernels.engine import Engine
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


def spoiling_rows(is_wrong, rng):
    """As many rows, drawn so that 2% of their cells are wrong. None if no such draw exists."""
    share = is_wrong.mean(axis=1)
    if not share.any() or share.all():
        return None
    spoilt = rng.choice(np.flatnonzero(share), len(share))
    count = np.searchsorted(np.cumsum(share[spoilt]), 0.02 * len(share)) + 1
    if count > len(share):
        return None
    return rng.permutation(
        [*spoilt[:count], *rng.choice(np.flatnonzero(share == 0), len(share) - count)]
    )


def caught_faults(monkeypatch, fault):
    """For one seeded fault after another, in 2% of the cells: whether predict took over."""
    good, reading = engine_for(BOOSTER, X), read(BOOSTER)
    sweeps = [sweep_of(good, column, grid) for column, grid in GRIDS.items()]
    right = [good.ice(good.table, sweep, 0, "response")[0] for sweep in sweeps]
    for seed in range(10_000):
        rng, at = np.random.default_rng(seed), seed % len(sweeps)
        wrong = misread(reading, fault, rng)
        monkeypatch.setattr(fast_path, "read", lambda estimator, wrong=wrong: wrong)
        with monkeypatch.context() as unchecked:
            unchecked.setattr(fast_path.Checker, "require_right", lambda *arguments: None)
            ice, _ = copy(good).ice(good.table, sweeps[at], 0, "response")
        if (rows := spoiling_rows(~np.isclose(ice, right[at]), rng)) is not None:
            engine = Engine(good.model, good.table.take(rows), None)
            ice, kernel = engine.ice(engine.table, sweeps[at], 0, "response")
            yield kernel == "predict" and np.allclose(ice, right[at][rows])


@pytest.mark.parametrize("fault", ["threshold", "set", "missing side"])
def test_one_wrong_split_is_caught(monkeypatch, fault):
    assert sum(islice(caught_faults(monkeypatch, fault), 20)) >= 19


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


@pytest.mark.parametrize("n_points", [2, 30, 320, 700])
def test_the_cells_are_from_other_rows_and_cover_the_grid(n_points):
    engine = engine_for(BOOSTER, X)
    sweeps = [sweep_of(engine, column, np.linspace(0, 1, n_points)) for column in (0, 1)]
    (rows, points), other = (_spread_cells(engine.table, sweep) for sweep in sweeps)
    assert len(set(rows)) == N_CELLS
    assert len(set(points)) == min(n_points, N_CELLS)
    assert np.diff([-1, *np.sort(points), n_points]).max() <= 1 + 2 * n_points // N_CELLS
    assert abs(np.corrcoef(rows, points)[0, 1]) < 0.2
    assert abs(np.corrcoef(other[1], points)[0, 1]) < 0.2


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


def test_the_overview_checks_every_feature_in_a_few_calls(monkeypatch):
    table = np.random.default_rng(0).normal(size=(100, 24))
    booster = HistGradientBoostingRegressor(max_iter=2).fit(table, table[:, 0])
    explainer, sizes = DiceExplainer(booster, table), []
    model = explainer.subject.model
    predict = model.predict
    monkeypatch.setattr(
        model, "predict", lambda X, scale: sizes.append(len(X)) or predict(X, scale)
    )
    explainer.overview()
    assert len(sizes) < 10
    assert sum(sizes) >= 24 * FEWEST_CELLS
