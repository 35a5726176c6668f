"""Numbers that a model reads as codes get no made-up values, even undeclared."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostRegressor
from lightgbm import LGBMRegressor
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from xgboost import XGBRegressor

from dice_widget import DiceExplainer

X = pd.DataFrame({"size": np.arange(120) ** 2, "shop": np.arange(120) % 20 * 7})
y = X["shop"] % 3 + X["size"] / 1000


def one_hot():
    encode = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder())
    columns = make_column_transformer((encode, ["shop"]), remainder="passthrough")
    return make_pipeline(columns, Ridge()).fit(X, y)


MODELS = {
    "one-hot": one_hot,
    "scikit-learn": lambda: HistGradientBoostingRegressor(
        max_iter=2, categorical_features=["shop"]
    ).fit(X, y),
    "xgboost": lambda: XGBRegressor(
        n_estimators=2, feature_types=["q", "c"], enable_categorical=True
    ).fit(X, y),
    "lightgbm": lambda: LGBMRegressor(n_estimators=2, min_child_samples=2, verbose=-1).fit(
        X, y, categorical_feature=["shop"]
    ),
    "catboost": lambda: CatBoostRegressor(
        iterations=2, cat_features=["shop"], verbose=False, allow_writing_files=False
    ).fit(X, y),
}


def assert_only_shops_are_codes(explainer):
    shops, sizes = (explainer.effect(name, grid_resolution=9).grid for name in ("shop", "size"))
    assert len(shops) == 9
    assert set(shops) <= set(X["shop"])
    assert not set(sizes) <= set(X["size"])


@pytest.mark.parametrize("name", MODELS)
def test_only_codes_that_occur(name):
    assert_only_shops_are_codes(DiceExplainer(MODELS[name](), X))


def test_codes_are_found_by_name_in_reordered_columns():
    assert_only_shops_are_codes(DiceExplainer(one_hot(), X[["shop", "size"]]))
