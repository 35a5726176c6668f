"""Which output is explained, on which scale, and what the axis calls it."""

import numpy as np
import pytest
from scipy.special import logit
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.multiclass import OneVsRestClassifier

from dice_widget import DiceExplainer
from tests.data.loop import assert_matches_loop
from tests.models.cases import AMOUNT, ANSWERS, CASES, FLAG, FLAGS, GRADE, MIXED, NUMBERS, THIRD

pytestmark = pytest.mark.usefixtures("no_warnings")


def explained(name, **options):
    model, X, _, feature = CASES[name]()
    return model, X, DiceExplainer(model, X).effect(feature, grid_resolution=3, **options)


@pytest.mark.parametrize(
    ("name", "quantity"),
    [
        ("regressor", "prediction"),
        ("two classes", "probability of yes"),
        ("three classes", "probability of high"),
        ("boolean classes", "probability of class True"),
        ("decision function only", "decision score of yes"),
        ("pairwise scores", "decision score of high against low"),
        ("hard voting", "predicted share of high"),
        ("clusters", "predicted share of class 0"),
        ("outliers", "decision score"),
        ("two outputs", "prediction of output 0"),
        ("two labels", "probability of output 0 = 1"),
        ("two labels, one by one", "probability of output 0"),
        ("function of two outputs", "prediction of d"),
        ("function of probabilities", "probability of class 1"),
        ("xgboost two labels, on a", "probability of output 0"),
        ("xgboost binary booster, on a", "probability of class 1"),
        ("catboost two labels, on a", "probability of output 0"),
        ("catboost booster, on a", "log mean"),
    ],
)
def test_the_axis_names_the_output(name, quantity):
    assert explained(name)[2].quantity == quantity


@pytest.mark.parametrize(
    "labels", [["b", "c", "a"], [10, -1, 0], [2.0, 1.0, 0.0], ["<b>", "$x$", "東京"]]
)
def test_target_is_a_class_label(labels):
    model = LogisticRegression().fit(NUMBERS, np.array(labels)[THIRD])
    explainer = DiceExplainer(model, NUMBERS)
    for column, label in enumerate(model.classes_):
        effect = explainer.effect("a", target=label, grid_resolution=3)
        assert effect.quantity.endswith(str(label))
        assert_matches_loop(effect, lambda X, k=column: model.predict_proba(X)[:, k], NUMBERS, "a")


@pytest.mark.parametrize(
    ("name", "target", "answer"),
    [
        ("two classes", "no", lambda m, X: m.predict_proba(X)[:, 0]),
        ("decision function only", "no", lambda m, X: -m.decision_function(X)),
        ("pairwise scores", ("low", "mid"), lambda m, X: m.decision_function(X)[:, 2]),
        ("hard voting", "mid", lambda m, X: m.predict(X) == "mid"),
        ("two outputs", 1, lambda m, X: m.predict(X)[:, 1]),
        ("two labels", 1, lambda m, X: m.predict_proba(X)[1][:, 1]),
        ("two labels, no scores", 1, lambda m, X: m.predict(X)[:, 1]),
        ("chain of labels", 1, lambda m, X: m.predict_proba(X)[:, 1]),
        ("two targets with classes", (1, "mid"), lambda m, X: m.predict_proba(X)[1][:, 2]),
        ("function of two outputs", "a", lambda m, X: m(X)["a"]),
        ("lightgbm binary booster, on a", 0, lambda m, X: 1 - m.predict(X)),
    ],
)
def test_target_picks_the_output(name, target, answer):
    model, X, effect = explained(name, target=target)
    assert_matches_loop(effect, lambda X: answer(model, X), X, "a")


@pytest.mark.parametrize("target", [0, "High", ["high"], np.array([1, 2])])
def test_an_unknown_target_lists_the_classes(target):
    with pytest.raises(ValueError, match="The model's classes are 'high', 'low', 'mid'"):
        explained("three classes", target=target)


@pytest.mark.parametrize(
    ("name", "quantity", "link"),
    [
        ("regressor", "prediction", lambda response: response),
        ("log link", "log mean", np.log),
        ("search", "log-odds of yes", logit),
        ("calibrated", "log-odds of yes", logit),
        ("xgboost two classes, on a", "log-odds of class 1", logit),
        ("xgboost booster, on a", "log mean", np.log),
        ("lightgbm booster, on a", "log mean", np.log),
        ("lightgbm binary booster, on a", "log-odds of class 1", logit),
        ("catboost two classes, on a", "log-odds of class 1", logit),
        ("catboost counts, on a", "log mean", np.log),
    ],
)
def test_the_link_scale(name, quantity, link):
    model, X, effect = explained(name, scale="link")
    assert effect.quantity == quantity
    assert_matches_loop(effect, lambda X: link(ANSWERS[name](model, X)), X, "a", tolerance=1e-4)


@pytest.mark.parametrize(
    ("model", "y", "quantity"),
    [
        (GradientBoostingClassifier(n_estimators=3), FLAG, "log-odds"),
        (GradientBoostingClassifier(n_estimators=3, loss="exponential"), FLAG, "decision score"),
        (LogisticRegression(), GRADE, "decision score"),
    ],
)
def test_only_true_log_odds_go_by_that_name(model, y, quantity):
    effect = DiceExplainer(model.fit(NUMBERS, y), NUMBERS).effect("a", scale="link")
    assert effect.quantity.startswith(quantity)


def test_only_a_true_log_goes_by_that_name():
    from lightgbm import LGBMRegressor

    bagging = {"boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1}
    model = LGBMRegressor(objective="poisson", n_estimators=3, verbose=-1, **bagging)
    explainer = DiceExplainer(model.fit(NUMBERS, AMOUNT), NUMBERS)
    assert explainer.effect("a", scale="link").quantity == "raw score"


def test_raw_scores_that_a_subclass_hides_give_way_to_the_logit():
    from lightgbm import LGBMClassifier

    class Narrowed(LGBMClassifier):
        def predict(self, X):
            return super().predict(X)

    model = Narrowed(n_estimators=3, verbose=-1).fit(MIXED, FLAG)
    effect = DiceExplainer(model, MIXED).effect("a", scale="link", grid_resolution=3)
    assert_matches_loop(effect, lambda X: logit(model.predict_proba(X)[:, 1]), MIXED, "a")


def test_classes_do_not_turn_amounts_into_labels():
    class Scorer:
        classes_ = (0, 1)

        def predict(self, X):
            return X["a"] / 2

    effect = DiceExplainer(Scorer(), NUMBERS).effect("a")
    assert effect.quantity == "prediction"
    np.testing.assert_allclose(effect.pdp, effect.grid / 2)


@pytest.mark.parametrize(
    ("inner", "method"),
    [
        (OneVsRestClassifier(LogisticRegression()), "predict_proba"),
        (RidgeClassifier(), "decision_function"),
    ],
)
def test_two_labels_behind_a_wrapper_are_not_two_classes(inner, method):
    model = RFE(inner, n_features_to_select=3).fit(NUMBERS, FLAGS)
    effect = DiceExplainer(model, NUMBERS).effect("a", grid_resolution=3)
    assert effect.quantity.endswith("of output 0")
    assert_matches_loop(effect, lambda X: getattr(model, method)(X)[:, 0], NUMBERS, "a")
