"""The way to fit another model like the user's: a clone of it, or their own function."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy, deepcopy
from inspect import ismethod, signature
from typing import Any

import numpy as np

from dice_widget.data.tables.base import Floats
from dice_widget.models.isolation import hidden_warnings
from dice_widget.models.library import library_of
from dice_widget.models.model import Model, error_text
from dice_widget.models.pipelines import last_estimator, owner_of

_HINT = "Pass fit=, a function from (X, y) to a newly fitted model."


class RefitError(ValueError):
    """The learner could not be fitted again."""


class Learner:
    """Holds no fitted model, so that it is cheap to send to a worker."""

    def __init__(self, model: Model, fit: Callable[..., Any] | None) -> None:
        self._function, self._settings = fit, model.conditions.settings or {}
        source = model.estimator
        if ismethod(fit) and fit.__name__ == "fit" and _holds_estimator(fit.__self__):
            # Calling `fit=estimator.fit` would overwrite that estimator, so it is cloned instead.
            self._function, source = None, fit.__self__
        elif fit is not None:
            return
        if not (_holds_estimator(owner_of(source)) and hasattr(owner_of(source), "fit")):
            raise RefitError(f"The model ({model.name}) is nothing that can be cloned. {_HINT}")
        self._method = source.__name__ if ismethod(source) else None
        self._is_log = model.scoring.inverse_link is np.exp
        self._is_linked = bool(model.scoring.classes or model.scoring.inverse_link)
        final = last_estimator(source)
        library = library_of(final)
        self._offset_keyword = library.offset_keyword
        try:
            self._keywords = library.fit_keywords(final) if library.is_fitted(final) else {}
            self._template = _unfitted(owner_of(source))
        except Exception as error:
            raise RefitError(f"The model cannot be cloned: {error_text(error)} {_HINT}") from error

    def fit(self, X: Any, y: Any, weights: Floats | None, offset: Floats | None, seed: int) -> Any:
        from sklearn import config_context

        fit = self._fit_clone if self._function is None else self._call_function
        try:
            # Whatever the learner has to say, it said when the user fitted it.
            with hidden_warnings(), config_context(**self._settings):
                return fit(X, y, weights, offset, seed)
        except RefitError:
            raise
        except Exception as error:
            advice = f" {_HINT}" if self._function is None else ""
            cause = error_text(error).rstrip(". \n")
            raise RefitError(f"A refit to {len(y):,} rows failed: {cause}.{advice}") from error

    def _call_function(
        self, X: Any, y: Any, weights: Floats | None, offset: Floats | None, seed: int
    ) -> Any:
        assert self._function is not None
        extras = {"sample_weight": weights, "offset": offset}
        taken = {
            name: values
            for name, values in extras.items()
            if values is not None and name in signature(self._function).parameters
        }
        fitted = self._function(X, y, **taken)
        if fitted is None:
            raise RefitError("fit returned None. It must return the model that it has fitted.")
        return fitted

    def _fit_clone(
        self, X: Any, y: Any, weights: Floats | None, offset: Floats | None, seed: int
    ) -> Any:
        keywords = dict(self._keywords)
        if offset is not None and self._offset_keyword:
            keywords[self._offset_keyword] = offset
        elif offset is not None:
            y, weights = self._without_offset(y, weights, offset)
        if weights is not None:
            try:
                return self._fit_with(X, y, seed, {**keywords, "sample_weight": weights})
            except (TypeError, ValueError) as error:
                # A learner that takes no weights had none when the user fitted it either.
                if "sample_weight" not in str(error):
                    raise
        return self._fit_with(X, y, seed, keywords)

    def _fit_with(self, X: Any, y: Any, seed: int, keywords: dict[str, Any]) -> Any:
        from sklearn import config_context

        estimator = _seeded(deepcopy(self._template), seed)
        prefix = _route(estimator)
        with config_context(enable_metadata_routing=False):
            estimator.fit(X, y, **{prefix + name: value for name, value in keywords.items()})
        return getattr(estimator, self._method) if self._method else estimator

    def _without_offset(self, y: Any, weights: Floats | None, offset: Floats) -> tuple[Any, Any]:
        """The same fit for a learner that takes no offset: rates, weighted by exposure."""
        if self._is_log:
            exposure = np.exp(offset)
            return y / exposure, exposure if weights is None else exposure * weights
        if self._is_linked:
            raise RefitError(f"This learner takes no offset when it is fitted. {_HINT}")
        return y - offset, weights


def _unfitted(value: Any) -> Any:
    """A clone in which nothing is frozen or prefitted, and each search is what it chose."""
    if isinstance(value, list | tuple):
        return type(value)(map(_unfitted, value))
    if not _holds_estimator(value):
        return value
    if _is_pipeline(value):  # all that a pipeline learns is in its steps
        pipeline = copy(value)
        pipeline.steps = _unfitted(value.steps)
        return pipeline
    library = library_of(value)
    if inner := library.inner_steps(value):
        return _unfitted(inner[0])
    parameters = value.get_params(deep=False)
    changes = {name: _unfitted(own) for name, own in parameters.items() if _holds_estimator(own)}
    changes |= library.refit_parameters(value)
    clone = library.clone(value)
    return clone.set_params(**changes) if changes else clone


def _holds_estimator(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_holds_estimator, value))
    return hasattr(value, "get_params") and not isinstance(value, type)


def _is_pipeline(estimator: Any) -> bool:
    return _holds_estimator(getattr(estimator, "steps", None))


def _seeded(estimator: Any, seed: int) -> Any:
    """Unseeded, a refit would differ from run to run, and draw on numpy's global generator."""
    unset = [
        name
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return estimator.set_params(**dict.fromkeys(unset, seed)) if unset else estimator


def _route(estimator: Any) -> str:
    """The prefix that takes a keyword of `fit` to the last step of any pipelines."""
    if _is_pipeline(estimator):
        name, last = estimator.steps[-1]
        return f"{name}__{_route(last)}"
    inner = getattr(estimator, "regressor", None)  # TransformedTargetRegressor passes all on
    return "" if inner is None else _route(inner)
