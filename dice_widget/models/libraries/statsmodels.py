"""The results of statsmodels' regressions, fitted on arrays, on frames or by a formula."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from dice_widget.models.library import Library
from dice_widget.models.scoring import Kind, LeftOut, Scoring, chained, extends

_LINK_NAMES = {"log": "log mean", "logit": "log-odds", "probit": "probit"}


class Statsmodels(Library):
    skips_blank_rows = True

    def scoring(self, estimator: Any) -> Scoring:
        model = estimator.model
        linear = partial(estimator.predict, which="linear")
        if extends(model, "MultinomialModel"):
            raw = chained(linear, _class_scores)
            classes = (_classes(model),)
            return Scoring(estimator.predict, Kind.PROBABILITY, raw, "raw score", classes=classes)
        if extends(model, "OrderedModel"):
            return Scoring(estimator.predict, Kind.PROBABILITY, classes=(tuple(model.labels),))
        family = getattr(model, "family", None)
        is_binary = extends(model, "BinaryModel") or extends(family, "Binomial")
        kind = Kind.PROBABILITY if is_binary else Kind.AMOUNT
        scoring = Scoring(estimator.predict, kind, left_out=_left_out(model))
        if extends(model, "CountModel"):
            return replace(scoring, raw=linear, raw_quantity="log mean", inverse_link=np.exp)
        link = getattr(family, "link", None) or getattr(model, "link", None)
        if link is None:
            return scoring
        name = _LINK_NAMES.get(type(link).__name__.lower(), "linear predictor")
        return replace(scoring, raw=linear, raw_quantity=name, inverse_link=link.inverse)

    def stands_for(self, estimator: Any, method: str) -> bool:
        return method == "predict" and self.is_fitted(estimator)

    def is_fitted(self, estimator: Any) -> bool:
        return hasattr(estimator, "model")  # `fit` returns the results, which hold their model

    def name(self, estimator: Any) -> str:
        return type(estimator.model).__name__

    def wrapper(self, estimator: Any) -> str:
        is_cox = extends(estimator.model, "PHReg")
        return 'lambda X: model.predict(exog=X, pred_type="hr").predicted_values' if is_cox else ""

    def column_names(self, estimator: Any) -> Sequence[Any] | None:
        """A formula picks its columns by name, and takes no notice of others."""
        model = estimator.model
        if hasattr(model, "formula"):
            return None
        if (exog := getattr(model.data, "orig_exog", None)) is not None:
            return getattr(exog, "columns", None)
        # After `remove_data`, only the parameters have names. Those of an array are made up.
        names = model.exog_names or []
        names = names[: len(names) - getattr(model, "k_extra", 0)]
        return None if all(re.fullmatch(r"const|x\d+", str(name)) for name in names) else names

    def n_columns(self, estimator: Any) -> int | None:
        exog = getattr(estimator.model, "exog", None)
        return None if exog is None or hasattr(estimator.model, "formula") else exog.shape[1]


def _left_out(model: Any) -> LeftOut | None:
    """Given new rows, `predict` goes without all that came beside the rows in the fit."""
    if extends(model, "MixedLM") or extends(model, "_BayesMixedGLM"):
        return LeftOut.RANDOM_EFFECTS
    if getattr(model, "exposure", None) is not None:
        return LeftOut.EXPOSURE
    return None if getattr(model, "offset", None) is None else LeftOut.OFFSET


def _classes(model: Any) -> tuple[Any, ...]:
    given = pd.DataFrame(model.data.orig_endog)
    if given.shape[1] == 1:
        labels = pd.Categorical(given.iloc[:, 0]).categories
        if len(labels) == model.J:  # else a class went with the rows that had blanks
            is_whole = labels.dtype.kind == "f" and (labels % 1 == 0).all()
            return tuple(labels.astype(int) if is_whole else labels)
    return tuple(model._ynames_map.values())


def _class_scores(linear: Any) -> np.ndarray:
    """The first class is the baseline, whose score of 0 would look as if nothing moved it."""
    scores = np.asarray(linear)
    return scores[:, 1] if scores.shape[1] == 2 else scores - scores.mean(axis=1, keepdims=True)


LIBRARY = Statsmodels()
