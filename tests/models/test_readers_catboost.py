import numpy as np
import pytest
from scipy import sparse

from dice_widget.data.tables.base import Sweep
from dice_widget.data.tables.convert import copy_table
from dice_widget.kernels import fast_path
from dice_widget.kernels.trees import symmetric, tree_kernel
from dice_widget.models.libraries import read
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

catboost = pytest.importorskip("catboost")

SMALL = {"iterations": 6, "depth": 4, "thread_count": 1, "verbose": 0, "allow_writing_files": False}
OPTIONS = [
    ("regression", {}),
    ("regression", {"nan_mode": "Max"}),
    ("regression", {"loss_function": "Poisson", "learning_rate": 0.1}),
    ("regression", {"loss_function": "Tweedie:variance_power=1.5", "ignored_features": [1]}),
    ("multi-output", {"loss_function": "MultiRMSE"}),
    ("regression", {"depth": 10}),
    ("binary", {}),
    ("binary", {"depth": 9}),
    ("multi-class", {}),
    ("multi-class", {"depth": 1, "iterations": 30}),
    ("multi-class", {"loss_function": "MultiClassOneVsAll"}),
    ("multi-label", {"loss_function": "MultiLogloss"}),
]


@pytest.fixture(autouse=True, params=[0, np.inf], ids=["asked", "summed"])
def either_first_point(request, monkeypatch):
    monkeypatch.setattr(tree_kernel, "_TREES_PER_COLUMN", request.param)


def fitted(task, options, X, y, **fit_options):
    regresses = task in ("regression", "multi-output")
    kind = catboost.CatBoostRegressor if regresses else catboost.CatBoostClassifier
    return kind(**SMALL | options).fit(X, target(y, task), **fit_options)


@pytest.mark.parametrize("seed", range(len(OPTIONS)))
def test_losses_and_missing_values(seed):
    X, y = numbers(seed, missing=True)
    model = fitted(*OPTIONS[seed], X, y)
    grids = {column: near_thresholds(model, column, np.nan, count=2) for column in (0, 2)}
    assert_matches_predict(model, X, grids)


@pytest.mark.parametrize("n_repeats", [1, 8])
def test_deep_trees_on_two_columns_with_a_grid_and_without(n_repeats):
    X, y = numbers(0)
    engine = engine_for(fitted("regression", {"depth": 10}, X, y), X)
    first, second = X[: 64 // n_repeats, 0].repeat(n_repeats), np.resize(X[:8, 1], 64)
    points = copy_table(np.column_stack([first, second, X[:64, 2:]]))
    ice, kernel = engine.ice(engine.table, Sweep(points, (0, 1)), 0, "response")
    settings = [dict(enumerate(point)) for point in zip(first, second, strict=True)]
    assert kernel == "trees"
    np.testing.assert_allclose(ice, plain_loop(engine.model, X, settings)[..., 0])


def test_every_tree_is_checked_before_the_trees_serve_for_pairs(monkeypatch):
    X, y = numbers(0)
    model = fitted("regression", {}, X, y)
    assert engine_for(model, X).trees(0, "response")
    wrong = read(model)
    wrong.ensembles[0].trees.threshold[0] += 1
    monkeypatch.setattr(fast_path, "read", lambda estimator: wrong)
    assert engine_for(model, X).trees(0, "response") is None


def test_a_sparse_table_is_summed_without_the_library():
    X, y = numbers(0)
    model = fitted("regression", {}, X, y)
    assert_matches_predict(model, sparse.csr_matrix(X), {0: near_thresholds(model, 0)})


def test_early_stopping_with_a_scale_and_a_bias():
    X, y = numbers(0)
    options = {"iterations": 100, "learning_rate": 1.0, "early_stopping_rounds": 2}
    model = fitted("regression", options, X[:200], y[:200], eval_set=(X[200:], y[200:]))
    model.set_scale_and_bias(0.5, 3.0)
    assert model.tree_count_ < 100
    assert_matches_predict(model, X, {0: near_thresholds(model, 0)})


def test_the_general_class():
    X, y = numbers(0)
    model = catboost.CatBoost(SMALL | {"loss_function": "Logloss"}).fit(X, target(y, "binary"))
    assert_matches_predict(model, X, {0: near_thresholds(model, 0)})


def test_category_statistics_take_the_predict_path():
    X, y = mixed(0)
    X["wood"] = X["wood"].fillna("oak")
    model = fitted("regression", {"cat_features": ["wood"]}, X, y)
    assert_matches_predict(model, X, {2: LEVELS}, kernel="predict")


def test_trees_that_are_not_symmetric_take_the_predict_path():
    X, y = numbers(0)
    model = fitted("regression", {"grow_policy": "Depthwise"}, X, y)
    assert_matches_predict(model, X, {0: [-1.0, 0.0, 1.0]}, kernel="predict")


def test_ranker():
    X, y = numbers(0)
    model = catboost.CatBoostRanker(**SMALL).fit(X, y, group_id=np.arange(len(X)) // 30)
    assert_matches_predict(model, X, {0: near_thresholds(model, 0)})


@pytest.mark.parametrize("depths", [(1, 3, 8), (2, 9), (5, 2, 4), (12, 16)])
def test_trees_of_several_depths_alone_and_for_a_pair(monkeypatch, depths):
    monkeypatch.setattr(symmetric, "_CHUNK_CELLS", 50)
    X, y = numbers(0, missing=True)
    model = None
    for depth in depths:
        model = fitted("regression", {"depth": depth, "iterations": 2}, X, y, init_model=model)
    assert {2**depth for depth in depths} <= set(model.get_tree_leaf_counts())
    assert_matches_predict(model, X, {0: near_thresholds(model, 0, np.nan)})

    engine, grid = engine_for(model, X), [-1.0, 0.0, 0.5, np.nan]
    sweep = sweep_of(engine, 0, grid).crossed(sweep_of(engine, 1, grid))
    ice, kernel = engine.ice(engine.table, sweep, 0, "response")
    expected = plain_loop(engine.model, X, [{0: a, 1: b} for a in grid for b in grid])
    assert kernel == "trees"
    np.testing.assert_allclose(ice, expected[..., 0], atol=1e-9)
