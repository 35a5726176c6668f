"""The tree kernel on every shape of sweep and table, in both of its forms."""

import itertools
import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestRegressor,
)
from sklearn.linear_model import Ridge

from dice_widget.data.tables.base import Swap, Sweep
from dice_widget.data.tables.convert import copy_table
from dice_widget.kernels import fast_path
from dice_widget.kernels.trees import bits, scattered
from tests.kernels.oracle import (
    LEVELS,
    assert_matches_predict,
    engine_for,
    mixed,
    near_thresholds,
    numbers,
    plain_loop,
    sweep_of,
    target,
)

pytestmark = pytest.mark.usefixtures("either_form")


def forest_on(X, y):
    return RandomForestRegressor(3, random_state=0).fit(X, y)


def assert_sweep(engine, X, sweep, settings, table=None):
    ice, ran = engine.ice(table or engine.table, sweep, 0, "response")
    assert ran == "trees"
    np.testing.assert_allclose(ice, plain_loop(engine.model, X, settings)[..., 0], 1e-9, 1e-9)


@pytest.mark.parametrize("seed", range(6))
def test_any_number_of_rows_and_points_with_repeats(seed):
    rng = np.random.default_rng(seed)
    X, y = numbers(seed, missing=True)
    model = forest_on(X, y)
    n_rows, n_points = [1, 7, 63, 64, 65, 300][seed], [64, 129, 65, 3, 63, 10][seed]
    grid = rng.choice(near_thresholds(model, 1, np.nan, count=20), n_points)
    assert_matches_predict(model, X[:n_rows], {1: grid})


def test_a_product_grid_of_two_numbers():
    X, y = numbers(0, missing=True)
    engine = engine_for(forest_on(X, y), X)
    first, second = [0.5, -1.0, np.nan, 0.0, 2.0], [-0.5, 1.0, 0.0, np.nan]
    sweep = sweep_of(engine, 2, first).crossed(sweep_of(engine, 0, second))
    assert_sweep(engine, X, sweep, [{2: a, 0: b} for a, b in itertools.product(first, second)])


def test_a_product_grid_of_a_category_and_a_number():
    X, y = mixed(0)
    model = HistGradientBoostingClassifier(max_iter=4, categorical_features=["wood"])
    engine = engine_for(model.fit(X, target(y, "multi-class")), X)
    levels, values = [*LEVELS, None], [-1.0, 0.0, 1.0]
    sweep = sweep_of(engine, 2, levels).crossed(sweep_of(engine, 1, values))
    assert_sweep(engine, X, sweep, [{2: a, 1: b} for a, b in itertools.product(levels, values)])


@pytest.mark.parametrize("values", [np.eye(3), np.random.default_rng(0).normal(size=(12, 3))])
def test_points_that_set_several_columns_together(values):
    X, y = numbers(1)
    engine = engine_for(forest_on(X, y), X)
    points = copy_table(np.column_stack([np.full(len(values), X[0, 0]), values]))
    settings = [dict(enumerate(point, start=1)) for point in values]
    assert_sweep(engine, X, Sweep(points, (1, 2, 3)), settings)


def test_thousands_of_rows_with_levels_and_blanks():
    X, y = mixed(1, n_rows=4_500)
    model = HistGradientBoostingRegressor(max_iter=12, random_state=0).fit(X, y)
    assert_matches_predict(model, X, {0: [-1.0, np.nan, 0.0, 0.3, 2.0], 2: [*LEVELS, None]})


def test_points_that_make_no_grid(monkeypatch):
    monkeypatch.setattr(scattered, "_CHUNK_CELLS", 2_000)
    X, y = numbers(4, missing=True)
    model = RandomForestRegressor(3, max_depth=7, random_state=0).fit(X, y)
    engine, rows = engine_for(model, X), np.arange(70)
    points = engine.table.take(0 * rows, [Swap(engine.table, (0, 2), rows)])
    assert_sweep(engine, X, Sweep(points, (0, 2)), [{0: row[0], 2: row[2]} for row in X[rows]])


def test_more_splits_on_a_column_than_there_are_points():
    X, y = numbers(5, n_rows=1_500)
    model = forest_on(X, y)
    assert_matches_predict(model, X[:40], {0: near_thresholds(model, 0, -1e30, 1e30)})


def test_another_table_between_two_calls_on_the_own_one():
    X, y = numbers(2)
    engine = engine_for(forest_on(X, y), X)
    grid, rows = [-1.0, 0.0, 0.5], np.arange(len(X))
    sweep, settings = sweep_of(engine, 3, grid), [{3: value} for value in grid]
    shuffled = engine.table.take(rows, [Swap(engine.table, (1,), rows[::-1])])
    assert_sweep(engine, X, sweep, settings)
    assert_sweep(engine, shuffled.native(), sweep, settings, shuffled)
    assert_sweep(engine, X, sweep, settings)


@pytest.mark.usefixtures("small_blocks")
def test_many_blocks_of_which_only_some_are_kept(monkeypatch):
    monkeypatch.setattr(fast_path, "KEPT_BYTES", 8_000)
    X, y = numbers(3, missing=True)
    model = RandomForestRegressor(3, max_depth=4, random_state=0).fit(X, y)
    assert_matches_predict(model, X, {column: [1.0, np.nan, -0.5, 0.1] for column in range(4)})


@pytest.mark.parametrize(
    ("model", "name"), [(RandomForestRegressor(2, max_depth=8), "trees"), (Ridge(), "linear")]
)
def test_a_wide_sparse_table_is_never_made_dense(model, name):
    rng = np.random.default_rng(0)
    cells = np.arange(1_000).repeat(5), rng.integers(0, 20_000, 5_000, dtype=np.int32)
    X = sparse.csr_matrix((rng.random(5_000), cells), shape=(1_000, 20_000))
    engine = engine_for(model.fit(X, rng.random(1_000)), X)
    sweep = sweep_of(engine, 7, np.linspace(0, 1, 200))
    tracemalloc.start()
    _, ran = engine.ice(engine.table, sweep, 0, "response")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert ran == name
    assert peak < 8 * 1_000 * 20_000 / 10


def test_distinct_rows_stand_for_all():
    words = np.random.default_rng(0).integers(0, 4, (500, 3)).astype(np.uint64)
    distinct, inverse = bits.distinct_rows(words)
    np.testing.assert_array_equal(words[distinct][inverse], words)
    assert len(distinct) == len(np.unique(words, axis=0))
