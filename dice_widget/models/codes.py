"""The columns that a model reads as codes, where a number between two of them means nothing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from dice_widget.data.tables.base import Table
from dice_widget.models.pipelines import (
    booster_of,
    first_estimator,
    is_known,
    library_of,
    owner_of,
    steps_of,
)
from dice_widget.models.schema import input_positions
from dice_widget.models.scoring import lightgbm_header

_ENCODERS = ("OneHotEncoder", "OrdinalEncoder", "TargetEncoder", "CategoricalNB")


def coded_columns(model: Any, table: Table) -> set[int]:
    """Positions in X, as far as the model's first steps tell."""
    columns = input_positions(first_estimator(model), table)
    return _coded(owner_of(model), columns) - {-1}


def _coded(estimator: Any, columns: Sequence[int]) -> set[int]:
    """Which of the estimator's input `columns` it reads as codes."""
    # An imputer leaves codes as they are.
    steps = (step for step in steps_of(estimator) if type(step).__name__ != "SimpleImputer")
    step = next(steps, None)
    if step is None or not is_known(step):
        return set()
    if inputs := getattr(step, "_transformer_to_input_indices", None):
        return {
            column
            for name, branch, _ in step.transformers_
            for column in _coded(branch, [columns[at] for at in inputs.get(name, ())])
        }
    if type(step).__name__ in _ENCODERS:
        return set(columns)
    return {columns[at] for at in _native_categories(step) if at < len(columns)}


def _native_categories(estimator: Any) -> Any:
    library = library_of(estimator)
    if library == "catboost":
        return estimator.get_cat_feature_indices()
    if library == "xgboost":
        kinds = booster_of(estimator).feature_types or ()
        return [at for at, kind in enumerate(kinds) if kind == "c"]
    if library == "lightgbm":
        # A number is listed as [min:max], and a category as its codes.
        kinds = lightgbm_header(estimator)["feature_infos"].split()
        return [at for at, kind in enumerate(kinds) if kind != "none" and kind[0] != "["]
    mask = getattr(estimator, "is_categorical_", None)
    return () if mask is None else np.flatnonzero(mask)
