"""Bagging, AdaBoost and isolation forests give what predict gives."""

import numpy as np
import pytest
from sklearn import ensemble
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from tests.kernels.oracle import (
    assert_matches_predict,
    classes,
    engine_for,
    near_thresholds,
    numbers,
    plain_loop,
    sweep_of,
    target,
)

X, y = numbers(0, n_rows=150)
GRID = [0.3, -2.0, 0.0, 1.5]
SUBSETS = {"max_features": 3, "bootstrap_features": True, "n_estimators": 4}


@pytest.mark.parametrize(
    ("model", "task"),
    [
        (ensemble.BaggingRegressor(**SUBSETS), "regression"),
        (ensemble.BaggingClassifier(**SUBSETS), "multi-class"),
        (ensemble.AdaBoostClassifier(n_estimators=9), "binary"),
        (
            ensemble.AdaBoostClassifier(DecisionTreeClassifier(max_depth=3), n_estimators=5),
            "multi-class",
        ),
        (ensemble.AdaBoostRegressor(n_estimators=9), "regression"),
        (
            ensemble.AdaBoostRegressor(DecisionTreeRegressor(max_depth=4), n_estimators=4),
            "regression",
        ),
        (ensemble.IsolationForest(n_estimators=4, contamination=0.1), "regression"),
        (ensemble.IsolationForest(n_estimators=4, max_features=3), "regression"),
    ],
    ids=lambda each: each if isinstance(each, str) else type(each).__name__,
)
def test_committees_of_trees(model, task):
    model.set_params(random_state=0).fit(X, target(y, task))
    assert_matches_predict(model, X, {0: near_thresholds(model, 0), 3: GRID})


def test_a_member_that_saw_only_some_classes():
    model = ensemble.BaggingClassifier(DecisionTreeClassifier(), 3, max_samples=4, random_state=0)
    assert_matches_predict(model.fit(X, classes(y, 6)), X, {0: GRID})


def test_a_median_over_a_pair():
    engine = engine_for(ensemble.AdaBoostRegressor(n_estimators=9, random_state=0).fit(X, y), X)
    sweep = sweep_of(engine, 0, GRID).crossed(sweep_of(engine, 1, GRID))
    ice, kernel = engine.ice(engine.table, sweep, 0, "response")
    assert kernel == "trees"
    expected = plain_loop(engine.model, X, [{0: a, 1: b} for a in GRID for b in GRID])
    np.testing.assert_array_equal(ice, expected[..., 0])
    assert engine.trees(0, "response") is None  # they are not added up


@pytest.mark.parametrize(
    ("model", "kernel"),
    [
        (ensemble.BaggingRegressor(Ridge(), **SUBSETS), "linear"),
        (
            ensemble.BaggingClassifier(
                ensemble.GradientBoostingClassifier(n_estimators=2), **SUBSETS
            ),
            "trees",
        ),
        (ensemble.BaggingClassifier(KNeighborsClassifier(), 2), "predict"),
        (ensemble.AdaBoostRegressor(Ridge(), n_estimators=3), "predict"),
    ],
)
def test_committees_of_other_models(model, kernel):
    model.set_params(random_state=0).fit(X, classes(y, 2))
    assert_matches_predict(model, X, {0: GRID, 2: GRID}, kernel)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    "name", ["BalancedBagging", "BalancedRandomForest", "EasyEnsemble", "RUSBoost"]
)
def test_imbalanced_learns_committees(name):
    kind = getattr(pytest.importorskip("imblearn.ensemble"), f"{name}Classifier")
    assert_matches_predict(kind(n_estimators=2, random_state=0).fit(X, y > 1.5), X, {0: GRID})
