from functools import partial

import numpy as np
import pytest
from scipy import sparse

from tests.kernels.oracle import (
    LEVELS,
    assert_matches_predict,
    mixed,
    near_thresholds,
    numbers,
    target,
)

xgboost = pytest.importorskip("xgboost")

assert_matches = partial(assert_matches_predict, tolerance=1e-5)

OPTIONS = [
    ("regression", {}),
    ("regression", {"objective": "count:poisson"}),
    ("regression", {"objective": "reg:gamma"}),
    ("regression", {"objective": "survival:cox"}),
    ("regression", {"objective": "reg:absoluteerror"}),
    ("regression", {"objective": "reg:quantileerror", "quantile_alpha": [0.2, 0.8]}),
    ("regression", {"tree_method": "exact", "gamma": 1.0}),
    ("regression", {"grow_policy": "lossguide", "max_depth": 0, "max_leaves": 20}),
    ("regression", {"booster": "dart", "rate_drop": 0.5}),
    ("regression", {"num_parallel_tree": 3, "subsample": 0.7}),
    ("multi-output", {}),
    ("binary", {"base_score": 0.2}),
    ("binary", {"objective": "binary:logitraw", "base_score": 0.2}),
    ("binary", {"objective": "binary:hinge"}),
    ("multi-class", {}),
    ("multi-class", {"objective": "multi:softmax", "num_parallel_tree": 2}),
    ("multi-label", {}),
]


def fitted(task, options, X, y, **fit_options):
    regresses = task in ("regression", "multi-output")
    kind = xgboost.XGBRegressor if regresses else xgboost.XGBClassifier
    model = kind(**{"n_estimators": 5, "max_depth": 4, "n_jobs": 1} | options)
    return model.fit(X, target(y, task), **fit_options)


@pytest.mark.parametrize("seed", range(len(OPTIONS)))
def test_objectives_and_missing_values(seed):
    X, y = numbers(seed, missing=True)
    model = fitted(*OPTIONS[seed], X, y)
    assert_matches(model, X, {0: near_thresholds(model, 0, np.nan)})


@pytest.mark.parametrize("levels", [LEVELS, [5, 3, 80, 1, 2, 9]])
@pytest.mark.parametrize("max_cat_to_onehot", [1, 10])
def test_categories_of_a_frame_whose_levels_are_in_another_order(levels, max_cat_to_onehot):
    X, y = mixed(0)
    X["wood"] = X["wood"].cat.rename_categories(levels)
    options = {"enable_categorical": True, "max_cat_to_onehot": max_cat_to_onehot}
    model = fitted("regression", options, X, y)
    X["wood"] = X["wood"].cat.set_categories(levels[::-1])
    assert_matches(model, X, {0: near_thresholds(model, 0, count=1), 2: [*levels, None]})


@pytest.mark.parametrize("missing", [0, 2])
def test_a_number_that_stands_for_missing_meets_the_codes_of_a_reordered_frame(missing):
    X, y = mixed(0)
    model = fitted("regression", {"enable_categorical": True, "missing": missing}, X, y)
    X["wood"] = X["wood"].cat.set_categories(LEVELS[::-1])
    assert_matches(model, X, {2: [*LEVELS, None], 3: [0, 1, 2, 3]})


def test_quantiles_that_cross():
    X, y = numbers(0)
    options = {"objective": "reg:quantileerror", "quantile_alpha": [0.4, 0.5, 0.6]}
    model = fitted("regression", options, X, y)
    assert (np.diff(model.predict(X, output_margin=True)) < -0.01).any()
    assert_matches(model, X, {0: near_thresholds(model, 0)})


def test_categories_as_codes():
    X, y = numbers(0)
    X[:, 1] = np.random.default_rng(0).integers(0, 6, len(X))
    options = {"enable_categorical": True, "feature_types": ["q", "c", "q", "q"]}
    model = fitted("regression", options, X, y + 3 * (X[:, 1] % 3 == 0))
    assert_matches(model, X, {1: [0, 1, 2, 3, 4, 5, 99, -1, -0.5, 3.9, np.nan]})


def test_an_estimator_stops_at_its_best_iteration_and_its_booster_does_not():
    X, y = numbers(0)
    options = {"n_estimators": 50, "learning_rate": 1.0, "early_stopping_rounds": 2}
    held_out = [(X[200:], target(y[200:], "multi-class"))]
    model = fitted("multi-class", options, X[:200], y[:200], eval_set=held_out, verbose=False)
    assert model.best_iteration + 1 < model.get_booster().num_boosted_rounds()
    for predictor in (model, model.get_booster()):
        assert_matches(predictor, X, {0: near_thresholds(model, 0, count=1)})


def test_a_number_that_stands_for_missing():
    X, y = numbers(0)
    model = fitted("regression", {"missing": 0.0}, X, y + 2 * (X[:, 3] == 0))
    assert_matches(model, X, {3: near_thresholds(model, 3, 0.0, np.nan), 0: [-1.0, 0.0, 1.0]})


def test_what_a_sparse_table_leaves_out_is_missing():
    X, y = numbers(0)
    model = fitted("regression", {}, sparse.csr_matrix(X), y + 2 * (X[:, 3] == 0))
    grids = {3: near_thresholds(model, 3, 0.0, count=1), 0: [-1.0, 0.0, 1.0]}
    assert_matches(model, sparse.csr_matrix(X), grids)


@pytest.mark.filterwarnings("ignore:.*subsample")
def test_random_forest():
    X, y = numbers(0)
    model = xgboost.XGBRFRegressor(n_estimators=5, n_jobs=1).fit(X, y)
    assert_matches(model, X, {0: near_thresholds(model, 0)})


@pytest.mark.parametrize(
    "options", [{"booster": "gblinear", "max_depth": None}, {"multi_strategy": "multi_output_tree"}]
)
def test_other_boosters_take_the_predict_path(options):
    X, y = numbers(0)
    model = fitted("multi-output", options, X, y)
    assert_matches(model, X, {0: [-1.0, 0.0, 1.0]}, kernel="predict")


def test_ranker():
    X, y = numbers(0)
    model = xgboost.XGBRanker(n_estimators=5, n_jobs=1)
    model.fit(X, target(y, "multi-class"), qid=np.arange(len(X)) // 30)
    assert_matches(model, X, {0: near_thresholds(model, 0)})
