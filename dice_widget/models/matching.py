"""Which named class each of a model's numbered ones is, as told by its predictions."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from dice_widget.data.labels import plain_label
from dice_widget.data.sample import spread_out
from dice_widget.data.tables.base import Ints, Table
from dice_widget.models.library import library_of
from dice_widget.models.model import Model
from dice_widget.models.pipelines import last_estimator

_ROWS_COMPARED = 2_000
#: A correlation counts from this many standard errors on, or from `_PLAIN` in a short table.
_ERRORS, _PLAIN = 3.0, 0.5


def share_class_names(models: Mapping[Hashable, Model], table: Table) -> None:
    """Let the models that number their classes take the names of the first that has some."""
    classifiers = {key: model for key, model in models.items() if model.outputs.are_classes}
    named = next((m for m in classifiers.values() if not m.outputs.are_numbered), None)
    if named is None:
        return
    labels = named.outputs.labels
    for key, model in classifiers.items():
        if not model.outputs.are_numbered or len(model.outputs) != len(labels):
            continue
        if model.outputs.aliases and set(model.outputs.aliases) == set(labels):
            continue
        if not name_classes(model, table, labels, lambda rows: _predicted(named, table, rows)):
            raise ValueError(
                f"The model {key!r} numbers its classes, and its predictions do not show which "
                f"is which of {', '.join(map(repr, labels))}. Fit all models on the same labels."
            )


def name_classes(
    model: Model, table: Table, labels: Sequence[Any], scores_of: Callable[[Ints], np.ndarray]
) -> bool:
    """Name each class after the label whose scores its own follow. False if that is unclear.

    Sorted order would be only a guess: `pd.factorize`, for one, numbers labels as they appear.
    """
    rows = spread_out(table.n_rows, _ROWS_COMPARED)
    own, theirs = _predicted(model, table, rows), scores_of(rows)
    is_complete = np.isfinite(own + theirs).all(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        both = np.corrcoef(own[is_complete], theirs[is_complete], rowvar=False)
    agreement = np.nan_to_num(both[: len(labels), len(labels) :])
    numbers, order = linear_sum_assignment(agreement, maximize=True)
    if agreement[numbers, order].min() < min(_PLAIN, _ERRORS / np.sqrt(is_complete.sum())):
        return False
    model.outputs = model.outputs.named([labels[at] for at in order])
    return True


def _predicted(model: Model, table: Table, rows: Ints) -> np.ndarray:
    if model.needs_whole_table:
        return model.predict(table.native(), "response")[rows]
    return model.predict(table.build(rows), "response")


def numbered_outcomes(y: pd.Series, model: Model, table: Table) -> pd.Series:
    """Named outcomes as the numbers of a model that could not be fitted on their names.

    Its classes take those names. Any other y, or one that cannot be matched, comes back as it is.
    """
    outputs = model.outputs
    if not (
        outputs.are_classes and library_of(last_estimator(model.estimator)).numbers_its_classes
    ):
        return y
    codes, found = pd.factorize(y)
    labels = [plain_label(label) for label in found]
    if len(labels) != len(outputs) or set(labels) & set(outputs.labels):
        return y
    indicators = np.vstack([np.eye(len(labels)), np.full(len(labels), np.nan)])  # -1 is a blank
    if not name_classes(model, table, labels, lambda rows: indicators[codes[rows]]):
        return y
    numbers = np.array([*map(model.outputs.index, labels), np.nan])
    return pd.Series(numbers[codes], y.index, name=y.name)
