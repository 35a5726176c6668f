"""Means over rows for a prediction that is a plain sum of leaves, without any ICE curves."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from dice_widget.analysis.core.subject import Subject
from dice_widget.data.dataset import Dataset
from dice_widget.data.memory import remembered
from dice_widget.data.tables.base import Floats, Ints, Sweep, Table
from dice_widget.kernels.fast_path import TreeModel
from dice_widget.kernels.progress import step
from dice_widget.kernels.trees.means import mean_scores
from dice_widget.kernels.trees.points import Layout, PointSets
from dice_widget.models.forms.ensemble import Ensemble
from dice_widget.models.model import Scale


@dataclass(frozen=True, eq=False)
class TreeSum:
    """An output that is `factor` times the score of one ensemble."""

    model: TreeModel
    factor: float

    @property
    def ensemble(self) -> Ensemble:
        return self.model.reading.ensembles[self.model.score]

    def values(self, table: Table) -> Floats:
        """(the trees' columns, rows) A table as the splits see it."""
        matrix = self.model.encode(table)
        return self.model.reading.split_values(matrix, self.ensemble.trees.columns)

    def feature_columns(self, dataset: Dataset) -> dict[Hashable, Ints]:
        """For each feature that the trees split on, its positions among their columns."""
        name_of = {column: name for name, own in dataset.columns.items() for column in own}
        positions = defaultdict(list)
        for position, source in enumerate(self._sources.tolist()):
            positions[name_of[source]].append(position)
        return {name: np.array(own) for name, own in positions.items()}

    def most_split(self, dataset: Dataset) -> list[Hashable]:
        """The features that the trees split on, the most often first."""
        trees, columns = self.ensemble.trees, self.feature_columns(dataset)
        counts = np.bincount(trees.column[~trees.is_leaf])
        return sorted(columns, key=lambda name: -counts[columns[name]].sum())

    def means(self, dataset: Dataset, first: Sweep, second: Sweep) -> list[Floats]:
        """The mean output at the points of each sweep, and then at every combination of them."""

        def values_of(rows: Ints) -> Floats:
            return self.values(dataset.table.take(rows))

        means, both = [], [self._point_sets(first), self._point_sets(second)]
        for index, sets in enumerate([both[:1], both[1:], both]):
            with step(index, 3):
                means.append(mean_scores(self.ensemble, sets, values_of, dataset.weights))
        return [self.factor * each for each in means]

    @property
    def _sources(self) -> Ints:
        return self.model.sources[self.ensemble.trees.columns]

    def _point_sets(self, sweep: Sweep) -> PointSets:
        varied = np.flatnonzero(np.isin(self._sources, sweep.columns))
        points = self.values(sweep.points)[varied]
        return PointSets(self.ensemble.trees, varied, points, Layout.line(points))


@remembered
def tree_sum_of(subject: Subject, output: int, scale: Scale) -> TreeSum | None:
    """None unless the model is trees, and no link or offset lies between them and this scale."""
    if subject.offset is not None or subject.transform(output, scale):
        return None
    model = subject.engine.trees(output, scale)
    return None if model is None or model.factor is None else TreeSum(model, model.factor)
