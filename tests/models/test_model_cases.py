"""Every model gives the curves of a plain loop over its own method, with no warning."""

import re
import warnings

import numpy as np
import pytest
from sklearn.base import is_classifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.utils import all_estimators, get_tags

from dice_widget import DiceExplainer
from tests.data.loop import assert_matches_loop, fingerprint
from tests.models.cases import AMOUNT, AMOUNTS, ANSWERS, CASES, FLAGS, GRADE, NUMBERS, YES_NO

pytestmark = pytest.mark.usefixtures("no_warnings")


@pytest.mark.parametrize("name", CASES)
def test_default_curves(name):
    model, X, keywords, feature = CASES[name]()
    before = fingerprint(X)
    effect = DiceExplainer(model, X, **keywords).effect(feature, grid_resolution=5)

    assert fingerprint(X) == before
    assert_matches_loop(effect, lambda X: ANSWERS[name](model, X), X, feature, tolerance=1e-5)


def test_the_boosters_keep_trees_past_their_best_iteration():
    """Otherwise the cases above would not show that those trees are left out."""
    xgboost = CASES["xgboost regressor, on a"]()[0]
    lightgbm = CASES["lightgbm binary booster, on a"]()[0]
    assert xgboost.best_iteration + 1 < xgboost.get_booster().num_boosted_rounds()
    assert lightgbm.best_iteration < lightgbm.current_iteration()


PREDICTORS = {
    name: cls
    for name, cls in all_estimators()
    if hasattr(cls, "predict") and name != "Pipeline" and "Search" not in name
}


def small(name):
    """The named estimator with what it cannot do without, and quick to fit."""
    cls = PREDICTORS[name]
    inner = LogisticRegression() if "Classifier" in name else Ridge()
    if "Voting" in name or "Stacking" in name:
        return cls([("only", inner)])
    needs_inner = ("Chain", "MultiOutput", "OneVs", "OutputCode", "Threshold", "RFE", "Frozen")
    model = cls(inner) if any(part in name for part in (*needs_inner, "SelfTraining")) else cls()
    quick = {
        "n_estimators": 3, "max_iter": 20, "cv": 2, "n_components": 1, "novelty": True,
        "max_subpopulation": 20, "Cs": 2, "thresholds": 3, "random_state": 0, "radius": 9.0,
    }  # fmt: skip
    if name == "OrthogonalMatchingPursuitCV":
        del quick["max_iter"]  # here it counts columns
    params = model.get_params(deep=False)
    return model.set_params(**{key: value for key, value in quick.items() if key in params})


def fitted(name, X):
    model = small(name)
    if name == "FrozenEstimator":
        model.estimator.fit(X, AMOUNT)
    classes = (YES_NO if "Threshold" in name else GRADE).astype(object)
    one, several = (classes, FLAGS) if is_classifier(model) else (AMOUNT, AMOUNTS)
    return model.fit(X, several if re.match("Multi[A-Z]|.*Chain", name) else one)


def by_hand(model, X):
    """The last output of the most telling method."""
    method = next(m for m in ("predict_proba", "decision_function", "predict") if hasattr(model, m))
    answer = getattr(model, method)(X)
    if method == "predict" and is_classifier(model):
        return answer == model.classes_[-1]
    if method == "predict" and get_tags(model).estimator_type == "clusterer":
        return answer == model.labels_.max()
    return np.reshape(answer[-1] if isinstance(answer, list) else answer, (len(X), -1))[:, -1]


@pytest.mark.parametrize("name", PREDICTORS)
def test_every_predictor_in_scikit_learn(name):
    X = NUMBERS[["a"]] if name == "IsotonicRegression" else NUMBERS.assign(e=AMOUNT, f=AMOUNT**2)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model = fitted(name, X)

    explainer = DiceExplainer(model, X)
    last = explainer.subject.model.outputs.labels[-1]
    effect = explainer.effect("a", grid_resolution=3, target=last)

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert_matches_loop(effect, lambda X: by_hand(model, X), X, "a", tolerance=1e-7)
