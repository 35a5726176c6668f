"""A few weighted rows that stand for all the explained ones."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from dice_widget.analysis.core.curves import normalised
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.whole_model.leading import leading_features
from dice_widget.data.memory import remembered
from dice_widget.data.tables.base import Floats, Ints, Table
from dice_widget.models.model import ModelError, Scale

_CALIBRATED_FEATURES = 16
_ROWS_PER_COVARIATE = 8
_RIDGE = 0.02


@dataclass(frozen=True, eq=False)
class CalibratedSample:
    """
    Attributes
    ----------
    rows : ndarray of shape (n,)
        The positions in X of the rows of `table`.
    weights : ndarray of shape (n,)
        Summing to 1.
    predictions : ndarray of shape (n,)
        For the rows as they are.
    """

    table: Table
    rows: Ints
    weights: Floats
    predictions: Floats

    def variance(self, values: Floats) -> float:
        return float(self.weights @ np.square(values - self.weights @ values))


def sample_of(
    subject: Subject, output: int, scale: Scale, size: int, stream: int = 0
) -> CalibratedSample:
    """All the explained rows, or at most `size` of them. Each `stream` draws its own.

    The draw is spread evenly over the predictions, and leans to the unusual ones, so that a few
    rows with much of the variance are not missed. The weights undo that lean, and give the
    leading features the means that they have in the table.
    """
    dataset, predictions = subject.dataset, subject.own_predictions(output, scale)
    if not np.isfinite(predictions).all():
        row = dataset.rows[np.isfinite(predictions).argmin()]
        raise ModelError(f"The model returned no finite number for row {row} of X.")
    if len(dataset.rows) <= size:
        return CalibratedSample(dataset.table, dataset.rows, dataset.weights, predictions)

    squares = np.square(predictions - dataset.weights @ predictions)
    lean = 1 + squares / (dataset.weights @ squares or 1)
    rng = np.random.default_rng([dataset.seed, stream])
    order = np.lexsort([rng.random(len(predictions)), predictions])
    reached = np.cumsum((dataset.weights * lean)[order])
    marks = (np.arange(size) + rng.random(size)) / size * reached[-1]
    members, counts = np.unique(order[np.searchsorted(reached, marks)], return_counts=True)
    weights = normalised(counts / lean[members])
    weights = _calibrated(weights, members, _covariates(subject, output))
    return CalibratedSample(
        dataset.table.take(members), dataset.rows[members], weights, predictions[members]
    )


@remembered
def _covariates(subject: Subject, output: int) -> Floats:
    """(features, rows) The leading features, with mean 0 and variance 1. Blanks are 0."""
    dataset = subject.dataset
    covariates = []
    for name in leading_features(subject, output)[:_CALIBRATED_FEATURES]:
        values = dataset.feature(name).at(dataset.rows)
        weights = normalised(dataset.weights * np.isfinite(values))
        values = np.where(weights > 0, values, 0)
        deviations = np.where(weights > 0, values - weights @ values, 0)
        covariates.append(deviations / (np.sqrt(dataset.weights @ deviations**2) or 1))
    return np.reshape(covariates, (-1, len(dataset.rows)))


def _calibrated(weights: Floats, members: Ints, covariates: Floats) -> Floats:
    """The nearest weights under which as many covariates as the sample can bear have mean 0."""
    drawn = covariates[: len(members) // _ROWS_PER_COVARIATE, members]
    tilt = np.linalg.solve(
        (drawn * weights) @ drawn.T + _RIDGE * np.eye(len(drawn)), drawn @ weights
    )
    return normalised(weights * np.clip(1 - tilt @ drawn, 0.2, 5))
