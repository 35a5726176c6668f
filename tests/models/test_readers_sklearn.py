import numpy as np
import pytest
from scipy import sparse
from sklearn import ensemble, tree
from sklearn.base import clone
from sklearn.linear_model import LinearRegression

from tests.kernels.conftest import either_form  # noqa: F401
from tests.kernels.oracle import (
    LEVELS,
    assert_matches_predict,
    classes,
    mixed,
    near_thresholds,
    numbers,
    target,
)

FORESTS = [
    (tree.DecisionTreeRegressor(), "regression"),
    (tree.DecisionTreeClassifier(max_leaf_nodes=20), "multi-class"),
    (tree.ExtraTreeRegressor(), "multi-output"),
    (tree.ExtraTreeClassifier(), "binary"),
    (ensemble.RandomForestRegressor(4, ccp_alpha=1e-3), "regression"),
    (ensemble.RandomForestClassifier(4, class_weight="balanced"), "binary"),
    (ensemble.RandomForestClassifier(4), "multi-label"),
    (ensemble.ExtraTreesRegressor(4, min_samples_leaf=3), "multi-output"),
    (ensemble.ExtraTreesClassifier(4), "multi-class"),
]
BOOSTERS = [
    (ensemble.GradientBoostingRegressor(n_estimators=8), "regression"),
    (ensemble.GradientBoostingRegressor(n_estimators=8, loss="huber", init="zero"), "regression"),
    (ensemble.GradientBoostingRegressor(learning_rate=0.9, n_iter_no_change=1), "regression"),
    (ensemble.GradientBoostingClassifier(n_estimators=8, loss="exponential"), "binary"),
    (ensemble.GradientBoostingClassifier(n_estimators=8, subsample=0.7), "binary"),
    (ensemble.GradientBoostingClassifier(n_estimators=4), "multi-class"),
]
HISTOGRAM_BOOSTERS = [
    (ensemble.HistGradientBoostingRegressor(max_iter=8), "regression"),
    (ensemble.HistGradientBoostingRegressor(max_iter=8, loss="poisson"), "regression"),
    (ensemble.HistGradientBoostingRegressor(max_iter=8, loss="gamma"), "regression"),
    (
        ensemble.HistGradientBoostingClassifier(
            learning_rate=0.9, early_stopping=True, n_iter_no_change=2
        ),
        "binary",
    ),
    (ensemble.HistGradientBoostingClassifier(max_iter=4), "multi-class"),
]


def fitted(estimator, X, y, seed=0):
    return clone(estimator).set_params(random_state=seed).fit(X, y)


@pytest.mark.usefixtures("either_form")
@pytest.mark.parametrize("seed", range(len(FORESTS)))
def test_forests_with_missing_values(seed):
    estimator, task = FORESTS[seed]
    X, y = numbers(seed, missing=True)
    model = fitted(estimator, X, target(y, task), seed)
    # Column 2 has no blanks in training, so the trees never chose a side for them.
    grids = {column: near_thresholds(model, column, np.nan) for column in (0, 2)}
    assert_matches_predict(model, X, grids)


@pytest.mark.parametrize("seed", range(len(BOOSTERS)))
def test_gradient_boosting(seed):
    estimator, task = BOOSTERS[seed]
    X, y = numbers(seed)
    model = fitted(estimator, X, target(y, task), seed)
    assert_matches_predict(model, X, {0: near_thresholds(model, 0)})


@pytest.mark.parametrize("seed", range(len(HISTOGRAM_BOOSTERS)))
def test_histogram_boosting(seed):
    estimator, task = HISTOGRAM_BOOSTERS[seed]
    X, y = numbers(seed, missing=True)
    model = fitted(estimator, X, target(y, task), seed)
    assert_matches_predict(model, X, {0: near_thresholds(model, 0, np.nan, np.inf, -np.inf)})


@pytest.mark.usefixtures("either_form")
def test_histogram_boosting_with_native_categories():
    X, y = mixed(0)
    estimator = ensemble.HistGradientBoostingRegressor(
        max_iter=10, categorical_features=["wood", "count"], min_samples_leaf=5
    )
    seen = (X["wood"] != "box").to_numpy()
    model = fitted(estimator, X[seen], y[seen])
    grids = {0: near_thresholds(model, 0, np.nan, count=1), 2: [*LEVELS, None], 3: [4, 0, 9, 1, -1]}
    assert_matches_predict(model, X, grids)


def test_targets_with_two_and_with_three_classes():
    X, y = numbers(0)
    model = fitted(tree.DecisionTreeClassifier(), X, np.c_[classes(y, 3), classes(y, 2)])
    assert_matches_predict(model, X, {0: near_thresholds(model, 0)})


@pytest.mark.usefixtures("either_form")
@pytest.mark.parametrize("container", [sparse.csr_matrix, sparse.csc_array])
def test_sparse_tables(container):
    X, y = numbers(1)
    model = fitted(ensemble.RandomForestRegressor(3), container(X), y)
    assert_matches_predict(model, container(X), {3: near_thresholds(model, 3, 0.0)})


@pytest.mark.parametrize("constant", [0.0, 2.5])
def test_trees_without_any_split(constant):
    X, y = numbers(0)
    model = fitted(ensemble.RandomForestRegressor(2), X, np.full_like(y, constant))
    assert_matches_predict(model, X, {0: [-1.0, 0.0, 1.0]})


def test_a_first_stage_of_the_users_choice_takes_the_predict_path():
    X, y = numbers(0)
    model = ensemble.GradientBoostingRegressor(n_estimators=3, init=LinearRegression()).fit(X, y)
    assert_matches_predict(model, X, {0: [-1.0, 0.0, 1.0]}, kernel="predict")


@pytest.mark.skipif(
    not hasattr(tree.DecisionTreeRegressor(), "categorical_features"),
    reason="trees take categories from scikit-learn 1.10 on",
)
@pytest.mark.parametrize(
    ("estimator", "task", "kernel"),
    [
        (tree.DecisionTreeClassifier(), "binary", "trees"),
        (ensemble.RandomForestRegressor(4), "regression", "trees"),
        (ensemble.ExtraTreesRegressor(4), "regression", "predict"),
    ],
)
def test_trees_that_split_on_sets_of_categories(estimator, task, kernel):
    X, y = mixed(0)
    X["count"] = 10 * X["count"] + 3
    model = clone(estimator).set_params(categorical_features=["wood", "count"], random_state=0)
    grids = {0: [-1.0, 0.0, 1.0, np.nan], 2: [*LEVELS, None], 3: [3, 13, 23, 33, 43, 99]}
    assert_matches_predict(model.fit(X, target(y, task)), X, grids, kernel)
