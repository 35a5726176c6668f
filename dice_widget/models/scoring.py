"""Which of an estimator's methods gives its predictions, and which its raw scores."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

Method = Callable[[Any], Any]

_LOG_OBJECTIVES = ("poisson", "gamma", "tweedie", "survival:")
_PROBABILITY_OBJECTIVES = (
    "logistic", "softprob", "softmax", "binary", "multiclass", "cross_entropy", "logloss",
    "crossentropy",
)  # fmt: skip


@dataclass(frozen=True)
class Scoring:
    """
    Attributes
    ----------
    response : callable
        Gives what is explained by default, which `quantity` names.
    raw : callable or None
        Gives the model's own score before its link, which `raw_quantity` names.
    """

    response: Method
    quantity: str
    raw: Method | None = None
    raw_quantity: str = "log-odds"


def library_of(estimator: Any) -> str:
    """The top-level package of the estimator's class, or of a booster that it extends."""
    packages = [base.__module__.partition(".")[0] for base in type(estimator).__mro__]
    return next((p for p in packages if p in ("xgboost", "lightgbm", "catboost")), packages[0])


def unwrapped(estimator: Any) -> Any:
    """The estimator inside search and frozen wrappers, which only pass calls on."""
    if library_of(estimator) == "sklearn":
        if hasattr(estimator, "best_estimator_"):
            return unwrapped(estimator.best_estimator_)
        if type(estimator).__name__ == "FrozenEstimator":
            return unwrapped(estimator.estimator)
    return estimator


def final_step(estimator: Any) -> Any:
    estimator = unwrapped(estimator)
    return final_step(estimator.steps[-1][1]) if _is_pipeline(estimator) else estimator


def scoring_of(estimator: Any) -> Scoring:
    library = library_of(estimator)
    if library in ("xgboost", "lightgbm", "catboost"):
        return {"xgboost": _xgboost, "lightgbm": _lightgbm, "catboost": _catboost}[library](
            estimator
        )
    inner = unwrapped(estimator)
    if inner is not estimator:
        return scoring_of(inner)
    if _is_pipeline(estimator):
        return _pipeline(estimator)
    return _generic(estimator)


def _is_pipeline(estimator: Any) -> bool:
    from sklearn.pipeline import Pipeline

    return type(estimator) is Pipeline


def _pipeline(pipeline: Any) -> Scoring:
    last = scoring_of(pipeline.steps[-1][1])
    steps = [step for _, step in pipeline.steps[:-1] if step not in (None, "passthrough")]
    raw = last.raw and partial(_after, steps, last.raw)
    return Scoring(partial(_after, steps, last.response), last.quantity, raw, last.raw_quantity)


def _after(steps: list[Any], method: Method, X: Any) -> Any:
    for step in steps:
        X = step.transform(X)
    return method(X)


def _generic(estimator: Any) -> Scoring:
    decision = getattr(estimator, "decision_function", None)
    if hasattr(estimator, "predict_proba"):
        name = type(estimator).__name__
        if getattr(estimator, "decision_function_shape", "") == "ovo":
            decision = None  # one score for each pair of classes says nothing of one class
        is_odds = "LogisticRegression" in name or "GradientBoosting" in name
        is_binary = len(getattr(estimator, "classes_", ())) == 2
        raw_quantity = "log-odds" if is_odds and is_binary else "decision score"
        return Scoring(
            estimator.predict_proba,
            "probability",
            decision,
            raw_quantity if decision else "log-odds",
        )
    if decision is not None:
        return Scoring(decision, "decision score")
    if hasattr(estimator, "score_samples") and not hasattr(estimator, "predict"):
        return Scoring(estimator.score_samples, "score")
    if hasattr(estimator, "predict"):
        return _regressor(estimator)
    if callable(estimator):
        is_probability = getattr(estimator, "__name__", "") == "predict_proba"
        return Scoring(estimator, "probability" if is_probability else "prediction")
    hint = " Fit it with novelty=True." if type(estimator).__name__ == "LocalOutlierFactor" else ""
    raise TypeError(
        "model must be a fitted estimator, an object with a predict method or a function, "
        f"and {type(estimator).__name__} is none of these.{hint}"
    )


def _regressor(estimator: Any) -> Scoring:
    """scikit-learn's Poisson, gamma and Tweedie models predict the exponential of a score."""
    loss = getattr(estimator, "_base_loss", None) or getattr(estimator, "_loss", None)
    if type(getattr(loss, "link", None)).__name__ == "LogLink":
        return Scoring(
            estimator.predict, "prediction", partial(_log, estimator.predict), "log mean"
        )
    return Scoring(estimator.predict, "prediction")


def _log(predict: Method, X: Any) -> Any:
    return np.log(predict(X))


def _boosted(response: Method, raw: Method, objective: str, classifies: bool) -> Scoring:
    objective = objective.lower()
    if any(name in objective for name in ("hinge", "logitraw")):
        return Scoring(raw, "decision score")
    if classifies or any(name in objective for name in _PROBABILITY_OBJECTIVES):
        return Scoring(
            response, "probability", raw, "raw score" if "multi" in objective else "log-odds"
        )
    if any(name in objective for name in _LOG_OBJECTIVES):
        return Scoring(response, "prediction", raw, "log mean")
    return Scoring(response, "prediction")


def _xgboost(estimator: Any) -> Scoring:
    is_native = not hasattr(estimator, "get_booster")
    booster = estimator if is_native else estimator.get_booster()
    objective = json.loads(booster.save_config())["learner"]["objective"]["name"]
    predict = partial(_xgboost_native, booster) if is_native else estimator.predict
    raw = partial(predict, output_margin=True)
    response = getattr(estimator, "predict_proba", predict)
    if is_native and objective == "multi:softmax":  # its predict gives class numbers
        return Scoring(raw, "decision score")
    return _boosted(response, raw, objective, hasattr(estimator, "predict_proba"))


def _xgboost_native(booster: Any, X: Any, output_margin: bool = False) -> Any:
    from xgboost import DMatrix

    matrix = DMatrix(X, enable_categorical=True)
    # An array has no names to check against the booster's.
    checked = matrix.feature_names is not None
    return booster.predict(matrix, output_margin=output_margin, validate_features=checked)


def _lightgbm(estimator: Any) -> Scoring:
    booster = getattr(estimator, "booster_", estimator)
    objective = str(booster.params.get("objective", ""))
    raw = partial(estimator.predict, raw_score=True)
    if objective in ("custom", "none"):
        return Scoring(raw, "raw score")
    response = getattr(estimator, "predict_proba", estimator.predict)
    return _boosted(response, raw, objective, hasattr(estimator, "predict_proba"))


def _catboost(estimator: Any) -> Scoring:
    objective = str(estimator.get_all_params().get("loss_function", ""))
    raw = partial(estimator.predict, prediction_type="RawFormulaVal")
    if len(estimator.classes_):
        probability = partial(estimator.predict, prediction_type="Probability")
        return _boosted(probability, raw, objective, classifies=True)
    if type(estimator).__name__ == "CatBoost" or objective.startswith("Multi"):
        return Scoring(estimator.predict, "prediction")
    return _boosted(estimator.predict, raw, objective, classifies=False)
