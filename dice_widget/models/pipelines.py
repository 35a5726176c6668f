"""What lies inside a model's pipelines and wrappers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from inspect import ismethod
from typing import Any

from dice_widget.models.library import is_known, library_of
from dice_widget.models.scoring import NoPredictions, Scoring, chained, method_scoring


def owner_of(model: Any) -> Any:
    """The estimator behind a bound method, such as `forest.predict_proba`."""
    return model.__self__ if ismethod(model) else model


def pipeline_steps(estimator: Any) -> list[Any]:
    """The estimators that a table passes through, out of any wrappers and nested pipelines."""
    inner = library_of(estimator).inner_steps(estimator)
    return [step for each in inner for step in pipeline_steps(each)] or [estimator]


def transformed(steps: Sequence[Any], X: Any) -> Any:
    for step in steps:
        X = step.transform(X)
    return X


def first_estimator(model: Any) -> Any:
    return pipeline_steps(owner_of(model))[0]


def last_estimator(model: Any) -> Any:
    return pipeline_steps(owner_of(model))[-1]


def unbound(model: Any) -> Any:
    """The estimator in place of its bound method, if that is the one that we would call."""
    final = last_estimator(model)
    is_known_method = ismethod(model) and is_known(model.__self__) and is_known(final)
    if is_known_method and library_of(final).stands_for(final, model.__name__):
        return model.__self__
    return model


def model_scoring(model: Any) -> Scoring:
    if ismethod(model):
        final = last_estimator(model)
        return library_of(final).with_classes(final, method_scoring(model))
    *steps, final = pipeline_steps(model)
    try:
        scoring = library_of(final).scoring(final)
    except NoPredictions as error:
        raise TypeError(f"{error}{wrapper_hint(final)}") from None
    scoring = library_of(final).quickened(final, scoring)
    if not steps:
        return scoring
    # Pipeline's own methods do the same, but cannot reach a booster's raw scores.
    transform = partial(transformed, steps)
    raw = scoring.raw and chained(transform, scoring.raw)
    response = chained(transform, scoring.response)
    return replace(scoring, response=response, raw=raw, takes_arrays=False)


def model_name(model: Any) -> str:
    """The final estimator's class, or a function's own name."""
    final = last_estimator(model)
    return model_name(final.func) if isinstance(final, partial) else library_of(final).name(final)


def wrapper_hint(model: Any) -> str:
    """A sentence to end an error with, if there is a known way to get numbers from the model."""
    line = library_of(model).wrapper(model)
    return f" Pass this instead: {line}" if line else ""
