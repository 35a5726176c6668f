import numpy as np
import pytest
from scipy import sparse
from sklearn import linear_model
from sklearn.base import ClassifierMixin
from sklearn.utils import all_estimators

from dice_widget.models.libraries.sklearn.linear_models import TYPES
from tests.kernels.oracle import assert_matches_predict, numbers, target

pytestmark = pytest.mark.filterwarnings(
    "ignore::FutureWarning", "ignore::sklearn.exceptions.ConvergenceWarning"
)

GRIDS = {0: [2.0, -30.0, 0.0, 0.5], 3: [0.0, 1.0]}
QUICK = {"cv": 2, "max_subpopulation": 20, "Cs": 2}


def tasks_of(kind):
    if issubclass(kind, ClassifierMixin):
        return ["binary", "multi-class"]
    return ["multi-output" if "MultiTask" in kind.__name__ else "regression"]


@pytest.mark.parametrize(
    ("kind", "task"),
    [(kind, task) for name, kind in all_estimators() if name in TYPES for task in tasks_of(kind)],
)
def test_every_linear_model(kind, task):
    X, y = numbers(0, n_rows=60)
    options = {name: value for name, value in QUICK.items() if name in kind().get_params()}
    assert_matches_predict(kind(**options).fit(X, target(y, task)), X, GRIDS, kernel="linear")


@pytest.mark.parametrize(
    ("model", "task", "kernel"),
    [
        (linear_model.SGDClassifier("log_loss", alpha=0.1, random_state=0), "binary", "linear"),
        (
            linear_model.SGDClassifier("log_loss", alpha=0.1, random_state=0),
            "multi-class",
            "linear",
        ),
        (linear_model.SGDClassifier("modified_huber", random_state=0), "binary", "predict"),
        (linear_model.LogisticRegression(solver="liblinear"), "binary", "linear"),
        (linear_model.TweedieRegressor(power=1.5), "regression", "linear"),
        (linear_model.Ridge(fit_intercept=False), "multi-output", "linear"),
    ],
)
def test_options(model, task, kernel):
    X, y = numbers(1)
    assert_matches_predict(model.fit(X, target(y, task)), X, GRIDS, kernel=kernel)


def test_sparse_table_and_weights():
    X, y = numbers(2)
    model = linear_model.LogisticRegression().fit(X, target(y, "binary")).sparsify()
    assert_matches_predict(model, sparse.csr_matrix(X), GRIDS, kernel="linear")


def test_float32_model():
    X, y = numbers(3)
    X = X.astype(np.float32)
    model = linear_model.Ridge().fit(X, y.astype(np.float32))
    assert_matches_predict(model, X, GRIDS, kernel="linear", tolerance=1e-5)


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e200])
def test_a_rows_own_value_of_the_feature_leaves_no_trace(value):
    X, y = numbers(4)
    model = linear_model.Ridge().fit(X, y)
    X[117, 0] = value
    assert_matches_predict(model, X, {0: GRIDS[0]}, kernel="linear")
