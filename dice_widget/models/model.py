"""Any estimator or function as one prediction function with named outputs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import copy, deepcopy
from dataclasses import replace
from functools import cached_property
from inspect import ismethod
from typing import Any, Literal

import numpy as np

from dice_widget.data.sample import spread_out
from dice_widget.data.tables.base import NO_ROWS, Ints, Table, flags_at
from dice_widget.data.tables.pandas import renumbered
from dice_widget.models.isolation import Conditions, private_copy
from dice_widget.models.library import is_known, library_of
from dice_widget.models.outputs import (
    are_probabilities,
    are_shares,
    as_matrix,
    corrected_scoring,
    n_rows_of,
    outputs_of,
)
from dice_widget.models.pipelines import (
    last_estimator,
    model_name,
    model_scoring,
    unbound,
    wrapper_hint,
)
from dice_widget.models.probe import Probe, unanswered_rows
from dice_widget.models.schema import fitted_names, require_fitted, require_same_columns
from dice_widget.models.scoring import Kind, LeftOut, Method, Scoring

Scale = Literal["response", "link", "log"]

_PROBE_ROWS = 32


class ModelError(ValueError):
    """The model raised, or gave something other than a finite number per row."""


class Model:
    """The model as it stood when this was made. Its `predict` defines the right answer.

    With `takes_offset` it scores as with an offset of 0, and `response_of` finishes the job.
    `is_private` says that the estimator runs only library code, and that no one else holds it.

    Attributes
    ----------
    estimator : object
        A private copy of an estimator from a known library. Anything else is the user's own.
    name : str
        The final estimator's class, or a function's own name.
    conditions : Conditions
        Any call to a part of the estimator should go through these.
    scoring : Scoring
    outputs : Outputs
    sample_predictions : ndarray of shape (rows, outputs)
        The response for a few rows from all over X.
    skipped_rows : ndarray of int
        The rows of X with blanks that a model such as statsmodels' neither fits nor predicts.
    epsilon : float
        The spacing of the floats that the model predicts in.
    needs_whole_table : bool
        Whether the model predicts X but raises on parts of it, so that it can take no batches.
    keeps_labels : bool
        Whether the model is given the index of X, because it reads it.
    is_noisy : bool
        Whether the model draws random numbers.
    """

    def __init__(
        self, estimator: Any, table: Table, *, takes_offset: bool = False, is_private: bool = False
    ) -> None:
        require_fitted(estimator)
        require_same_columns(estimator, table)
        own = unbound(estimator)
        self.estimator, runs_own_code = (own, False) if is_private else private_copy(own)
        self.runs_own_code = runs_own_code
        self.name = model_name(estimator)
        if takes_offset:
            self._zero_offset(estimator)
        self.scoring = model_scoring(self.estimator)
        self._takes_arrays = self.scoring.takes_arrays and fitted_names(own) == [*table.labels]
        shared = (self.estimator, self.scoring.response) if runs_own_code else ()
        self.conditions = Conditions(*shared)
        self.skipped_rows = self._skipped_rows(table)
        trial, predicted = self._first_trial(table, may_need_all=runs_own_code)
        self.scoring, predicted, answer = self._corrected_scoring(trial, predicted)
        self.outputs = outputs_of(self.scoring, predicted, answer.shape[1])
        self.epsilon = float(np.finfo(answer.dtype).eps)
        self.scoring = self._with_checked_link(trial, answer)
        self.sample_predictions = self._by_output(answer, is_raw=False).astype(np.float64)
        if takes_offset:
            self._require_place_for_offset()
            if self.scoring.left_out is not LeftOut.RANDOM_EFFECTS:
                self.scoring = replace(self.scoring, left_out=None)
        self._probe = probe = Probe(self._response, trial, answer) if runs_own_code else None
        failed_on_few = trial.n_rows > _PROBE_ROWS
        self.needs_whole_table = failed_on_few or bool(probe and probe.needs_variety)
        self.is_noisy = bool(probe and probe.is_noisy)
        self.keeps_labels = failed_on_few or bool(probe and probe.needs_labels)
        if probe and probe.needs_other_rows:
            raise ModelError(
                "The model's prediction for a row depends on the other rows that it is given, so "
                "no row has a curve of its own. Fit any scaling, ranking or encoding beforehand."
            )

    def __deepcopy__(self, memo: dict[int, Any]) -> Model:
        """Nothing here changes, and a deep copy of a LightGBM booster loses its best iteration."""
        return self

    @property
    def is_probability(self) -> bool:
        return self.scoring.kind is Kind.PROBABILITY

    @property
    def is_raw_score(self) -> bool:
        """Whether the response itself is a score that no link follows."""
        return self.scoring.kind is Kind.SCORE

    @cached_property
    def has_known_link(self) -> bool:
        """False for functions, unknown classes and committees, which may hide any link."""
        final = last_estimator(self.estimator)
        if not is_known(final) or ismethod(self.estimator):
            return False
        return self.has_raw_score or not library_of(final).hides_link(final)

    @property
    def has_raw_score(self) -> bool:
        return self.scoring.raw is not None

    @property
    def has_link(self) -> bool:
        """Whether the link scale differs from the response scale."""
        return self.has_raw_score or self.is_probability

    def quantity(self, output: int, scale: Scale) -> str:
        """What an axis shows, such as "log-odds of benign"."""
        linked = scale == "link" and self.has_link
        quantity = self.scoring.raw_quantity if linked else self.scoring.quantity
        name = self.outputs.names[output]
        if name:
            is_statistic = bool(self.scoring.output_names)
            quantity = f"predicted {name}" if is_statistic else f"{quantity} of {name}"
        left_out = self.scoring.left_out
        return f"{quantity} {left_out.value}" if left_out else quantity

    def predict(self, X: Any, scale: Scale) -> np.ndarray:
        """(rows, outputs) for a table from `Table.build`, which the model may overwrite.

        "link" is the model's own raw score, for a model that has one.
        """
        raw = self.scoring.raw if scale == "link" else None
        if not self.keeps_labels:
            X = renumbered(X)
        return self._by_output(self._matrix(raw or self.scoring.response, X), is_raw=bool(raw))

    def input_from(self, table: Table) -> Table:
        """The table to build this model's input from. On few rows, frames cost more than trees."""
        return table.without_labels() if self._takes_arrays else table

    def response_of(self, raw: np.ndarray) -> np.ndarray:
        """The response for raw scores in an array of any shape, given `takes_offset`."""
        inverse_link = self.scoring.inverse_link
        with np.errstate(over="ignore"):
            return raw if inverse_link is None else inverse_link(raw)

    def concurrent(self) -> Model:
        """The same model for parallel workers, whose calls do not wait for each other."""
        model = copy(self)
        model.conditions = copy(self.conditions)
        model.conditions.takes_turns = False
        return model

    def with_stand_ins(self, stand_ins: Mapping[int, Any]) -> Model:
        """A copy in which parts of the estimator, given by their `id`, are other objects."""
        model = copy(self)
        model.estimator = deepcopy(self.estimator, dict(stand_ins))
        own = model_scoring(model.estimator)
        model.scoring = replace(
            self.scoring, response=own.response, raw=self.scoring.raw and own.raw
        )
        return model

    def _by_output(self, matrix: np.ndarray, *, is_raw: bool) -> np.ndarray:
        if matrix.shape[1] == 1 and self.outputs.are_classes and len(self.outputs) == 2:
            is_probability = self.is_probability and not is_raw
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

    def _skipped_rows(self, table: Table) -> Ints:
        if not library_of(self.estimator).skips_blank_rows:
            return NO_ROWS
        with self._as_model_error():
            return unanswered_rows(self._response, table)

    def _first_trial(self, table: Table, *, may_need_all: bool) -> tuple[Table, Any]:
        """Some rows and the model's result for them: all rows, if it raises on a few."""
        rows = (~flags_at(self.skipped_rows, table.n_rows)).nonzero()[0]
        if not len(rows):
            raise ModelError("The model takes no row with a blank, and every row of X has one.")
        few = table.take(rows[spread_out(len(rows), _PROBE_ROWS)])
        with self._as_model_error():
            try:
                X = self.input_from(few).native()
                return few, self.conditions.call(self.scoring.response, X)
            except Exception:
                if not may_need_all or few.n_rows == table.n_rows:
                    raise
            return table, self.conditions.call(self.scoring.response, table.native())

    def _corrected_scoring(self, trial: Table, predicted: Any) -> tuple[Scoring, Any, np.ndarray]:
        """How to score the estimator after all, and its answer: as given, and as a matrix."""
        with self._as_model_error():
            scoring = corrected_scoring(self.scoring, predicted, trial.n_rows)
            if scoring.response is not self.scoring.response:
                predicted = self.conditions.call(scoring.response, trial.native())
            answer = as_matrix(predicted, trial.n_rows)
        final = last_estimator(self.estimator)
        if scoring.kind is Kind.PROBABILITY and not are_shares(answer):
            scoring = scoring.as_no_probability()
        if are_probabilities(answer):
            if scoring.kind is Kind.AMOUNT and not (
                is_known(final) and library_of(final).is_trusted
            ):
                scoring = replace(scoring, kind=Kind.PROBABILITY)
        elif is_known(final) and len(scoring.classes) == 1 and answer.shape[1] > 1:
            is_multi_label = scoring.is_multi_label or self._predicts_several_labels(trial)
            scoring = replace(scoring, is_multi_label=is_multi_label)
        return scoring, predicted, answer

    def _predicts_several_labels(self, trial: Table) -> bool:
        """Behind a wrapper such as RFE, the `classes_` of two labels look like two classes."""
        try:
            labels = self._matrix(self.estimator.predict, trial.native())
        except Exception:  # class names, for one, make no matrix
            return False
        return labels.shape[1] > 1 and bool(np.isin(labels, (0, 1)).all())

    @contextmanager
    def _as_model_error(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            require_fitted(self.estimator, has_failed=True)
            cause = error_text(error)
            if hint := wrapper_hint(self.estimator):
                cause = f"{cause.rstrip('.')}.{hint}"
            raise ModelError(f"The model cannot predict X: {cause}") from error

    def _with_checked_link(self, trial: Table, answer: np.ndarray) -> Scoring:
        if self.scoring.raw is None:
            return self.scoring
        try:
            raw = self._matrix(self.scoring.raw, trial.native())
        except Exception:  # a subclass broke it
            raw = np.empty((0, 0))
        return self.scoring.checked(raw, answer)

    def _zero_offset(self, given: Any) -> None:
        final = last_estimator(self.estimator)
        library = library_of(final)
        if library.is_trusted and is_known(final) and final is last_estimator(given):
            raise ValueError(f"offset needs a copy of the {self.name}, which cannot be pickled.")
        library.zero_offset(final)

    def _require_place_for_offset(self) -> None:
        if not self.has_known_link:
            raise ValueError(
                f"offset is added before the model's link, and that of {self.name} is not known. "
                "Pass the estimator itself, or make the offset a column that a function reads."
            )
        is_linked = self.has_link or self.scoring.kind is Kind.SHARE
        has_many_classes = self.outputs.are_classes and len(self.outputs) > 2
        if has_many_classes or (is_linked and self.scoring.inverse_link is None):
            raise ValueError(
                f"offset is added to one raw score per row, and this {self.name} has no such score."
            )


def error_text(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"
