"""Any estimator or function as one prediction function with named outputs."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Literal

import numpy as np
from scipy.special import expit

from dice_widget.data.pandas_frames import renumbered
from dice_widget.data.table import Table
from dice_widget.models.conditions import Conditions
from dice_widget.models.outputs import (
    are_probabilities,
    as_matrix,
    in_light_of,
    n_rows_of,
    outputs_of,
)
from dice_widget.models.probe import Probe
from dice_widget.models.schema import require_fitted, require_same_columns
from dice_widget.models.scoring import Method, Scoring, scoring_of
from dice_widget.models.snapshot import private_copy
from dice_widget.models.wrappers import is_known, last_estimator

Scale = Literal["response", "link"]

_PROBE_ROWS = 32


class ModelError(ValueError):
    """The model raised, or gave something other than a finite number per row."""


class Model:
    """The model as it stood when this was made. Its `predict` defines the right answer.

    Attributes
    ----------
    estimator : object
        A private copy of an estimator from a known library. Anything else is the user's own.
    conditions : Conditions
        Any call to a part of the estimator should go through these.
    scoring : Scoring
    outputs : Outputs
    epsilon : float
        The spacing of the floats that the model predicts in.
    """

    def __init__(self, estimator: Any, table: Table) -> None:
        require_fitted(estimator)
        require_same_columns(estimator, table)
        self.estimator, runs_own_code = private_copy(estimator)
        self.conditions = Conditions()
        head = table.take(np.arange(min(table.n_rows, _PROBE_ROWS)))
        self.scoring, predicted, answer = self._tried(head)
        self.outputs = outputs_of(self.scoring, predicted, answer.shape[1])
        self.epsilon = float(np.finfo(answer.dtype).eps)
        self.scoring = self._with_checked_link(head, answer)
        self._probe = Probe(self._response, head, answer) if runs_own_code else None
        if self._probe and self._probe.needs_other_rows:
            raise ModelError(
                "The model's prediction for a row depends on the other rows that it is given, so "
                "no row has a curve of its own. Fit any scaling, ranking or encoding beforehand."
            )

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
        """(rows, outputs) for a table from `Table.build`, which the model may overwrite.

        "link" is the model's own raw score, for a model that has one.
        """
        raw = self.scoring.raw if scale == "link" else None
        if not (self._probe and self._probe.needs_labels):
            X = renumbered(X)
        matrix = self._matrix(raw or self.scoring.response, X)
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
        """Refuse to go on if the model, or code that its copy shares, now answers otherwise."""
        if self._probe and self._probe.has_changed():
            raise ModelError("The model has changed since it was given. Call refresh() to use it.")

    def _response(self, X: Any) -> np.ndarray:
        return self._matrix(self.scoring.response, X)

    def _matrix(self, method: Method, X: Any) -> np.ndarray:
        n_rows = n_rows_of(X)  # first, as the model may drop rows in place
        return as_matrix(self.conditions.call(method, X), n_rows)

    def _tried(self, head: Table) -> tuple[Scoring, Any, np.ndarray]:
        """How to score the estimator, and its answer for some rows: as given, and as a matrix."""
        first_guess = scoring_of(self.estimator)
        try:
            predicted = self.conditions.call(first_guess.response, head.native())
            scoring = in_light_of(first_guess, predicted, head.n_rows)
            if scoring.response is not first_guess.response:
                predicted = self.conditions.call(scoring.response, head.native())
            answer = as_matrix(predicted, head.n_rows)
        except Exception as error:
            require_fitted(self.estimator, has_failed=True)
            cause = f"{explained(error)} (given rows 0 to {head.n_rows - 1})"
            raise ModelError(f"The model cannot predict X: {cause}") from error
        is_opaque = scoring.quantity == "prediction" and not is_known(
            last_estimator(self.estimator)
        )
        if is_opaque and are_probabilities(answer):
            scoring = replace(scoring, quantity="probability")
        return scoring, predicted, answer

    def _with_checked_link(self, head: Table, answer: np.ndarray) -> Scoring:
        """Name raw scores after a link only if it holds, and drop any that a subclass broke."""
        scoring = self.scoring
        if scoring.raw is None:
            return scoring
        try:
            raw = self._matrix(scoring.raw, head.native())
        except Exception:
            raw = np.empty((0, 0))
        response = answer[:, 1:] if (answer.shape[1], raw.shape[1]) == (2, 1) else answer
        if raw.shape != response.shape:
            return replace(scoring, raw=None, raw_quantity="log-odds")
        if scoring.quantity == "probability":
            is_log_odds = np.allclose(expit(raw), response, atol=1e-6)
            return replace(scoring, raw_quantity="log-odds") if is_log_odds else scoring
        with np.errstate(over="ignore"):
            is_log = np.allclose(np.exp(raw), response, rtol=1e-4, atol=0)
        return scoring if is_log else replace(scoring, raw_quantity="raw score")


def explained(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"
