"""Links that lie inside a model, and words on the axis that are true."""

import numpy as np
import pandas as pd
import pytest
import xgboost
from catboost import CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import BaggingRegressor, StackingRegressor, VotingRegressor
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge, SGDClassifier
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.multioutput import MultiOutputRegressor
from sklearn.preprocessing import PowerTransformer

from dice_widget import DiceExplainer
from tests.data.loop import assert_matches_loop
from tests.models.cases import AMOUNT, FLAG, MIXED, NUMBERS, THIRD, encoded, forest, search

pytestmark = pytest.mark.usefixtures("no_warnings")

LIGHTGBM = {"n_estimators": 3, "min_child_samples": 3, "n_jobs": 1, "verbose": -1}
CATBOOST = {"iterations": 3, "verbose": False, "allow_writing_files": False}


def effect_of(model, **options):
    return DiceExplainer(model, NUMBERS).effect("a", grid_resolution=3, **options)


@pytest.mark.parametrize(
    ("options", "quantity"),
    [
        ({"func": np.log, "inverse_func": np.exp}, "log prediction"),
        ({"func": np.log1p, "inverse_func": np.expm1}, "log(1 + prediction)"),
        ({"transformer": PowerTransformer()}, "raw score"),
    ],
)
def test_a_transformed_target_is_a_link(options, quantity):
    model = TransformedTargetRegressor(Ridge(), **options).fit(NUMBERS, AMOUNT)
    effect = effect_of(model, scale="link")
    assert effect.quantity == quantity
    assert_matches_loop(effect, model.regressor_.predict, NUMBERS, "a")


@pytest.mark.parametrize(
    ("options", "quantity"),
    [
        ({"reg_sqrt": True}, "square root of the prediction"),
        ({"objective": "cross_entropy_lambda"}, "raw score"),
    ],
)
def test_lightgbms_rarer_links(options, quantity):
    model = LGBMRegressor(**LIGHTGBM, **options).fit(NUMBERS, AMOUNT / AMOUNT.max())
    effect = effect_of(model, scale="link")
    assert effect.quantity == quantity
    assert_matches_loop(effect, lambda X: model.predict(X, raw_score=True), NUMBERS, "a")
    with_offset = DiceExplainer(model, NUMBERS, offset=0.0).effect("a", grid_resolution=3)
    assert_matches_loop(with_offset, model.predict, NUMBERS, "a")


def poisson_booster():
    return xgboost.XGBRegressor(n_estimators=3, objective="count:poisson", n_jobs=1)


@pytest.mark.parametrize("size", [1, 0.01])  # small rates would pass for probabilities
@pytest.mark.parametrize(
    "model",
    [
        MultiOutputRegressor(poisson_booster()),
        BaggingRegressor(PoissonRegressor(), 2, random_state=0),
        VotingRegressor([("glm", PoissonRegressor()), ("trees", poisson_booster())]),
        VotingRegressor([("bag", BaggingRegressor(PoissonRegressor(), 2, random_state=0))]),
        StackingRegressor([("ridge", Ridge())], PoissonRegressor(), cv=2),
        RFE(PoissonRegressor(), n_features_to_select=NUMBERS.shape[1]),
    ],
)
def test_a_committee_has_the_log_link_of_its_members(model, size):
    y = np.c_[AMOUNT, AMOUNT] if isinstance(model, MultiOutputRegressor) else AMOUNT
    effect = effect_of(model.fit(NUMBERS, size * y), scale="link")
    assert effect.quantity.startswith("log prediction")
    assert_matches_loop(
        effect, lambda X: np.log(model.predict(X)).reshape(len(X), -1)[:, 0], NUMBERS, "a"
    )


def test_members_with_other_links_leave_a_committee_without_one():
    model = VotingRegressor([("glm", PoissonRegressor()), ("ridge", Ridge())]).fit(NUMBERS, AMOUNT)
    assert effect_of(model, scale="link").quantity == "prediction"


def test_each_of_several_outputs_keeps_its_link():
    member = TransformedTargetRegressor(Ridge(), func=np.log1p, inverse_func=np.expm1)
    model = MultiOutputRegressor(member).fit(NUMBERS, np.c_[AMOUNT, 3 * AMOUNT])
    effect = effect_of(model, scale="link", target=1)
    assert effect.quantity == "log(1 + prediction) of output 1"
    assert_matches_loop(effect, model.estimators_[1].regressor_.predict, NUMBERS, "a")


def resampled(booster):
    imblearn = pytest.importorskip("imblearn")
    sampler = imblearn.under_sampling.RandomUnderSampler()
    return imblearn.pipeline.make_pipeline(sampler, booster).fit(NUMBERS, FLAG), booster


def with_threshold(kind, **options):
    def wrap(booster):
        model = kind(booster, **options).fit(NUMBERS, FLAG)
        return model, model.estimator_

    return wrap


@pytest.mark.parametrize(
    "wrap",
    [
        resampled,
        with_threshold(FixedThresholdClassifier, threshold=0.3),
        with_threshold(TunedThresholdClassifierCV, cv=2, thresholds=3),
        lambda booster: (booster.fit(NUMBERS, FLAG).predict_proba, booster),
    ],
)
def test_a_wrapper_keeps_a_boosters_raw_score_even_where_probabilities_saturate(wrap):
    model, booster = wrap(LGBMClassifier(**LIGHTGBM, learning_rate=8))
    effect = effect_of(model, scale="link")
    assert np.abs(effect.ice).max() > 14
    assert_matches_loop(effect, lambda X: booster.predict(X, raw_score=True), NUMBERS, "a")


def test_scores_that_are_cut_off_at_0_and_1_are_no_log_odds():
    X = 1000 * NUMBERS
    model = SGDClassifier(loss="modified_huber", random_state=0).fit(X, FLAG)
    assert np.isin(model.predict_proba(X), (0, 1)).all()
    assert DiceExplainer(model, X).effect("a", scale="link").quantity.startswith("decision score")


class Network:
    def predict_proba(self, X):
        return self.scale * X[["a"]].to_numpy()

    predict = predict_proba


class Regressor(Network, RegressorMixin, BaseEstimator):
    scale = 0.4


class Unbounded(Network):
    scale = 9.0


@pytest.mark.parametrize("model", [Regressor(), Unbounded()])
def test_not_every_predict_proba_gives_probabilities(model):
    assert effect_of(model).quantity == "prediction"


def test_a_logistic_survival_time_is_no_probability():
    model = CatBoostRegressor(**CATBOOST, loss_function="SurvivalAft:dist=Logistic")
    model.fit(NUMBERS, np.column_stack([AMOUNT, AMOUNT]))
    assert effect_of(model).quantity == "log survival time"


@pytest.mark.parametrize(
    "model",
    [
        xgboost.XGBRegressor(
            n_estimators=3, objective="reg:quantileerror", quantile_alpha=[0.1, 0.975]
        ),
        CatBoostRegressor(**CATBOOST, loss_function="MultiQuantile:alpha=0.1,0.975"),
    ],
)
def test_quantiles_go_by_their_levels(model):
    assert effect_of(model.fit(NUMBERS, AMOUNT)).quantity == "predicted 10% quantile"
    for target in (1, 0.975):
        effect = effect_of(model, target=target)
        assert effect.quantity == "predicted 97.5% quantile"
        assert_matches_loop(effect, lambda X: model.predict(X)[:, 1], NUMBERS, "a", 1e-5)


@pytest.mark.parametrize(
    ("scores", "quantity"),
    [(None, "prediction"), (np.log(AMOUNT), "prediction without the offset")],
)
def test_an_initial_score_that_is_left_out_is_named(scores, quantity):
    model = LGBMRegressor(**LIGHTGBM, objective="poisson").fit(NUMBERS, AMOUNT, init_score=scores)
    assert effect_of(model).quantity == quantity


@pytest.mark.parametrize("position", [0, 3])
def test_a_ranker_sets_its_queries_aside(position):
    X = NUMBERS.copy()
    X.insert(position, "qid", np.arange(len(X)) // 10)
    ranker = xgboost.XGBRanker(n_estimators=3).fit(X, THIRD)
    for table in (X, NUMBERS):
        effect = DiceExplainer(ranker, table).effect("a")
        assert np.ptp(effect.pdp) > 0
        assert_matches_loop(effect, ranker.predict, table, "a", tolerance=1e-5)


@pytest.mark.parametrize("method", ["hist", "exact"])
def test_a_booster_does_not_store_its_code_for_missing(method):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 2)), columns=["a", "b"])
    y = np.sin(3 * X["a"]) + X["b"]
    X.loc[::5, "a"] = -999

    def trained(**options):
        return xgboost.train({"tree_method": method}, xgboost.DMatrix(X, y, **options), 5)

    with pytest.raises(ValueError, match="Pass this instead") as caught:
        DiceExplainer(trained(missing=-999), X)
    assert str(caught.value).endswith("lambda X: model.predict(xgboost.DMatrix(X, missing=-999))")
    plain = trained()
    effect = DiceExplainer(plain, X).effect("b", grid_resolution=3)
    assert_matches_loop(effect, lambda X: plain.predict(xgboost.DMatrix(X)), X, "b", 1e-5)


def test_an_object_with_other_methods_is_shown_its_wrapper():
    class Survival:
        def predict_median(self, X):
            return X["a"]

    with pytest.raises(TypeError, match=r"instead: lambda X: model.predict_median\(X\)$"):
        DiceExplainer(Survival(), NUMBERS)


@pytest.mark.parametrize(
    ("build", "name", "has_known_link"),
    [
        (lambda: encoded(search()).fit(MIXED, FLAG), "LogisticRegression", True),
        (lambda: encoded(forest()).fit(MIXED, FLAG).predict_proba, "RandomForestClassifier", True),
        (
            lambda: encoded(LogisticRegression()).fit(MIXED, FLAG).predict,
            "LogisticRegression",
            False,
        ),
        (
            lambda: encoded(VotingRegressor([("glm", PoissonRegressor())])).fit(MIXED, AMOUNT),
            "VotingRegressor",
            False,
        ),
        (lambda: lambda X: X["a"], "function", False),
        (Regressor, "Regressor", False),
    ],
)
def test_the_name_and_whether_a_link_may_hide(build, name, has_known_link):
    model = DiceExplainer(build(), MIXED).subject.model
    assert (model.name, model.has_known_link) == (name, has_known_link)
