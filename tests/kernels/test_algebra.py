"""Kernel machines and dense networks give what predict gives."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, Matern, WhiteKernel
from sklearn.kernel_ridge import KernelRidge
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer
from sklearn.svm import SVC, SVR, NuSVC, OneClassSVM

from dice_widget.kernels.algebra import network
from tests.kernels.oracle import (
    assert_matches_predict,
    classes,
    engine_for,
    numbers,
    sweep_of,
    target,
)

pytestmark = pytest.mark.filterwarnings(
    "ignore::FutureWarning", "ignore::sklearn.exceptions.ConvergenceWarning"
)

X, y = numbers(0, n_rows=90)
GRIDS = {0: [0.3, -2.0, 0.0, 40.0], 3: [1.0, 0.0]}
#: Out of order and with repeats; over a vast range; and longer than a broken line runs.
LONG_GRIDS = {0: X[:, 0].round(1), 1: np.geomspace(1e-6, 1e3, 20), 2: np.linspace(-4, 4, 140)}


@pytest.mark.parametrize(
    ("model", "task"),
    [
        (SVR(), "regression"),
        (make_pipeline(SplineTransformer(), SVR(gamma=2.0)), "regression"),
        (OneClassSVM(), "regression"),
        (SVC(), "binary"),
        (NuSVC(), "multi-class"),
        (SVC(decision_function_shape="ovo"), "multi-class"),
        (KernelRidge(kernel="rbf"), "multi-output"),
        (GaussianProcessRegressor(alpha=0.1), "regression"),
        (
            GaussianProcessRegressor(
                2 * RBF([1, 2, 3, 4]) + WhiteKernel(), optimizer=None, normalize_y=True
            ),
            "multi-output",
        ),
    ],
)
def test_radial_models(model, task):
    assert_matches_predict(model.fit(X, target(y, task)), X, GRIDS, "radial")


@pytest.mark.skipif("probability" not in SVC().get_params(), reason="scikit-learn dropped it")
@pytest.mark.parametrize("n_classes", [2, 3, 4])
def test_libsvms_probabilities(n_classes):
    model = SVC(probability=True, random_state=0).fit(X, classes(y, n_classes))
    assert_matches_predict(model, X, GRIDS, "radial")


def test_a_table_far_from_the_origin_keeps_its_digits():
    assert_matches_predict(SVR().fit(X + 1e6, y), X + 1e6, {0: 1e6 + np.arange(3)}, "radial")


@pytest.mark.parametrize("model", [SVR(kernel="poly"), GaussianProcessRegressor(Matern())])
def test_other_kernels_take_the_predict_path(model):
    assert_matches_predict(model.fit(X, y), X, GRIDS, "predict")


@pytest.mark.parametrize("chunk_bytes", [1, 1 << 18])
@pytest.mark.parametrize(
    ("layers", "activation", "task"),
    [
        ((7,), "relu", "regression"),
        ((6, 5, 4), "relu", "multi-output"),
        ((6, 5), "tanh", "binary"),
        ((6,), "logistic", "multi-class"),
        ((6,), "identity", "multi-label"),
    ],
)
def test_networks(monkeypatch, chunk_bytes, layers, activation, task):
    monkeypatch.setattr(network, "_CHUNK_BYTES", chunk_bytes)
    table, response = numbers(1, n_rows=200)
    kind = MLPRegressor if task in ("regression", "multi-output") else MLPClassifier
    model = kind(hidden_layer_sizes=layers, activation=activation, max_iter=3, random_state=0)
    assert_matches_predict(model.fit(table, target(response, task)), table, GRIDS, "network")


@pytest.mark.parametrize("lines_bytes", [1, 1 << 23])
@pytest.mark.parametrize(
    ("layers", "task"),
    [((9,), "regression"), ((9, 5), "multi-class"), ((9, 5, 4), "multi-output"), ((1,), "binary")],
)
def test_rectifiers_on_long_grids(monkeypatch, lines_bytes, layers, task):
    monkeypatch.setattr(network, "_LINES_BYTES", lines_bytes)
    kind = MLPRegressor if task in ("regression", "multi-output") else MLPClassifier
    model = kind(hidden_layer_sizes=layers, max_iter=3, random_state=0).fit(X, target(y, task))
    model.coefs_[0][0, 0] = 0  # a unit that the feature does not reach
    assert_matches_predict(model, X, LONG_GRIDS, "network")


@pytest.mark.parametrize("table", [X.astype(np.float32), sparse.csr_matrix(X)])
def test_a_network_on_other_tables(table):
    model = MLPRegressor(max_iter=3, random_state=0).fit(table, y)
    assert_matches_predict(model, table, LONG_GRIDS | GRIDS, "network", tolerance=1e-5)


@pytest.mark.parametrize("model", [SVR(), MLPRegressor(max_iter=1)])
def test_a_blank_is_refused_as_by_predict(model):
    engine = engine_for(model.fit(X, y), X)
    with pytest.raises(ValueError, match="NaN"):
        engine.ice(engine.table, sweep_of(engine, 0, [*range(20), np.nan]), 0, "response")
