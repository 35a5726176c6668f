"""Functions whose answers are known, as they are and as models fitted to them."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import (
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import LogisticRegression

from dice_widget import DiceExplainer
from dice_widget.datasets import load_reference

SEEDS = (0, 1, 2)
REFERENCE = {"grid_resolution": 200, "percentiles": (0, 1), "target": "benign"}

each_seed = pytest.mark.parametrize("seed", SEEDS)
each_form = pytest.mark.parametrize("form", ["function", "forest", "booster"])


def additive(X):
    return X.x1**2 + X.x2


def criss_cross(X):
    return 0.2 * X.x1 - 5 * X.x2 + 10 * X.x2 * (X.x3 >= 0)


def scaled(X):
    return X.x1 * (1 + X.x2)


def empty_corner(X):
    return 10 * X.x1**2 + (X.x2 > 0)


def hinge(X):
    return X.x1 + 4 * np.maximum(X.x1 - 0.3, 0) * X.x2


def two_steps(X):
    return X.x1 + X.x2 * (1.0 * (X.x1 > -0.5) + (X.x1 > 0.5))


def uniform(n_rows=1000, n_columns=3, seed=0):
    cells = np.random.default_rng(seed).uniform(-1, 1, (n_rows, n_columns))
    return pd.DataFrame(cells, columns=[f"x{at + 1}" for at in range(n_columns)])


def without_corner(n_rows=1333, seed=0):
    X = uniform(n_rows, seed=seed)
    return X[(X.x1 <= 0) | (X.x2 <= 0)]


def fitted(truth, X, form, seed):
    if form == "function":
        return truth
    y = truth(X) + np.random.default_rng([seed, 1]).normal(0, 0.1, len(X))
    if form == "forest":
        return RandomForestRegressor(40, random_state=seed).fit(X, y)
    return HistGradientBoostingRegressor(max_iter=60, random_state=seed).fit(X, y)


@cache
def explained(truth, form="function", seed=0):
    X = without_corner(seed=seed) if truth is empty_corner else uniform(seed=seed)
    return DiceExplainer(fitted(truth, X, form, seed), X, random_state=seed)


@cache
def reference_model(form="forest", seed=0):
    model = RandomForestClassifier(random_state=seed) if form == "forest" else LogisticRegression()
    return model.fit(*load_reference())


@cache
def reference(form="forest", seed=0):
    return DiceExplainer(reference_model(form, seed), load_reference()[0], random_state=seed)


def looped(predict, X, feature, grid):
    """ICE by its definition."""
    return np.column_stack([predict(X.assign(**{feature: value})) for value in grid])


class Counting:
    """A model that counts its calls and the rows in them."""

    def __init__(self, function):
        self.function, self.calls, self.rows = function, 0, 0

    def predict(self, X):
        self.calls += 1
        self.rows += X.shape[0]
        return self.function(X)
