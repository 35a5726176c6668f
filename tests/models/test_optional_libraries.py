"""Libraries that are too large to install for every run. Each test runs where its library is."""

import os

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from dice_widget import DiceExplainer, ModelError
from tests.data.loop import assert_matches_loop
from tests.models.cases import AMOUNT, GRADE, MIXED, NUMBERS, suggested


@pytest.fixture
def network():
    nn = pytest.importorskip("torch").nn
    return nn.Sequential(nn.Linear(3, 8), nn.BatchNorm1d(8), nn.Dropout(0.5), nn.Linear(8, 1))


def test_a_bare_module_predicts_in_eval_mode_and_stays_as_it_was(network, convert):
    import torch

    effect = DiceExplainer(network, convert(NUMBERS)).effect("a", grid_resolution=3)
    assert all(part.training for part in network.modules())
    assert network[1].num_batches_tracked == 0

    def predict(X):
        return network.eval()(torch.tensor(X.to_numpy()).float()).detach()[:, 0]

    assert_matches_loop(effect, predict, NUMBERS, "a", tolerance=1e-5)


def test_a_module_that_trains_on_asks_for_refresh(network):
    explainer = DiceExplainer(network.double(), NUMBERS)
    network[3].bias.data += 1
    with pytest.raises(ModelError, match="has changed"):
        explainer.effect("a")


def test_a_module_that_ends_in_a_softmax_gives_probabilities():
    nn = pytest.importorskip("torch").nn
    module = nn.Sequential(nn.Embedding(4, 2), nn.Flatten(), nn.Linear(4, 3), nn.Softmax(1))
    codes = np.random.default_rng(0).integers(0, 4, (40, 2))
    assert DiceExplainer(module, codes).effect(0, target=2).quantity == "probability of class 2"


def test_a_skorch_regressor_gives_no_probabilities(network):
    skorch = pytest.importorskip("skorch")
    X = NUMBERS.to_numpy(np.float32)
    model = skorch.NeuralNetRegressor(network, max_epochs=1, verbose=0)
    effect = DiceExplainer(model.fit(X, np.float32(AMOUNT)[:, None]), X).effect(0)
    assert effect.quantity == "prediction"
    assert_matches_loop(effect, lambda X: model.predict(X)[:, 0], X, 0, tolerance=1e-5)


def test_keras_prints_nothing(capsys):
    pytest.importorskip("torch")
    os.environ.setdefault("KERAS_BACKEND", "torch")
    keras = pytest.importorskip("keras")
    layers = [keras.Input((3,)), keras.layers.Dense(4, "tanh"), keras.layers.Dense(1)]
    model = keras.Sequential(layers)
    for given in (model, model.predict):
        effect = DiceExplainer(given, NUMBERS).effect("a", grid_resolution=3)
        assert capsys.readouterr().out == ""
        assert_matches_loop(effect, lambda X: model.predict(X, verbose=0)[:, 0], NUMBERS, "a", 1e-5)


@pytest.mark.parametrize("learner", ["lgbm", "rf", "xgboost"])
@pytest.mark.parametrize("task", ["regression", "classification"])
def test_flaml(task, learner):
    model, X = pytest.importorskip("flaml").AutoML(), MIXED.assign(constant=1)
    y = AMOUNT if task == "regression" else GRADE
    model.fit(X, y, task=task, estimator_list=[learner], max_iter=2, verbose=0)
    predict = model.predict if task == "regression" else lambda X: model.predict_proba(X)[:, 0]
    for feature in ("a", "kind"):
        effect = DiceExplainer(model, X).effect(feature, grid_resolution=3)
        assert effect.quantity == ("prediction" if task == "regression" else "probability of high")
        assert_matches_loop(effect, predict, X, feature, tolerance=1e-5)


@pytest.mark.parametrize(
    ("name", "method"),
    [("CoxPHFitter", "predict_partial_hazard"), ("WeibullAFTFitter", "predict_median")],
)
def test_lifelines_is_shown_a_wrapper_that_works(name, method):
    model = getattr(pytest.importorskip("lifelines"), name)()
    model.fit(NUMBERS.assign(time=AMOUNT), "time")
    with pytest.raises(TypeError, match="Pass this instead") as caught:
        DiceExplainer(model, NUMBERS)
    effect = DiceExplainer(suggested(caught, model), NUMBERS).effect("a", grid_resolution=3)
    assert_matches_loop(effect, getattr(model, method), NUMBERS, "a")


@pytest.mark.parametrize("y", [pd.Series(GRADE), 10 * pd.factorize(pd.Series(GRADE), sort=True)[0]])
def test_mlflow_is_shown_a_wrapper_that_works(tmp_path, monkeypatch, y):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    mlflow = pytest.importorskip("mlflow")
    fitted, path = LogisticRegression().fit(NUMBERS, y), str(tmp_path / "model")
    mlflow.sklearn.save_model(fitted, path, pip_requirements=[], serialization_format="cloudpickle")
    model = mlflow.pyfunc.load_model(path)
    with pytest.raises(ModelError, match="Pass this instead") as caught:
        DiceExplainer(model, NUMBERS)
    effect = DiceExplainer(suggested(caught, model), NUMBERS).effect("a", grid_resolution=3)
    assert_matches_loop(effect, lambda X: fitted.predict_proba(X)[:, 0], NUMBERS, "a")
