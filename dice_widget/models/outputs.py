"""The columns that a model predicts: their names, and any output as one matrix."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from dice_widget.models.scoring import final_step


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
    """

    labels: tuple[Any, ...]
    names: tuple[str, ...]
    are_classes: bool = False

    def __len__(self) -> int:
        return len(self.labels)

    def index(self, target: Any) -> int:
        """The column for `target`. By default the second of two classes, else the first column."""
        if target is None:
            return int(self.are_classes and len(self) == 2)
        if np.ndim(target) == 0 or isinstance(target, tuple):
            for index, label in enumerate(self.labels):
                if label == target:
                    return index
        noun = "classes" if self.are_classes else "outputs"
        listed = ", ".join(map(repr, self.labels))
        raise ValueError(f"Unknown target {target!r}. The model's {noun} are {listed}.")


def as_matrix(predicted: Any, n_rows: int, estimator: Any) -> np.ndarray:
    """Predictions as (rows, outputs), of the float type that the model gave."""
    if isinstance(predicted, list) and _label_sets(estimator):
        # One matrix of probabilities per label. Of two classes the second says it all.
        predicted = np.hstack([p[:, 1:] if p.shape[1] == 2 else p for p in predicted])
    matrix = np.asarray(predicted.toarray() if hasattr(predicted, "toarray") else predicted)
    if matrix.ndim not in (1, 2) or len(matrix) != n_rows or not matrix.size:
        raise ValueError(f"it returned the wrong shape: {matrix.shape} for {n_rows} rows")
    if matrix.dtype.kind in "US" or isinstance(matrix.flat[0], str):
        raise ValueError("it returned text labels, and curves need numbers, such as probabilities")
    if matrix.dtype.kind != "f":
        matrix = matrix.astype(np.float64)
    return matrix.reshape(n_rows, -1)


def outputs_of(estimator: Any, predicted: Any, width: int, quantity: str) -> Outputs:
    """Name the outputs, given one result of the model and its width as a matrix."""
    if label_sets := isinstance(predicted, list) and _label_sets(estimator):
        return _multi_label(label_sets)
    classes = _classes(estimator) if quantity != "prediction" else []
    is_pairwise = getattr(final_step(estimator), "decision_function_shape", "") == "ovo"
    if is_pairwise and quantity != "probability" and len(classes) > 2:
        pairs = tuple(combinations(classes, 2))
        return Outputs(pairs, tuple(f"{first} against {second}" for first, second in pairs))
    if not _is_multi_label(estimator) and (len(classes) == width or len(classes) == 2 == width + 1):
        return Outputs(tuple(classes), tuple(map(str, classes)), are_classes=True)
    if width == 1:
        return Outputs((0,), ("",))
    if hasattr(predicted, "columns"):
        return Outputs(tuple(predicted.columns), tuple(map(str, predicted.columns)))
    are_classes = quantity == "probability" and not _is_multi_label(estimator)
    noun = "class" if are_classes else "output"
    return Outputs(tuple(range(width)), tuple(f"{noun} {k}" for k in range(width)), are_classes)


def _classes(estimator: Any) -> list[Any]:
    owner = getattr(estimator, "__self__", estimator)  # a bound predict_proba knows its classes
    classes = getattr(owner, "classes_", None)
    if classes is None or _label_sets(owner):
        return []
    return np.asarray(classes).tolist()


def _label_sets(estimator: Any) -> list[Any]:
    classes = getattr(getattr(estimator, "__self__", estimator), "classes_", None)
    return classes if isinstance(classes, list) and classes and np.ndim(classes[0]) else []


def _is_multi_label(estimator: Any) -> bool:
    final = final_step(estimator)
    binarizer = getattr(final, "label_binarizer_", None) or getattr(final, "_label_binarizer", None)
    return bool(_label_sets(final)) or getattr(binarizer, "y_type_", "").startswith("multilabel")


def _multi_label(label_sets: list[Any]) -> Outputs:
    labels: list[Any] = []
    names = []
    for output, classes in enumerate(label_sets):
        for label in classes.tolist()[len(classes) == 2 :]:
            labels.append(output if len(classes) == 2 else (output, label))
            names.append(f"output {output} = {label}")
    return Outputs(tuple(labels), tuple(names))
