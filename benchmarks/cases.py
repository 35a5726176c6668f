"""The models and tables that the benchmarks time."""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_friedman1
from sklearn.ensemble import (
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVR

from dice_widget.datasets import load_reference

Fitted = tuple[Any, Any]  # a model, and the table to explain it on


@dataclass(frozen=True)
class Case:
    title: str
    fit: Callable[[int], Fitted]
    target: float  # the least speed-up over one stacked predict
    n_points: int = 100
    # Positions of the two columns that are timed. The models lean on them, so they are slowest.
    feature: int = 0
    first_feature: int = 1


def friedman(seed: int, n_rows: int = 10_000, n_columns: int = 10) -> tuple[np.ndarray, np.ndarray]:
    return make_friedman1(n_rows, n_columns, noise=1.0, random_state=seed)


def boosted(seed: int) -> HistGradientBoostingRegressor:
    return HistGradientBoostingRegressor(max_iter=200, early_stopping=False, random_state=seed)


def _on_friedman(model: Any, seed: int) -> Fitted:
    X, y = friedman(seed)
    return model.fit(X, y), X


def reference_forest(seed: int) -> Fitted:
    X, y = load_reference()
    return RandomForestClassifier(random_state=seed).fit(X, y), X


def histogram_boosting(seed: int) -> Fitted:
    return _on_friedman(boosted(seed), seed)


def wide_boosting(seed: int) -> Fitted:
    X, y = friedman(seed, n_columns=80)
    y += X @ np.random.default_rng(seed).normal(size=80)
    return boosted(seed).fit(X, y), X


def pipeline(seed: int) -> Fitted:
    numbers, y = friedman(seed)
    X = pd.DataFrame(numbers).add_prefix("x")
    scaled, levels = list(X.columns[:8]), np.array(list("abcde"))
    codes = (5 * numbers[:, 8:]).astype(int)
    X["x8"], X["x9"] = levels[codes].T
    encode = make_column_transformer(
        (StandardScaler(), scaled), (OneHotEncoder(sparse_output=False), ["x8", "x9"])
    )
    return make_pipeline(encode, boosted(seed)).fit(X, y + codes[:, 0] * numbers[:, 0]), X


def lightgbm(seed: int) -> Fitted:
    from lightgbm import LGBMRegressor

    return _on_friedman(LGBMRegressor(n_estimators=200, random_state=seed, verbose=-1), seed)


def xgboost(seed: int) -> Fitted:
    from xgboost import XGBRegressor

    return _on_friedman(XGBRegressor(n_estimators=200, max_depth=6, random_state=seed), seed)


def catboost(seed: int) -> Fitted:
    from catboost import CatBoostRegressor

    model = CatBoostRegressor(500, random_seed=seed, verbose=0, allow_writing_files=False)
    return _on_friedman(model, seed)


def grown_forest(seed: int) -> Fitted:
    model, X = _on_friedman(RandomForestRegressor(50, random_state=seed), seed)
    return model, X[:2_000]


def logistic(seed: int) -> Fitted:
    X, y = friedman(seed)
    return LogisticRegression().fit(X, y > np.median(y)), X


def perceptron(seed: int) -> Fitted:
    return _on_friedman(
        MLPRegressor(hidden_layer_sizes=(64, 64), tol=0.05, random_state=seed), seed
    )


def support_vectors(seed: int) -> Fitted:
    X, y = friedman(seed)
    return SVR().fit(X[:50], y[:50]), X


CASES = {
    "reference": Case("Reference forest", reference_forest, 10, 200, feature=1, first_feature=4),
    "hist": Case("HistGradientBoosting, 200 trees", histogram_boosting, 20),
    "pipeline": Case("The same behind one-hot and scaling", pipeline, 15),
    "lightgbm": Case("LightGBM, 200 trees", lightgbm, 15),
    "xgboost": Case("XGBoost, 200 trees of depth 6", xgboost, 6),
    "catboost": Case("CatBoost, 500 trees", catboost, 1),
    "grown": Case("Fully grown forest, 50 trees", grown_forest, 3),
    "logistic": Case("Logistic regression", logistic, 2),
    "mlp": Case("MLP, 64 × 64", perceptron, 0.9),
    "svm": Case("SVM, 50 support vectors", support_vectors, 0.9),
}


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seed", type=int, default=0, help="of the data and the models")
    parser.add_argument(
        "--models", type=Path, help="a folder that keeps fitted models between runs"
    )
    return parser


def fitted(fit: Callable[[int], Fitted], options: argparse.Namespace) -> Fitted:
    return joblib.Memory(options.models, verbose=0).cache(fit)(options.seed)


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    """Seconds, and the result."""
    started = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - started, result


def read_effect(explainer: Any, column: int, n_points: int) -> Any:
    """A feature's effect, with the statistics that the widget draws."""
    effect = explainer.effect(explainer.features[column], grid_resolution=n_points)
    _ = effect.pdp, effect.dice_std, effect.lower
    return effect
