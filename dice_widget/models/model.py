"""Any estimator or function as one prediction function with named outputs."""

from __future__ import annotations

import pickle
from typing import Any, Literal

import numpy as np

from dice_widget.data.table import Table
from dice_widget.models.outputs import as_matrix, outputs_of
from dice_widget.models.schema import require_fitted, require_same_columns
from dice_widget.models.scoring import library_of, scoring_of

Scale = Literal["response", "link"]

_PROBE_ROWS = 4


class ModelError(ValueError):
    """The model raised, or gave something other than a finite number per row."""


class Model:
    """The model as it stood when this was made. Its `predict` defines the right answer.

    Attributes
    ----------
    estimator : object
        A private copy of an estimator from a known library. Anything else is the user's own.
    scoring : Scoring
    outputs : Outputs
    epsilon : float
        The spacing of the floats that the model predicts in.
    """

    def __init__(self, estimator: Any, table: Table) -> None:
        require_fitted(estimator)
        require_same_columns(estimator, table)
        self.estimator = _private_copy(estimator)
        self.scoring = scoring_of(self.estimator)
        self._probe = table.take(np.arange(min(table.n_rows, _PROBE_ROWS)))
        try:
            predicted = self.scoring.response(self._probe.native())
            matrix = as_matrix(predicted, self._probe.n_rows, self.estimator)
        except Exception as error:
            raise ModelError(f"The model cannot predict X: {explained(error)}") from error
        self.outputs = outputs_of(self.estimator, predicted, matrix.shape[1], self.scoring.quantity)
        self.epsilon = float(np.finfo(matrix.dtype).eps)
        self._first_answer = matrix.copy() if self.estimator is estimator else None
        if self._first_answer is not None and not self._answers_as_before():
            self._first_answer = None  # a model that draws random numbers cannot be watched

    @property
    def has_raw_score(self) -> bool:
        return self.scoring.raw is not None

    @property
    def has_link(self) -> bool:
        """Whether the link scale differs from the response scale."""
        return self.has_raw_score or self.scoring.quantity == "probability"

    def quantity(self, output: int, scale: Scale) -> str:
        """What an axis shows, such as "log-odds of benign"."""
        linked = scale == "link" and self.has_link
        quantity = self.scoring.raw_quantity if linked else self.scoring.quantity
        name = self.outputs.names[output]
        return f"{quantity} of {name}" if name else quantity

    def predict(self, X: Any, scale: Scale) -> np.ndarray:
        """(rows, outputs) for a table in the user's container, which the model may overwrite.

        "link" is the model's own raw score, for a model that has one.
        """
        raw = self.scoring.raw if scale == "link" else None
        n_rows = len(X) if isinstance(X, list) else X.shape[0]
        matrix = as_matrix((raw or self.scoring.response)(X), n_rows, self.estimator)
        if matrix.shape[1] == 1 and self.outputs.are_classes and len(self.outputs) == 2:
            is_probability = raw is None and self.scoring.quantity == "probability"
            return np.hstack([1 - matrix if is_probability else -matrix, matrix])
        if matrix.shape[1] != len(self.outputs):
            raise ValueError(
                f"it returned the wrong shape: {matrix.shape[1]} columns for "
                f"{len(self.outputs)} outputs"
            )
        return matrix

    def require_unchanged(self) -> None:
        """Refuse to go on with a model that was refitted and could not be copied beforehand."""
        if self._first_answer is not None and not self._answers_as_before():
            raise ModelError("The model has changed since it was given. Call refresh() to use it.")

    def _answers_as_before(self) -> bool:
        assert self._first_answer is not None
        predicted = self.scoring.response(self._probe.native())
        now = as_matrix(predicted, self._probe.n_rows, self.estimator)
        return now.shape == self._first_answer.shape and np.allclose(
            now, self._first_answer, rtol=1e3 * self.epsilon, atol=0, equal_nan=True
        )


def explained(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def _private_copy(estimator: Any) -> Any:
    """Copy what `fit` could change under us. Other objects may be huge, or hold live state."""
    if library_of(estimator) not in ("sklearn", "xgboost", "lightgbm", "catboost"):
        return estimator
    try:
        # Unlike deepcopy, pickling keeps a LightGBM booster's best iteration.
        return pickle.loads(pickle.dumps(estimator, pickle.HIGHEST_PROTOCOL))
    except (pickle.PicklingError, AttributeError, TypeError):  # a step holds a lambda, say
        return estimator
