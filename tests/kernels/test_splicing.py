"""CatBoost with categorical columns gives what predict gives."""

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from dice_widget.models.libraries import read
from tests.kernels.oracle import (
    LEVELS,
    assert_matches_predict,
    engine_for,
    mixed,
    plain_loop,
    sweep_of,
    target,
)

catboost = pytest.importorskip("catboost")

X, y = mixed(0, n_rows=200)
X["wood"] = X["wood"].fillna("oak").astype(object)
X["side"] = np.where(X["count"] % 2, "left", "right")
GRID = [*np.random.default_rng(0).normal(size=24), np.nan]


def booster(kind="CatBoostRegressor", **options):
    quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
    # With fewer than 200 trees, CatBoost does not cross its categories with numbers.
    options = {"depth": 3, "cat_features": ["wood", "side"]} | options
    return getattr(catboost, kind)(200, **quiet, **options)


@pytest.mark.parametrize(
    ("kind", "task", "nan_mode"),
    [
        ("CatBoostRegressor", "regression", "Min"),
        ("CatBoostClassifier", "binary", "Max"),
        ("CatBoostClassifier", "multi-class", "Min"),
    ],
)
def test_numbers_beside_categories(kind, task, nan_mode):
    model = booster(kind, nan_mode=nan_mode).fit(X, target(y, task))
    borders = read(model).borders
    is_crossed = len(np.unique(borders[["tree", "column", "value"]])) < len(borders)
    assert is_crossed or task == "multi-class"
    assert_matches_predict(model, X[:40], {0: GRID, 3: list(range(-5, 15))})
    assert_matches_predict(model, X[:40], {2: LEVELS * 2}, "predict")


def test_trees_with_more_leaves_than_a_byte_can_number():
    model = booster(depth=9, border_count=8).fit(X, y)
    assert model.get_tree_leaf_counts().max() == 2**9
    assert_matches_predict(model, X[:40], {0: GRID * 4})


def test_a_number_that_no_split_asks_about():
    assert_matches_predict(booster(ignored_features=[0]).fit(X, y), X[:40], {0: GRID})


def test_a_pair_of_numbers_behind_a_step():
    step = FunctionTransformer(lambda frame: frame.assign(wood=frame["wood"].str.upper()))
    engine = engine_for(make_pipeline(step, booster()).fit(X, y), X[:40])
    grid = GRID[-6:]
    sweep = sweep_of(engine, 0, grid).crossed(sweep_of(engine, 1, grid))
    ice, kernel = engine.ice(engine.table, sweep, 0, "response")
    expected = plain_loop(engine.model, X[:40], [{0: a, 1: b} for a in grid for b in grid])
    assert kernel == "trees"
    np.testing.assert_allclose(ice, expected[..., 0])
    assert engine.ice(engine.table, sweep_of(engine, 2, LEVELS * 2), 0, "response")[1] == "predict"
