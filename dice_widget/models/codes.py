"""The columns that a model reads as codes, where a number between two of them means nothing."""

from __future__ import annotations

from typing import Any

from dice_widget.data.tables.base import Table
from dice_widget.models.library import library_of
from dice_widget.models.pipelines import first_estimator, owner_of
from dice_widget.models.schema import input_positions


def coded_columns(model: Any, table: Table) -> set[int]:
    """Positions in X, as far as the model's first steps tell."""
    estimator, columns = owner_of(model), input_positions(first_estimator(model), table)
    return library_of(estimator).coded_columns(estimator, columns) - {-1}
