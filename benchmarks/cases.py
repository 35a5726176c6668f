"""The models, tables and clocks that the benchmarks share."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from sklearn.datasets import make_friedman1
from sklearn.ensemble import (
    HistGradientBoostingRegressor,
    RandomForestClassifier,
)

from dice_widget.datasets import load_reference

Fitted = tuple[Any, Any]  # a model, and the table to explain it on


def friedman(seed: int, n_rows: int = 10_000, n_columns: int = 10) -> tuple[np.ndarray, np.ndarray]:
    return make_friedman1(n_rows, n_columns, noise=1.0, random_state=seed)


def boosted(seed: int) -> HistGradientBoostingRegressor:
    return HistGradientBoostingRegressor(max_iter=200, early_stopping=False, random_state=seed)


def reference_forest(seed: int) -> Fitted:
    X, y = load_reference()
    return RandomForestClassifier(random_state=seed).fit(X, y), X


def histogram_boosting(seed: int) -> Fitted:
    X, y = friedman(seed)
    return boosted(seed).fit(X, y), X


def wide_boosting(seed: int) -> Fitted:
    X, y = friedman(seed, n_columns=80)
    y += X @ np.random.default_rng(seed).normal(size=80)
    return boosted(seed).fit(X, y), X


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seed", type=int, default=0, help="of the data and the models")
    parser.add_argument(
        "--models", type=Path, help="a folder that keeps fitted models between runs"
    )
    return parser


def fitted(fit: Callable[..., Fitted], options: argparse.Namespace, *names: str) -> Fitted:
    return joblib.Memory(options.models, verbose=0).cache(fit)(*names, options.seed)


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
