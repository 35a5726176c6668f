"""Which of an estimator's methods gives its predictions, and which its raw scores."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import softmax

from dice_widget.models.pipelines import (
    booster_of,
    last_estimator,
    library_of,
    steps_of,
    transformed,
)

Method = Callable[[Any], Any]

_LOG_OBJECTIVES = ("poisson", "gamma", "tweedie", "survival:")
_PROBABILITY_OBJECTIVES = ("logistic", "multi:", "binary", "multiclass", "cross_entropy")
_QUANTITY_OF_METHOD = {"predict_proba": "probability", "decision_function": "decision score"}


@dataclass(frozen=True)
class Scoring:
    """
    Attributes
    ----------
    response : callable
        Gives what is explained by default, which `quantity` names.
    raw : callable or None
        Gives the model's own score before its link, which `raw_quantity` names.
    classes : tuple of tuples
        The class labels of each target. Empty for a regressor, or where they are not known.
    is_multi_label : bool
        Whether each column answers a question of its own, rather than standing for a class.
    is_pairwise : bool
        Whether each column sets one class against another.
    """

    response: Method
    quantity: str
    raw: Method | None = None
    raw_quantity: str = "log-odds"
    classes: tuple[tuple[Any, ...], ...] = ()
    is_multi_label: bool = False
    is_pairwise: bool = False


def scoring_of(model: Any) -> Scoring:
    *steps, final = steps_of(model)
    readers = {"xgboost": _xgboost, "lightgbm": _lightgbm, "catboost": _catboost}
    scoring = readers.get(library_of(final), _generic)(final)
    if not steps:
        return scoring
    # Pipeline's own methods do the same, but cannot reach a booster's raw scores.
    transform = partial(transformed, steps)
    raw = scoring.raw and partial(_then, transform, scoring.raw)
    return replace(scoring, response=partial(_then, transform, scoring.response), raw=raw)


def _classes_of(estimator: Any) -> tuple[tuple[Any, ...], ...]:
    """A clusterer's numbers count as classes: they are no amounts either."""
    classes = getattr(estimator, "classes_", None)
    if classes is None and hasattr(estimator, "cluster_centers_"):
        classes = range(len(estimator.cluster_centers_))
    elif classes is None and hasattr(estimator, "subcluster_labels_"):
        classes = np.unique(estimator.subcluster_labels_)
    if classes is None or not len(classes):
        return ()
    return tuple(map(tuple, classes if np.ndim(next(iter(classes))) else [classes]))


def _generic(model: Any) -> Scoring:
    owner = last_estimator(model)
    binarizer = getattr(owner, "label_binarizer_", getattr(owner, "_label_binarizer", None))
    classes = _classes_of(owner)
    is_multi_label = len(classes) > 1 or "multilabel" in getattr(binarizer, "y_type_", "")
    is_multi_class = any(len(labels) > 2 for labels in classes)
    is_pairwise = is_multi_class and getattr(owner, "decision_function_shape", "") == "ovo"
    scoring = _methods_of(model)
    if is_pairwise and scoring.raw:  # a score for each pair of classes says nothing of one class
        scoring = Scoring(scoring.response, scoring.quantity)
    return replace(
        scoring,
        classes=classes,
        is_multi_label=is_multi_label,
        is_pairwise=is_pairwise and scoring.quantity == "decision score",
    )


def _methods_of(model: Any) -> Scoring:
    decision = getattr(model, "decision_function", None)
    if hasattr(model, "predict_proba"):
        if decision is None:
            return Scoring(model.predict_proba, "probability")
        return Scoring(model.predict_proba, "probability", decision, "decision score")
    if decision is not None:
        return Scoring(decision, "decision score")
    if hasattr(model, "predict"):
        return _regressor(model)
    if hasattr(model, "score_samples"):
        return Scoring(model.score_samples, "score")
    if callable(model):
        return Scoring(model, _QUANTITY_OF_METHOD.get(getattr(model, "__name__", ""), "prediction"))
    needs = {"novelty": True, "refit": True}.items()
    hints = [f" Fit it with {name}=True." for name, on in needs if not getattr(model, name, on)]
    raise TypeError(
        "model must be a fitted estimator, an object with a predict method or a function, "
        f"and {type(model).__name__} is none of these.{''.join(hints)}"
    )


def _regressor(estimator: Any) -> Scoring:
    """scikit-learn's Poisson, gamma and Tweedie models predict the exponential of a score."""
    loss = getattr(estimator, "_base_loss", None) or getattr(estimator, "_loss", None)
    if type(getattr(loss, "link", None)).__name__ == "LogLink":
        log_mean = partial(_then, estimator.predict, np.log)
        return Scoring(estimator.predict, "prediction", log_mean, "log mean")
    return Scoring(estimator.predict, "prediction")


def _then(first: Method, second: Method, X: Any) -> Any:
    return second(first(X))


def _boosted(estimator: Any, response: Method, raw: Method, objective: str) -> Scoring:
    classes = _classes_of(estimator) if hasattr(estimator, "fit") else ()
    if not classes and objective.startswith("binary"):
        classes = ((0, 1),)
    if any(name in objective for name in ("hinge", "logitraw")):
        return Scoring(raw, "decision score", classes=classes)
    if classes or any(name in objective for name in _PROBABILITY_OBJECTIVES):
        return Scoring(response, "probability", raw, "raw score", classes)
    if any(name in objective for name in _LOG_OBJECTIVES):
        link = "log prediction" if "survival" in objective else "log mean"
        return Scoring(response, "prediction", raw, link)
    return Scoring(response, "prediction")


def _xgboost(estimator: Any) -> Scoring:
    booster = booster_of(estimator)
    is_native = booster is estimator
    learner = json.loads(booster.save_config())["learner"]
    objective = learner["objective"]["name"]
    predict = partial(_xgboost_native, booster) if is_native else estimator.predict
    raw = partial(predict, output_margin=True)
    response = getattr(estimator, "predict_proba", predict)
    if is_native and objective == "multi:softmax":  # its predict gives class numbers
        response = partial(_then, raw, partial(softmax, axis=1))
    n_targets = int(learner["learner_model_param"].get("num_target", 1))
    return replace(_boosted(estimator, response, raw, objective), is_multi_label=n_targets > 1)


def _xgboost_native(booster: Any, X: Any, output_margin: bool = False) -> Any:
    from xgboost import DMatrix

    matrix = DMatrix(np.array(X) if isinstance(X, list) else X, enable_categorical=True)
    # An array has no names to check against the booster's.
    checked = matrix.feature_names is not None
    return booster.predict(matrix, output_margin=output_margin, validate_features=checked)


def lightgbm_header(estimator: Any) -> dict[str, str]:
    """The parameters may spell a setting in many ways, but the saved model has only one."""
    text = booster_of(estimator).model_to_string(num_iteration=1)
    return dict(line.partition("=")[::2] for line in text.partition("\n\n")[0].split("\n"))


def _lightgbm(estimator: Any) -> Scoring:
    objective = lightgbm_header(estimator).get("objective", "")
    raw = partial(estimator.predict, raw_score=True)
    if objective in ("", "custom") and hasattr(estimator, "predict_proba"):
        return Scoring(raw, "raw score", classes=_classes_of(estimator))
    if objective == "cross_entropy_lambda":  # it predicts an intensity, which may exceed 1
        objective = ""
    response = getattr(estimator, "predict_proba", estimator.predict)
    return _boosted(estimator, response, raw, objective)


def _catboost(estimator: Any) -> Scoring:
    # A sum of models has no parameters.
    params = estimator.get_all_params() if "params" in estimator.get_metadata() else {}
    objective = str(params.get("loss_function", "")).lower()
    raw = partial(estimator.predict, prediction_type="RawFormulaVal")
    if objective.endswith(("logloss", "crossentropy")) or _classes_of(estimator):
        probability = partial(estimator.predict, prediction_type="Probability")
        response = getattr(estimator, "predict_proba", probability)
        return replace(
            _boosted(estimator, response, raw, "binary"),
            is_multi_label=objective in ("multilogloss", "multicrossentropy"),
        )
    scoring = _boosted(estimator, estimator.predict, raw, objective)
    # Only CatBoostRegressor's predict undoes a log link.
    is_raw = scoring.raw is not None and type(estimator).__name__ == "CatBoost"
    return Scoring(estimator.predict, scoring.raw_quantity) if is_raw else scoring
