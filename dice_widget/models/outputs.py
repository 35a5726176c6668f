"""The columns that a model predicts: their names, and any output as one matrix."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from dice_widget.data.labels import Lookup, plain_label
from dice_widget.models.scoring import Kind, Method, Scoring


@dataclass(frozen=True)
class Outputs:
    """
    Attributes
    ----------
    labels : tuple
        What `target` calls each column of the predictions.
    names : tuple of str
        The same in words, for an axis. Empty for a model with one nameless output.
    are_classes : bool
        Whether the columns are the classes of one target.
    aliases : tuple
        Other labels that `target` takes, such as 0.1 for the 10% quantile.
    """

    labels: tuple[Any, ...]
    names: tuple[str, ...]
    are_classes: bool = False
    aliases: tuple[Any, ...] = ()

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def are_numbered(self) -> bool:
        """Whether the labels are just 0, 1 and so on."""
        return self.labels == tuple(range(len(self)))

    def named(self, classes: Sequence[Any]) -> Outputs:
        """Numbered classes that also go by these labels."""
        return replace(self, names=tuple(map(_class_name, classes)), aliases=tuple(classes))

    def shared_label(self, index: int) -> Any:
        """The label by which other models of the same target know a column."""
        return (self.aliases or self.labels)[index]

    def index(self, target: Any) -> int:
        """The column for `target`. By default the second of two classes, else the first column."""
        if target is None:
            return int(self.are_classes and len(self) == 2)
        for labels in (self.aliases, self.labels):
            if (index := Lookup(labels).get(target)) is not None:
                return index
        noun = "classes" if self.are_classes else "outputs"
        listed = ", ".join(map(repr, self.aliases or self.labels))
        raise ValueError(f"Unknown target {target!r}. The model's {noun} are {listed}.")


def as_matrix(predicted: Any, n_rows: int) -> np.ndarray:
    """Predictions as (rows, outputs), of the float type that the model gave."""
    if _is_per_target(predicted):
        # Of two classes the second says it all.
        predicted = np.hstack([p[:, 1:] if p.shape[1] == 2 else p for p in predicted])
    matrix = _by_row(predicted, n_rows)
    if matrix.dtype.kind not in "biufO" or isinstance(matrix.flat[0], str):
        raise ValueError(
            f"it returned labels such as {plain_label(matrix.flat[0])!r}, and curves need "
            "numbers, such as probabilities"
        )
    return matrix if matrix.dtype.kind == "f" else matrix.astype(np.float64)


def _by_row(predicted: Any, n_rows: int) -> np.ndarray:
    matrix = np.asarray(predicted.toarray() if hasattr(predicted, "toarray") else predicted)
    if n_rows == 1 and matrix.ndim < 2:  # many models squeeze a single row
        matrix = matrix.reshape(1, -1)
    if matrix.ndim not in (1, 2) or len(matrix) != n_rows or not matrix.size:
        raise ValueError(f"it returned the wrong shape: {matrix.shape} for {n_rows} rows")
    return matrix.reshape(n_rows, -1)


def _is_per_target(predicted: Any) -> bool:
    """A classifier of several targets gives a list with one matrix for each."""
    return isinstance(predicted, list) and bool(predicted) and np.ndim(predicted[0]) == 2


def corrected_scoring(scoring: Scoring, predicted: Any, n_rows: int) -> Scoring:
    """Correct `scoring` where a plain prediction turns out to be labels or probabilities."""
    if scoring.kind is not Kind.AMOUNT or _is_per_target(predicted):
        return scoring
    matrix = _by_row(predicted, n_rows)
    classes = scoring.classes
    if scoring.is_multi_label and len(classes) == 1:
        classes = ((0, 1),) * matrix.shape[1]
    if len(classes) == matrix.shape[1] and all(map(_are_among, matrix.T, classes)):
        response = partial(_indicators, scoring.response, classes)
        return replace(scoring, response=response, kind=Kind.SHARE, classes=classes)
    return replace(scoring, classes=())


def _are_among(labels: np.ndarray, classes: tuple[Any, ...]) -> bool:
    return set(labels.tolist()) <= set(classes)


def _indicators(predict: Method, classes: tuple[tuple[Any, ...], ...], X: Any) -> list[Any]:
    """1 for the predicted class, else 0. Labels have no mean, but these average to shares."""
    labels = _by_row(predict(X), n_rows_of(X))
    per_target: Any = [
        labels[:, [target]] == np.array(own, dtype=object) for target, own in enumerate(classes)
    ]
    if not all(indicators.any(axis=1).all() for indicators in per_target):
        raise ValueError("it returned a label that is none of its classes")
    return per_target if len(per_target) > 1 else per_target[0]


def n_rows_of(X: Any) -> int:
    return len(X) if isinstance(X, list) else int(X.shape[0])


def are_shares(matrix: np.ndarray) -> bool:
    """Whether no value lies beyond 0 and 1, by more than rounding."""
    return not (np.abs(matrix - 0.5) > 0.501).any()


def are_probabilities(matrix: np.ndarray) -> bool:
    """Whether each row shares out 1 among several columns."""
    return matrix.shape[1] > 1 and matrix.min() >= 0 and abs(matrix.sum(axis=1) - 1).max() <= 1e-5


def outputs_of(scoring: Scoring, predicted: Any, width: int) -> Outputs:
    """Name the outputs, given one result of the model and its width as a matrix."""
    if _is_per_target(predicted):
        return _per_target(scoring.classes or [range(p.shape[1]) for p in predicted])
    is_one_target = len(scoring.classes) == 1 and not scoring.is_multi_label
    classes = tuple(map(plain_label, scoring.classes[0])) if is_one_target else ()
    if scoring.is_pairwise:
        pairs = tuple(combinations(classes, 2))
        return Outputs(pairs, tuple(f"{first} against {second}" for first, second in pairs))
    if len(classes) == width or (len(classes), width) == (2, 1):
        return Outputs(classes, tuple(map(_class_name, classes)), are_classes=True)
    if width == 1:
        return Outputs((0,), ("",))
    if len(named := scoring.output_names) == width:
        return Outputs(tuple(range(width)), tuple(named.values()), aliases=tuple(named))
    are_classes = scoring.kind is Kind.PROBABILITY and not scoring.is_multi_label
    if hasattr(predicted, "columns"):
        labels = tuple(getattr(predicted, "column_names", predicted.columns))
        return Outputs(labels, tuple(map(str, labels)), are_classes)
    noun = "class" if are_classes else "output"
    return Outputs(tuple(range(width)), tuple(f"{noun} {k}" for k in range(width)), are_classes)


def _class_name(label: Any) -> str:
    """An axis that read "probability of 1" would seem to give a value."""
    return label if isinstance(label, str) and label else f"class {label}".strip()


def _per_target(classes_of_targets: Any) -> Outputs:
    labels: list[Any] = []
    names = []
    for output, classes in enumerate(classes_of_targets):
        is_binary = len(classes) == 2
        for label in map(plain_label, classes[is_binary:]):
            labels.append(output if is_binary else (output, label))
            names.append(f"output {output} = {label}")
    return Outputs(tuple(labels), tuple(names))
