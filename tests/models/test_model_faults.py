"""Models that do not fit their table, change later or misbehave."""

import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostRegressor
from lightgbm import Dataset, LGBMRegressor, cv
from sklearn import config_context
from sklearn.cluster import DBSCAN
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor, LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from xgboost import Booster, DMatrix, XGBRegressor, train

from dice_widget import DiceExplainer, ModelError
from tests.data.loop import assert_matches_loop, loop_ice
from tests.models.cases import AMOUNT, FLAG, MIXED, NUMBERS, Threshold, encoded, search

pytestmark = pytest.mark.usefixtures("no_warnings")

REGRESSORS = {
    "scikit-learn": Ridge,
    "pipeline": lambda: make_pipeline(StandardScaler(), Ridge()),
    "lambda": lambda: make_pipeline(FunctionTransformer(lambda X: X), KNeighborsRegressor()),
    "xgboost": lambda: XGBRegressor(n_estimators=3, n_jobs=1),
    "lightgbm": lambda: LGBMRegressor(n_estimators=3, n_jobs=1, verbose=-1),
    "lightgbm in a pipeline": lambda: make_pipeline("passthrough", REGRESSORS["lightgbm"]()),
    "catboost": lambda: CatBoostRegressor(
        iterations=3, thread_count=1, verbose=False, allow_writing_files=False
    ),
}


def folds():
    settings = {"verbose": -1, "num_threads": 1}
    results = cv(
        settings, Dataset(NUMBERS, AMOUNT), 1, nfold=2, stratified=False, return_cvbooster=True
    )
    return results["cvbooster"]


@pytest.fixture(params=REGRESSORS)
def regressor(request):
    return REGRESSORS[request.param]()


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (NUMBERS[["d", "b c", "a"]], "in another order"),
        (NUMBERS.assign(price=AMOUNT), r"not fitted on: \['price'\]"),
        (NUMBERS[["a", "b c"]], r"lacks columns .*\['d'\]"),
    ],
)
def test_other_columns_than_fitted(regressor, X, message, convert):
    with pytest.raises(ValueError, match=message):
        DiceExplainer(regressor.fit(NUMBERS, AMOUNT), convert(X))


def test_another_number_of_unnamed_columns(regressor):
    regressor.fit(NUMBERS.to_numpy(), AMOUNT)
    with pytest.raises(ValueError, match=r"4 columns, but .* fitted on 3\. .* last is 'price'"):
        DiceExplainer(regressor, NUMBERS.assign(price=AMOUNT))


def test_a_native_booster_would_take_too_few_columns():
    booster = train({"nthread": 1}, DMatrix(NUMBERS.to_numpy(), AMOUNT), 2)
    with pytest.raises(ValueError, match="2 columns, but the model was fitted on 3"):
        DiceExplainer(booster, NUMBERS.to_numpy()[:, :2])


def test_numbered_columns_in_another_order():
    X = pd.DataFrame(NUMBERS.to_numpy())
    with pytest.raises(ValueError, match="in another order"):
        DiceExplainer(REGRESSORS["lightgbm"]().fit(X, AMOUNT), X[[2, 0, 1]])


def test_a_column_transformer_takes_any_order_but_no_target():
    model, X = encoded(Ridge()).fit(MIXED, AMOUNT), MIXED.iloc[:, ::-1]
    assert_matches_loop(DiceExplainer(model, X).effect("a"), model.predict, MIXED, "a")
    with pytest.raises(ValueError, match=r"not fitted on: \['price'\]"):
        DiceExplainer(model, X.assign(price=AMOUNT))


def test_an_array_gets_the_fitted_names_and_no_warning(regressor):
    explainer = DiceExplainer(regressor.fit(NUMBERS, AMOUNT), NUMBERS.to_numpy())
    effect = explainer.effect("d", grid_resolution=3)
    assert_matches_loop(effect, regressor.predict, NUMBERS, "d", tolerance=1e-5)


def test_not_fitted(regressor):
    with pytest.raises(ValueError, match="is not fitted yet"):
        DiceExplainer(regressor, NUMBERS)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (search, "GridSearchCV is not fitted yet"),
        (lambda: encoded(search()), "GridSearchCV is not fitted yet"),
        (lambda: Ridge().predict, "Ridge is not fitted yet"),
        (Threshold, "Threshold is not fitted yet"),
        (Booster, "Booster is not fitted yet"),
        (folds, "a model for each fold"),
        (lambda: Ridge, "the class Ridge"),
        (lambda: search().set_params(refit=False).fit(NUMBERS, FLAG), "refit=True"),
        (lambda: LocalOutlierFactor().fit(NUMBERS), "novelty=True"),
        (lambda: DBSCAN().fit(NUMBERS), "DBSCAN is none of these"),
        (lambda: None, "NoneType is none of these"),
    ],
)
def test_what_cannot_predict(build, message):
    with pytest.raises((TypeError, ValueError), match=message):
        DiceExplainer(build(), NUMBERS)


def test_a_refit_counts_only_after_refresh(regressor):
    regressor.fit(NUMBERS, AMOUNT)
    explainer, grid = DiceExplainer(regressor, NUMBERS), [0.2, 1, 1.8]
    old = loop_ice(regressor.predict, NUMBERS, "a", grid)
    new = loop_ice(regressor.fit(NUMBERS, -AMOUNT).predict, NUMBERS, "a", grid)

    np.testing.assert_allclose(explainer.effect("a", grid=grid).ice, old, rtol=1e-5)
    explainer.refresh()
    np.testing.assert_allclose(explainer.effect("a", grid=grid).ice, new, rtol=1e-5)


@pytest.mark.parametrize("hidden_by", ["function", "lock"])
def test_a_refit_that_no_copy_guards_against_is_an_error(hidden_by):
    ridge = Ridge().fit(NUMBERS, AMOUNT)
    ridge.lock = threading.Lock()
    explainer = DiceExplainer(ridge if hidden_by == "lock" else lambda X: ridge.predict(X), NUMBERS)
    ridge.fit(NUMBERS, -AMOUNT)

    with pytest.raises(ModelError, match=r"has changed .* refresh\(\)"):
        explainer.effect("a")
    explainer.refresh()
    assert_matches_loop(explainer.effect("a"), ridge.predict, NUMBERS, "a")


def test_settings_of_scikit_learn_reach_other_threads():
    by_name = FunctionTransformer(lambda X: X[["a", "d"]])
    with config_context(transform_output="pandas"):
        model = make_pipeline(StandardScaler(), by_name, Ridge()).fit(NUMBERS, AMOUNT)
        explainer = DiceExplainer(model, NUMBERS)
        with ThreadPoolExecutor(1) as pool:
            effect = pool.submit(explainer.effect, "a", grid_resolution=3).result()
        assert_matches_loop(effect, model.predict, NUMBERS, "a")


def test_the_model_is_left_as_it_was():
    model = encoded(LogisticRegression()).fit(MIXED, FLAG)
    before = pickle.dumps(model)
    DiceExplainer(model, MIXED).overview()
    assert pickle.dumps(model) == before


def test_a_model_that_draws_random_numbers_is_not_taken_for_a_changed_one():
    rng = np.random.default_rng(0)
    effect = DiceExplainer(lambda X: X["a"] + rng.normal(0, 0.01, len(X)), NUMBERS).effect("a")
    np.testing.assert_allclose(effect.pdp, effect.grid, atol=0.01)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda X: X["nothing"], "cannot predict X: KeyError"),
        (lambda X: X["a"].mean(), "wrong shape"),
        (lambda X: np.ones((len(X), 2, 2)), "wrong shape"),
        (lambda X: np.where(X["a"] > 1, "yes", "no"), "labels such as .* need numbers"),
        (lambda X: X["a"] - X["a"].mean(), "depends on the other rows"),
    ],
)
def test_a_model_that_is_no_use_from_the_start(model, message):
    with pytest.raises(ModelError, match=message):
        DiceExplainer(model, NUMBERS)


def refuse(values):
    raise RuntimeError("too large")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (refuse, "RuntimeError: too large"),
        (lambda values: values * np.nan, "NaN"),
        (lambda values: values + np.inf, "infinite"),
        (lambda values: values[1:], "wrong shape"),
        (lambda values: np.column_stack([values, values]), "wrong shape"),
    ],
)
def test_a_failure_on_some_values_names_the_feature_and_the_cause(spoil, cause):
    explainer = DiceExplainer(lambda X: spoil(X["d"]) if X["a"].max() > 5 else X["d"], NUMBERS)
    with pytest.raises(ModelError, match=cause) as caught:
        explainer.effect("a", grid=[0, 9])

    assert "'a'" in str(caught.value)
    effect = explainer.effect("d")
    np.testing.assert_allclose(effect.pdp, effect.grid)
