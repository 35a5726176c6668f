"""Which library an estimator is from, and what lies inside its wrappers."""

from __future__ import annotations

from collections.abc import Sequence
from inspect import ismethod
from typing import Any

BOOSTER_LIBRARIES = ("xgboost", "lightgbm", "catboost")
KNOWN_LIBRARIES = ("sklearn", *BOOSTER_LIBRARIES)


def library_of(estimator: Any) -> str:
    """The top-level package of the estimator's class, or of a booster that it extends."""
    packages = [str(base.__module__).partition(".")[0] for base in type(estimator).__mro__]
    return next((package for package in packages if package in BOOSTER_LIBRARIES), packages[0])


def is_known(estimator: Any) -> bool:
    return library_of(estimator) in KNOWN_LIBRARIES


def owner_of(model: Any) -> Any:
    """The estimator behind a bound method, such as `forest.predict_proba`."""
    return model.__self__ if ismethod(model) else model


def booster_of(estimator: Any) -> Any:
    """The native booster of an XGBoost or LightGBM estimator. A native one is its own."""
    if hasattr(estimator, "get_booster"):
        return estimator.get_booster()
    return getattr(estimator, "booster_", estimator)


def _unwrapped(estimator: Any) -> Any:
    """The estimator inside search and frozen wrappers, which only pass calls on."""
    if library_of(estimator) == "sklearn":
        if type(estimator).__name__ == "FrozenEstimator":
            return _unwrapped(estimator.estimator)
        if hasattr(estimator, "best_estimator_"):
            return _unwrapped(estimator.best_estimator_)
    return estimator


def steps_of(estimator: Any) -> list[Any]:
    """The estimators that a table passes through, out of any wrappers and nested pipelines."""
    estimator = _unwrapped(estimator)
    # A subclass may do more than chain its steps.
    if (library_of(estimator), type(estimator).__name__) != ("sklearn", "Pipeline"):
        return [estimator]
    *before, last = (step for _, step in estimator.steps)
    active = [step for step in before if step is not None and not isinstance(step, str)]
    return [inner for step in (*active, last) for inner in steps_of(step)]


def transformed(steps: Sequence[Any], X: Any) -> Any:
    for step in steps:
        X = step.transform(X)
    return X


def first_estimator(model: Any) -> Any:
    return steps_of(owner_of(model))[0]


def last_estimator(model: Any) -> Any:
    return steps_of(owner_of(model))[-1]
