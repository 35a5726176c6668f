"""With `takes_offset`, the raw score plus a row's offset gives the library's own answer."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostRegressor
from lightgbm import LGBMRegressor
from sklearn.linear_model import LogisticRegression
from xgboost import XGBClassifier, XGBRegressor

from dice_widget import DiceExplainer
from dice_widget.data.tables.base import Sweep
from dice_widget.data.tables.convert import copy_table
from dice_widget.kernels.engine import Engine
from dice_widget.models.model import Model
from tests.data.loop import assert_matches_loop
from tests.models.cases import AMOUNT, FLAG, GRADE, NUMBERS, forest

TABLE = copy_table(NUMBERS)
OFFSET = np.linspace(-2, 1, len(NUMBERS))


def with_offset(estimator):
    model = Model(estimator, TABLE, takes_offset=True)
    raw = model.predict(TABLE.native(), "link")[:, -1]
    ice, _ = Engine(model, TABLE, None).ice(
        TABLE, Sweep(TABLE, (0,)), len(model.outputs) - 1, "link"
    )
    np.testing.assert_allclose(ice.diagonal(), raw, atol=1e-5)
    return model.response_of(raw + OFFSET)


@pytest.mark.parametrize("objective", ["count:poisson", "reg:squarederror", "binary:logistic"])
def test_a_base_margin_takes_the_place_of_the_base_score(objective):
    is_binary = objective == "binary:logistic"
    booster = (XGBClassifier if is_binary else XGBRegressor)(n_estimators=4, objective=objective)
    booster.fit(NUMBERS, FLAG if is_binary else AMOUNT, base_margin=OFFSET)
    predict = booster.predict_proba if is_binary else booster.predict
    before = predict(NUMBERS)
    expected = predict(NUMBERS, base_margin=OFFSET).reshape(len(NUMBERS), -1)[:, -1]

    np.testing.assert_allclose(with_offset(booster), expected, rtol=1e-5, atol=1e-6)
    np.testing.assert_array_equal(predict(NUMBERS), before)


def test_an_initial_score_and_a_baseline():
    lightgbm = LGBMRegressor(objective="poisson", n_estimators=3, verbose=-1)
    catboost = CatBoostRegressor(3, loss_function="Poisson", verbose=0, allow_writing_files=False)
    lightgbm.fit(NUMBERS, AMOUNT, init_score=OFFSET)
    catboost.fit(NUMBERS, AMOUNT, baseline=OFFSET)
    for booster in (lightgbm, catboost):
        np.testing.assert_allclose(with_offset(booster), booster.predict(NUMBERS) * np.exp(OFFSET))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: lambda X: X["a"], "that of function is not known"),
        (lambda: forest().fit(NUMBERS, FLAG), "RandomForestClassifier has no such score"),
        (lambda: LogisticRegression().fit(NUMBERS, GRADE), "LogisticRegression has no such score"),
    ],
)
def test_no_place_for_an_offset(build, message):
    with pytest.raises(ValueError, match=message):
        Model(build(), TABLE, takes_offset=True)


def test_the_curves_of_a_rate_model_are_those_of_predict_with_its_margin():
    booster = XGBRegressor(n_estimators=4, objective="count:poisson")
    booster.fit(NUMBERS, AMOUNT, base_margin=OFFSET)
    for given in (OFFSET, 0):
        effect = DiceExplainer(booster, NUMBERS, offset=given).effect("a")
        predict = partial(booster.predict, base_margin=np.broadcast_to(given, len(NUMBERS)) * 1.0)
        assert effect.kernel == "trees"
        assert_matches_loop(effect, predict, NUMBERS, "a", tolerance=1e-5)


@pytest.mark.parametrize(
    ("offset", "message"),
    [
        (OFFSET[1:], "wrong length"),
        (np.append(OFFSET[1:], -np.inf), "infinite"),
        ("exposure", "must be a number"),
        (pd.Series(OFFSET, NUMBERS.index), "another order"),
    ],
)
def test_an_offset_that_does_not_fit_the_rows(offset, message):
    with pytest.raises(ValueError, match=message):
        DiceExplainer(LogisticRegression().fit(NUMBERS, FLAG), NUMBERS[::-1], offset=offset)
