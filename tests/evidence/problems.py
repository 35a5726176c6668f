"""Small noisy problems, and learners that are quick to refit."""

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures


def table(n_rows=300, seed=0):
    """`a` and `b` interact, `c` adds and `d` does nothing."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(-1, 1, (n_rows, 4)), columns=list("abcd"))
    X.index = X.index * 3 + 7
    return X, 3 * X["a"] * X["b"] + 2 * X["c"] + rng.normal(0, 0.5, n_rows)


def forest(**parameters):
    return ExtraTreesRegressor(**{"n_estimators": 5, "min_samples_leaf": 3} | parameters)


def polynomial():
    return make_pipeline(PolynomialFeatures(), LinearRegression())


class Spy(RegressorMixin, BaseEstimator):
    """A linear model that lists the arguments of every `fit`, its clones' included."""

    calls = None

    def fit(self, X, y, sample_weight=None):
        self.calls.append((X, y, sample_weight))
        self.line_ = LinearRegression().fit(X, y, sample_weight)
        return self

    def predict(self, X):
        return self.line_.predict(X)


def spy():
    return type("Spy", (Spy,), {"calls": []})()
