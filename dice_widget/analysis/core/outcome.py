"""The user's y, checked against X and the model, and lined up with the model's outputs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dice_widget.data.dataset import Dataset
from dice_widget.data.labels import Lookup, plain_label
from dice_widget.data.tables.base import Floats, Ints
from dice_widget.data.tables.convert import require_same_index
from dice_widget.data.tables.pandas import PandasTable
from dice_widget.models.matching import numbered_outcomes
from dice_widget.models.model import Model

_LABELS_NAMED = 8


@dataclass(frozen=True, eq=False)
class Target:
    """One column of y: numbers, or positions in `classes`. NaN is a blank."""

    name: Any
    values: Floats
    classes: tuple[Any, ...] = ()

    def labelled(self, values: Floats) -> np.ndarray:
        """Values without blanks, as a learner takes them."""
        return (
            pd.Series(self.classes).to_numpy()[values.astype(np.intp)] if self.classes else values
        )


class Outcome:
    """A private copy of y, with one `Target` for each of its columns.

    Attributes
    ----------
    targets : list of Target
    rows : ndarray
        The positions in X of the rows that have an outcome and any weight.
    """

    def __init__(self, y: Any, dataset: Dataset, model: Model) -> None:
        frame = _as_frame(y, dataset)
        if frame.shape[1] == 1:
            frame = numbered_outcomes(frame.iloc[:, 0], model, dataset.full).to_frame()
        self._index = dataset.full.index if isinstance(dataset.full, PandasTable) else None
        classes = _classes_by_column(frame, model)
        self.targets = [
            _read_target(column, own)
            for (_, column), own in zip(frame.items(), classes, strict=True)
        ]
        self._sources = _sources(self.targets, model)
        counts = ~np.isnan([target.values for target in self.targets]).any(axis=0)
        if dataset.full_weights is not None:
            counts &= dataset.full_weights > 0
        self.rows: Ints = np.flatnonzero(counts)
        if not len(self.rows):
            raise ValueError("y is blank in every row that counts.")

    def target(self, output: int) -> Target:
        """The column of y that one of the model's outputs predicts."""
        return self.targets[self._sources[output][0]]

    def values(self, output: int) -> Floats:
        """(n_rows,) What an output predicts: the number, or 1 for its class and else 0."""
        column, code = self._sources[output]
        values = self.targets[column].values
        return values if code is None else np.where(np.isnan(values), np.nan, values == code)

    def native(self, values: list[Floats], rows: Ints) -> Any:
        """A y to fit to, from the `values` of each target: in pandas if X is, with its index."""
        columns = [t.labelled(own) for t, own in zip(self.targets, values, strict=True)]
        if self._index is None:
            return columns[0].copy() if len(columns) == 1 else np.column_stack(columns)
        series = [
            pd.Series(column, self._index[rows], name=target.name, copy=True)
            for target, column in zip(self.targets, columns, strict=True)
        ]
        return series[0] if len(series) == 1 else pd.concat(series, axis=1)


def _as_frame(y: Any, dataset: Dataset) -> pd.DataFrame:
    n_rows = dataset.full.n_rows
    if isinstance(y, str):
        raise TypeError(f"y must hold the outcome of each row of X, not a name such as {y!r}.")
    is_pandas = isinstance(y, pd.Series | pd.DataFrame)
    if np.ma.isMaskedArray(y):
        y = y.tolist()  # with None where it is masked
    if not is_pandas:
        # As objects, so that one text among numbers does not turn them all into text.
        y = np.array(y, dtype=object) if isinstance(y, list | tuple) else np.asarray(y)
    if y.ndim not in (1, 2) or (not is_pandas and y.dtype.names):
        raise ValueError(f"y must hold one outcome for each row of X, but its shape is {y.shape}.")
    if len(y) != n_rows:
        raise ValueError(f"y has the wrong length: {len(y):,} values for {n_rows:,} rows of X.")
    require_same_index(y, dataset.full, "y")
    return pd.DataFrame(y)


def _classes_by_column(frame: pd.DataFrame, model: Model) -> list[tuple[Any, ...]]:
    """The classes that the model knows for each column of y. Empty for numbers."""
    outputs, scoring, width = model.outputs, model.scoring, frame.shape[1]
    declared = [tuple(map(plain_label, own)) for own in scoring.classes]
    if len(declared) > 1 or (declared and not scoring.is_multi_label):
        expected = declared
    elif outputs.are_classes:
        expected = [_function_classes(frame.iloc[:, 0], outputs.labels)]
    elif scoring.is_multi_label:
        expected = [(0, 1)] * len(outputs)
    elif len(outputs) == 1 and _is_two_texts(frame.iloc[:, 0]) and not model.has_known_link:
        expected = [_sorted_labels(frame.iloc[:, 0])]
    else:
        # Several outputs may predict one column, as quantiles do.
        expected = [()] * (1 if width == 1 else len(outputs))
    if width != len(expected):
        raise ValueError(f"y has {width} columns, but the model predicts {len(expected)}.")
    return expected


def _function_classes(column: pd.Series, labels: tuple[Any, ...]) -> tuple[Any, ...]:
    """A function only numbers its columns. By scikit-learn's custom they are in sorted order."""
    found = _sorted_labels(column)
    return found if labels == tuple(range(len(found))) else labels


def _sorted_labels(column: pd.Series) -> tuple[Any, ...]:
    labels = map(plain_label, column.dropna().unique())
    return tuple(sorted(labels, key=lambda label: (isinstance(label, str), label)))


def _is_two_texts(column: pd.Series) -> bool:
    labels = column.dropna().unique()
    return len(labels) == 2 and all(isinstance(label, str) for label in labels)


def _read_target(column: pd.Series, classes: tuple[Any, ...]) -> Target:
    if "" not in classes and not pd.api.types.is_numeric_dtype(column):
        column = column.mask(column.isin([""]))  # a blank, as some readers of text files leave it
    if not classes:
        return Target(column.name, _numbers(column))
    codes, found = pd.factorize(column)
    known = Lookup(classes)
    positions = [known.get(label) for label in found]
    unknown = [label for label, at in zip(found, positions, strict=True) if at is None]
    if unknown:
        raise ValueError(
            f"y holds classes that the model does not know: {_some(unknown)}. "
            f"The model's classes are {_some(classes)}."
        )
    return Target(column.name, np.array([*positions, np.nan], dtype=np.float64)[codes], classes)


def _numbers(column: pd.Series) -> Floats:
    cells = column if pd.api.types.is_numeric_dtype(column) else column.astype(object)
    numbers = pd.to_numeric(cells, errors="coerce")
    if (unread := numbers.isna() & column.notna()).any() or numbers.dtype.kind not in "biuf":
        raise ValueError(
            f"The model predicts numbers, but y holds {_some(column[unread].unique())}."
        )
    values = numbers.to_numpy(dtype=np.float64, na_value=np.nan, copy=True)
    if np.isinf(values).any():
        raise ValueError("y holds infinite values.")
    return values


def _sources(targets: list[Target], model: Model) -> list[tuple[int, int | None]]:
    """For each output, the column of y that it predicts, and which of its classes if any."""
    if model.scoring.is_pairwise:
        return [(0, targets[0].classes.index(first)) for first, _ in model.outputs.labels]
    if model.outputs.are_classes:
        return [(0, code) for code in range(len(model.outputs))]
    sources: list[tuple[int, int | None]] = []
    for column, target in enumerate(targets):
        n_classes = len(target.classes)
        # Of two classes the second says it all.
        codes = [1] if n_classes == 2 else range(n_classes) or [None]
        sources += [(column, code) for code in codes]
    return sources * len(model.outputs) if len(sources) == 1 else sources


def _some(labels: Any) -> str:
    named = ", ".join(repr(plain_label(label)) for label in labels[:_LABELS_NAMED])
    left = len(labels) - _LABELS_NAMED
    return f"{named} and {left:,} more" if left > 0 else named
