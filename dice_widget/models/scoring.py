"""Which of an estimator's methods gives its predictions, and which its raw scores."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit

Method = Callable[[Any], Any]
Classes = tuple[tuple[Any, ...], ...]


class NoPredictions(TypeError):
    """The object has none of the methods that predict."""


class Kind(Enum):
    """What sort of number a model gives. The values are the usual words for it."""

    AMOUNT = "prediction"
    PROBABILITY = "probability"
    #: 1 for the predicted class and 0 for the others.
    SHARE = "predicted share"
    #: A raw score that no link follows.
    SCORE = "decision score"


class LeftOut(Enum):
    """What a model's predictions go without. The values end an axis title."""

    EXPOSURE = "per unit of exposure"
    OFFSET = "without the offset"
    RANDOM_EFFECTS = "without random effects"


@dataclass(frozen=True)
class Scoring:
    """How to get numbers from one model, and what they are.

    Attributes
    ----------
    response : callable
        Gives what is explained by default.
    kind : Kind
    raw : callable or None
        Gives the model's own score before its link, which `raw_quantity` names.
    inverse_link : callable or None
        From raw scores to the response, element by element.
    has_log_members : bool
        Whether it combines models with a log link, and so has that link but no raw score.
    label : str
        Words for the response, where those of its kind would not be true.
    left_out : LeftOut or None
        What the model was fitted with, and now goes without.
    output_names : dict
        Words for each column that is no class, by a label that `target` takes for it.
    classes : tuple of tuples
        The class labels of each target. Empty for a regressor, or where they are not known.
    is_multi_label : bool
        Whether each column answers a question of its own, rather than standing for a class.
    is_pairwise : bool
        Whether each column sets one class against another.
    takes_arrays : bool
        Whether an array does as well as a frame of floats with the fitted names.
    """

    response: Method
    kind: Kind = Kind.AMOUNT
    raw: Method | None = None
    raw_quantity: str = "log-odds"
    inverse_link: Method | None = None
    has_log_members: bool = False
    label: str = ""
    left_out: LeftOut | None = None
    output_names: Mapping[Any, str] = field(default_factory=dict)
    classes: Classes = ()
    is_multi_label: bool = False
    is_pairwise: bool = False
    takes_arrays: bool = False

    @property
    def quantity(self) -> str:
        """Words for the response. They are for display only: decide by `kind`."""
        return self.label or self.kind.value

    def as_no_probability(self) -> Scoring:
        """For a `predict_proba` that turns out to give a network's bare output."""
        kind, label = (Kind.SCORE, "raw score") if self.classes else (Kind.AMOUNT, "")
        return replace(self, kind=kind, label=label, raw=None, inverse_link=None)

    def checked(self, raw: np.ndarray, response: np.ndarray) -> Scoring:
        """Given both for some rows: keep a link only if it holds, and raw scores if they fit."""
        if (response.shape[1], raw.shape[1]) == (2, 1):
            response = response[:, 1:]
        if raw.shape != response.shape or np.array_equal(raw, response):
            return replace(self, raw=None, raw_quantity="log-odds", inverse_link=None)
        # Probabilities of exactly 0 and 1 fit any link that levels off.
        is_telling = self.kind is Kind.PROBABILITY and ((response > 0) & (response < 1)).any()
        if is_telling and np.allclose(expit(raw), response, atol=1e-6):
            return replace(self, raw_quantity="log-odds", inverse_link=expit)
        if self.inverse_link is None:
            return self
        with np.errstate(over="ignore"):
            holds = np.allclose(self.inverse_link(raw), response, rtol=1e-4, atol=0, equal_nan=True)
        return self if holds else replace(self, raw_quantity="raw score", inverse_link=None)


def method_scoring(model: Any) -> Scoring:
    """The most telling of the usual methods that `model` has, or else `model` as a function."""
    decision = getattr(model, "decision_function", None)
    if hasattr(model, "predict_proba") and not _is_regressor(model):
        if decision is None:
            return Scoring(model.predict_proba, Kind.PROBABILITY)
        return Scoring(model.predict_proba, Kind.PROBABILITY, decision, "decision score")
    if decision is not None:
        return Scoring(decision, Kind.SCORE)
    if hasattr(model, "predict"):
        return Scoring(model.predict)
    if hasattr(model, "score_samples"):
        return Scoring(model.score_samples, label="score")
    if callable(model):
        kinds = {"predict_proba": Kind.PROBABILITY, "decision_function": Kind.SCORE}
        return Scoring(model, kinds.get(getattr(model, "__name__", ""), Kind.AMOUNT))
    needs = {"novelty": True, "refit": True}.items()
    hints = [f" Fit it with {name}=True." for name, on in needs if not getattr(model, name, on)]
    raise NoPredictions(
        "model must be a fitted estimator, an object with a predict method or a function, "
        f"and {type(model).__name__} is none of these.{''.join(hints)}"
    )


def _is_regressor(model: Any) -> bool:
    """Some regressors, such as skorch's, have a `predict_proba` that gives no probabilities."""
    return extends(model, "RegressorMixin")


def classes_by_target(classes: Any) -> Classes:
    """A `classes_` attribute, which holds the labels of one target or a list for each."""
    if classes is None or not len(classes):
        return ()
    return tuple(map(tuple, classes if np.ndim(next(iter(classes))) else [classes]))


def level_names(levels: Any, noun: str = "quantile") -> dict[Any, str]:
    """`output_names` for a model that predicts several quantiles."""
    return {float(level): f"{100 * float(level):g}% {noun}" for level in levels}


def chained(first: Method, second: Method) -> Method:
    """`second` of the result of `first`. Unlike a lambda, it pickles."""
    return partial(_call_in_turn, first, second)


def _call_in_turn(first: Method, second: Method, X: Any) -> Any:
    return second(first(X))


def extends(value: Any, name: str) -> bool:
    """`isinstance` by the name of a class, whose library need not be imported."""
    return any(base.__name__ == name for base in type(value).__mro__)
