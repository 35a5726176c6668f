"""The link of a regressor that leaves its predictions to other estimators."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from dice_widget.models.pipelines import model_scoring
from dice_widget.models.scoring import Method, Scoring

_TARGET_NAMES = (
    (np.log, "log prediction"),
    (np.log10, "log10 prediction"),
    (np.log1p, "log(1 + prediction)"),
    (np.sqrt, "square root of the prediction"),
)
_LOG_NAMES = ("log mean", "log prediction")
#: The attribute that holds the estimators which have the last word.
_HOLDERS = {
    "AdaBoostRegressor": "estimators_",
    "BaggingRegressor": "estimators_",
    "MultiOutputRegressor": "estimators_",
    "RANSACRegressor": "estimator_",
    "RFE": "estimator_",
    "RFECV": "estimator_",
    "RegressorChain": "estimators_",
    "StackingRegressor": "final_estimator_",
    "VotingRegressor": "estimators_",
}


def with_inner_link(regressor: Any, scoring: Scoring) -> Scoring:
    if hasattr(regressor, "regressor_"):
        return _with_target_transform(regressor, scoring)
    name = type(regressor).__name__
    held = getattr(regressor, _HOLDERS.get(name, ""), [])
    members = held if isinstance(held, list) else [held]
    if members and all(map(_has_log_link, map(model_scoring, members))):
        return replace(scoring, has_log_members=True)
    return _with_link_by_output(members, scoring) if name == "MultiOutputRegressor" else scoring


def _has_log_link(scoring: Scoring) -> bool:
    return scoring.has_log_members or scoring.raw_quantity in _LOG_NAMES


def _with_link_by_output(members: Sequence[Any], scoring: Scoring) -> Scoring:
    """The members are clones of one estimator."""
    scorings = list(map(model_scoring, members))
    if not (methods := [each.raw for each in scorings if each.raw]):
        return scoring
    raw = partial(_side_by_side, methods)
    return replace(scoring, raw=raw, raw_quantity=scorings[0].raw_quantity)


def _side_by_side(methods: Sequence[Method], X: Any) -> np.ndarray:
    return np.column_stack([method(X) for method in methods])


def _with_target_transform(regressor: Any, scoring: Scoring) -> Scoring:
    """A TransformedTargetRegressor's link is its transformer."""
    transformer = regressor.transformer_
    function = getattr(transformer, "func", None)
    name = next((words for known, words in _TARGET_NAMES if function is known), "raw score")
    is_single = getattr(transformer, "n_features_in_", None) == 1
    inverse = partial(_inverse_target, transformer) if is_single else None
    raw = regressor.regressor_.predict
    return replace(scoring, raw=raw, raw_quantity=name, inverse_link=inverse)


def _inverse_target(transformer: Any, raw: np.ndarray) -> np.ndarray:
    return np.asarray(transformer.inverse_transform(raw.reshape(-1, 1))).reshape(raw.shape)
