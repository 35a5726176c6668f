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

lightgbm = pytest.importorskip("lightgbm")

SMALL = {"n_estimators": 6, "min_child_samples": 5, "n_jobs": 1, "verbose": -1}
CATEGORICAL = {"min_data_per_group": 5, "cat_smooth": 1, "max_cat_to_onehot": 2}
FOREST = {"boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1}
NEAR_ZERO = [0.0, 1e-36, -1e-36, float(np.float32(-1e-35)), 2e-35, -2e-35]
OPTIONS = [
    ("regression", {}),
    ("regression", {"objective": "poisson"}),
    ("regression", {"objective": "tweedie"}),
    ("regression", {"objective": "quantile", "alpha": 0.8}),
    ("regression", {"zero_as_missing": True}),
    ("regression", {"use_missing": False}),
    ("regression", {"boosting_type": "dart", "skip_drop": 0}),
    ("regression", {"objective": lambda y, score: (score - y, np.ones_like(y))}),
    ("regression", FOREST),
    ("binary", {}),
    ("binary", {"sigmoid": 0.6}),
    ("binary", FOREST),
    ("multi-class", {}),
    ("multi-class", {"objective": "multiclassova"}),
]


def fitted(task, options, X, y, **fit_options):
    kind = lightgbm.LGBMRegressor if task == "regression" else lightgbm.LGBMClassifier
    return kind(**SMALL | options).fit(X, target(y, task), **fit_options)


@pytest.mark.parametrize("seed", range(len(OPTIONS)))
def test_objectives_and_missing_values(seed):
    X, y = numbers(seed, missing=True)
    model = fitted(*OPTIONS[seed], X, y)
    grids = {
        0: near_thresholds(model, 0, np.nan, np.inf, count=2),
        3: near_thresholds(model, 3, np.nan, *NEAR_ZERO, count=1),
    }
    assert_matches_predict(model, X, grids)


@pytest.mark.parametrize("ordered", [False, True])
def test_categories_of_a_frame_whose_levels_are_in_another_order(ordered):
    X, y = mixed(0)
    X["wood"] = X["wood"].cat.set_categories(LEVELS, ordered=ordered)
    model = fitted("regression", CATEGORICAL, X, y)
    X["wood"] = X["wood"].cat.set_categories(["new", *LEVELS[::-1]])
    grids = {0: near_thresholds(model, 0, count=1), 2: [*LEVELS, "new", None]}
    assert_matches_predict(model, X, grids)


def test_categories_as_codes():
    X, y = numbers(0)
    X[:, 1] = np.random.default_rng(0).choice([0, 1, 2, 40, 70], len(X))
    model = fitted("regression", CATEGORICAL, X, y + X[:, 1] % 3, categorical_feature=[1])
    assert_matches_predict(model, X, {1: [0, 1, 2, 3, 40, 70, 999, -1, -0.5, 1.9, np.nan]})


@pytest.mark.parametrize("task", ["regression", "multi-class"])
def test_a_native_booster_stops_at_its_best_iteration(task):
    X, y = numbers(0)
    y = target(y, task)
    options = {} if task == "regression" else {"objective": "multiclass", "num_class": 3}
    booster = lightgbm.train(
        {"learning_rate": 0.9, "verbose": -1, "num_threads": 1, **options},
        lightgbm.Dataset(X[:200], y[:200]),
        valid_sets=[lightgbm.Dataset(X[200:], y[200:])],
        callbacks=[lightgbm.early_stopping(2, verbose=False)],
        keep_training_booster=True,
    )
    assert booster.best_iteration < booster.current_iteration()
    assert_matches_predict(booster, X, {0: near_thresholds(booster, 0, count=1)})


def test_sparse_tables():
    X, y = numbers(0)
    model = fitted("binary", {}, sparse.csr_matrix(X), y)
    assert_matches_predict(model, sparse.csr_matrix(X), {3: near_thresholds(model, 3, 0.0)})


def test_large_integers_are_rounded_as_lightgbm_rounds_them():
    X = 2**25 + np.random.default_rng(0).integers(0, 40, (300, 2))
    model = fitted("regression", {}, X, (X % 2**25).prod(axis=1))
    assert_matches_predict(model, X, {0: 2**25 + np.arange(40)})


def test_a_model_without_any_split():
    X, y = numbers(0)
    model = fitted("regression", {"min_child_samples": 1000}, X, y)
    assert_matches_predict(model, X, {0: [-1.0, 0.0, 1.0]})


@pytest.mark.parametrize(
    ("task", "options"),
    [
        ("regression", {"linear_tree": True}),
        ("regression", {"reg_sqrt": True}),
        ("binary", {"pred_early_stop": True}),
    ],
)
def test_what_cannot_be_exact_takes_the_predict_path(task, options):
    X, y = numbers(0)
    model = fitted(task, options, X, y)
    assert_matches_predict(model, X, {0: [-1.0, 0.0, 1.0]}, kernel="predict")


def test_ranker():
    X, y = numbers(0)
    model = lightgbm.LGBMRanker(**SMALL).fit(X, target(y, "multi-class"), group=[30] * 10)
    assert_matches_predict(model, X, {0: near_thresholds(model, 0)})
