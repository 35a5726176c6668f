"""Partial dependence at the rows' own values, so that no grid plays a part."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.whole_model.calibrated import CalibratedSample, sample_of
from dice_widget.analysis.whole_model.tree_sum import TreeSum, tree_sum_of
from dice_widget.data.memory import Remembering, remembered, remembered_latest
from dice_widget.data.tables.base import Floats, Ints, Swap, Sweep, Table, factorized
from dice_widget.kernels.progress import step
from dice_widget.kernels.trees.bits import WORD_BITS
from dice_widget.kernels.trees.pairs import LeafPairs
from dice_widget.models.model import ModelError, Scale


class Size(NamedTuple):
    """How many rows give their values, and how many predictions one PDP may cost."""

    n_points: int
    n_cells: int


#: Exact up to 400 rows.
FULL = Size(1_000, 160_000)
ROUGH = Size(256, 12_288)
#: For a model that needs all rows in every call, and so one call for each point.
_WHOLE_TABLE_CALLS = 64
#: Trees take as many rows as keep rows × nodes and rows × columns within these.
_TREE_BITS, _TREE_CELLS = 2**29, 2**22
_FEWEST_TREE_ROWS, _MOST_TREE_ROWS = 192, 2**15


class Strength(NamedTuple):
    strength: float
    h2: float


NO_STRENGTH = Strength(0.0, 0.0)


class Dependence(Remembering, ABC):
    """PDPs at the values of the rows in `points`, each up to a constant."""

    def __init__(self, subject: Subject, points: CalibratedSample) -> None:
        self.points = points
        #: A variance below this is the model's rounding.
        self.noise = rounding_of(subject, points.predictions) ** 2

    def predictions(self) -> Floats:
        """What the PDPs are to explain: the predictions, with any offset averaged out."""
        return self.points.predictions

    @abstractmethod
    def one_way(self, name: Hashable) -> Floats: ...

    @abstractmethod
    def interaction(self, first: Hashable, second: Hashable) -> Floats | None:
        """The two-way PDP less both one-way PDPs. None if that is known to be constant."""

    def strength(self, first: Hashable, second: Hashable) -> Strength:
        if (interaction := self.interaction(first, second)) is None:
            return NO_STRENGTH
        excess = self.points.variance(interaction)
        total = self.points.variance(interaction + self.one_way(first) + self.one_way(second))
        if min(excess, total) <= self.noise:
            return NO_STRENGTH
        return Strength(excess**0.5, excess / total)


class SweptDependence(Dependence):
    """For any model: put each point's values into some background rows, and average."""

    def __init__(self, subject: Subject, output: int, scale: Scale, size: Size) -> None:
        n_rows = len(subject.dataset.rows)
        n_points, n_background = size.n_points, size.n_cells // min(size.n_points, n_rows)
        if subject.model.needs_whole_table:
            n_points, n_background = max(_WHOLE_TABLE_CALLS, size.n_cells // n_rows), n_rows
        super().__init__(subject, sample_of(subject, output, scale, n_points))
        self._background = sample_of(subject, output, scale, n_background, stream=1)
        self._subject, self._output, self._scale = subject, output, scale

    def predictions(self) -> Floats:
        if self._subject.offset is None:
            return super().predictions()
        return self._dependence(*self._subject.dataset.varying)[0]

    def one_way(self, name: Hashable) -> Floats:
        return self._remembered_dependence(name)[0]

    def disagreement(self, name: Hashable) -> float:
        """The root mean square of all that the feature does together with others."""
        variance = self._remembered_dependence(name)[1]
        return variance**0.5 if variance > self.noise else 0.0

    def interaction(self, first: Hashable, second: Hashable) -> Floats:
        with step(0, 3):
            interaction = self._dependence(first, second)[0]
        for index, name in enumerate((first, second), start=1):
            with step(index, 3):
                interaction -= self.one_way(name)
        return interaction

    @remembered
    def _remembered_dependence(self, name: Hashable) -> tuple[Floats, float]:
        return self._dependence(name)

    def _dependence(self, *names: Hashable) -> tuple[Floats, float]:
        """The PDP, and the variance of the centred curves around it."""
        table, background = self.points.table, self._background
        columns = self._subject.dataset.columns_of(names)
        holders, point_of_row = _distinct_settings(table, columns)
        sweep = Sweep(table.take(np.zeros_like(holders), [Swap(table, columns, holders)]), columns)
        try:
            ice = self._subject.sweep(
                background.table, sweep, self._output, self._scale, rows=background.rows
            )
        except ModelError as error:
            raise ModelError(f"{error} ({' and '.join(map(repr, names))} varied)") from error
        pdp, shares = background.weights @ ice, np.bincount(point_of_row, self.points.weights)
        residuals = ice - pdp
        residuals -= (residuals @ shares)[:, None]
        return pdp[point_of_row], float(background.weights @ residuals**2 @ shares)


class TreeDependence(Dependence):
    """For a sum of leaves: one pass over them serves every feature and pair."""

    def __init__(self, subject: Subject, output: int, scale: Scale, tree_sum: TreeSum) -> None:
        trees = tree_sum.ensemble.trees
        n_rows = min(_TREE_BITS // trees.n_nodes, _TREE_CELLS // max(len(trees.columns), 1))
        n_rows = min(n_rows - n_rows % WORD_BITS, _MOST_TREE_ROWS)
        super().__init__(subject, sample_of(subject, output, scale, max(n_rows, FULL.n_points)))
        background = sample_of(subject, output, scale, max(n_rows, _FEWEST_TREE_ROWS), stream=1)
        points = tree_sum.values(self.points.table)
        is_same = background.table is self.points.table
        self._factor = tree_sum.factor
        self._leaves = LeafPairs(
            tree_sum.ensemble,
            tree_sum.feature_columns(subject.dataset),
            points if is_same else tree_sum.values(background.table),
            background.weights,
            points,
        )

    def one_way(self, name: Hashable) -> Floats:
        return self._factor * self._leaves.one_way(name)

    def interaction(self, first: Hashable, second: Hashable) -> Floats | None:
        interaction = self._leaves.interaction(first, second)
        return None if interaction is None else self._factor * interaction


@remembered_latest  # that of a large forest is as large as the forest
def dependence_of(subject: Subject, output: int, scale: Scale) -> Dependence:
    if tree_sum := tree_sum_of(subject, output, scale):
        return TreeDependence(subject, output, scale, tree_sum)
    return SweptDependence(subject, output, scale, FULL)


@remembered
def rough_dependence_of(subject: Subject, output: int, scale: Scale) -> SweptDependence:
    return SweptDependence(subject, output, scale, ROUGH)


def rounding_of(subject: Subject, predictions: Floats) -> float:
    """How far rounding alone can take a sum of a few such predictions."""
    return float(np.abs(predictions).max() * max(16 * subject.model.epsilon, 4e-13))


def _distinct_settings(table: Table, columns: tuple[int, ...]) -> tuple[Ints, Ints]:
    """A row for each distinct setting of some columns, and each row's setting."""
    codes = np.zeros(table.n_rows, dtype=np.intp)
    for column in columns:
        codes = pd.factorize(codes * (table.n_rows + 1) + factorized(table.column(column))[0])[0]
    return np.unique(codes, return_index=True)[1], codes
