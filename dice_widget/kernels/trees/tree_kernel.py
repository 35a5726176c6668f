"""Join the grid's side and the rows' side of the tree kernel, in the form that suits the trees."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain
from typing import Any, TypeAlias

import numpy as np

from dice_widget.data.tables.base import flags_at
from dice_widget.kernels.protocol import Plan
from dice_widget.kernels.trees.bits import WORD_BITS
from dice_widget.kernels.trees.frontier import Frontier
from dice_widget.kernels.trees.masks import Answers, LeafSum, Tests
from dice_widget.kernels.trees.points import Layout, PointSets
from dice_widget.kernels.trees.scattered import LeafProduct
from dice_widget.kernels.trees.symmetric import SymmetricSum
from dice_widget.models.forms.ensemble import Ensemble, Trees
from dice_widget.models.forms.reading import TreeReading

_BLOCK_BYTES = 48 << 20
_BLOCK_ROWS = 12_288
# Rough costs, which only have to tell when predict is much quicker.
_FRONTIER_STEP_NS, _FRONTIER_FORK_NS = 6.0, 130.0
_NODE_NS, _MASK_NODE_NS = 12.0, 300.0  # to plan a sweep
_UNCACHED_STEP_NS = 25.0  # for predict, the first time that a row goes down a deep tree
_UNNOTICED_NS = 1e7
_TREES_PER_COLUMN = 5


@dataclass(eq=False)
class Rows:
    """A block of rows, and what has been worked out for it that no sweep changes."""

    n_rows: int
    values: dict[Trees, np.ndarray]  # (the trees' columns, rows)
    matrix: Any  # all the encoded columns, if the library is to score them
    answers: dict[Tests, Answers] = field(default_factory=dict)
    totals: dict[Ensemble, np.ndarray] = field(default_factory=dict)


#: Gives what each row's steps start from.
_Start: TypeAlias = Callable[[Rows], np.ndarray]


class TreeKernel:
    name = "trees"

    def __init__(self, reading: TreeReading) -> None:
        self._reading = reading
        # The classes of a forest share their trees; those of a booster do not.
        self._forests = list(dict.fromkeys(ensemble.trees for ensemble in reading.ensembles))
        self._tests = {
            trees: Tests(trees)
            for trees in self._forests
            if reading.is_symmetric or not trees.is_deep
        }
        self._masked = {
            ensemble: _Masked(ensemble, self._tests[ensemble.trees])
            for ensemble in reading.ensembles
            if ensemble.trees in self._tests
        }
        self.n_scores = len(reading.ensembles)
        self.block_rows = min(map(self._most_rows, self._forests))

    def prepare(self, matrix: Any) -> Rows:
        split_values = partial(self._reading.split_values, matrix)
        values = {trees: split_values(trees.columns) for trees in self._forests}
        by_column = np.asfortranarray(matrix) if self._asks_library(matrix) else None
        return Rows(matrix.shape[0], values, by_column)

    def kept_bytes(self, matrix: Any) -> int:
        for_library = matrix.nbytes if self._asks_library(matrix) else 0
        return matrix.shape[0] * self._row_bytes + for_library

    def plan(self, score: int, points: Any, varied: np.ndarray, *, kept: bool) -> Plan:
        ensemble = self._reading.ensembles[score]
        used = np.flatnonzero(flags_at(varied, points.shape[1])[ensemble.trees.columns])
        values = self._reading.split_values(points, ensemble.trees.columns[used])
        layout = Layout.of(values) if ensemble in self._masked else Layout.line(values)
        sets = PointSets(ensemble.trees, used, values, layout)
        if ensemble not in self._masked or (ensemble.trees.is_deep and sets.is_scattered):
            return _frontier_plan(ensemble, sets)
        if sets.is_scattered:
            product = LeafProduct(ensemble, sets)
            return Plan(lambda rows: product.scores(rows.values[ensemble.trees]), product.row_ns)
        if not self._reading.is_symmetric:
            return self._masked[ensemble].plan(sets, kept)
        # Rows as they are go through every tree, as they serve to check how those were read.
        if not (len(varied) and self._asks_library(points)):
            return self._masked[ensemble].symmetric_plan(sets, None)
        first_scores = partial(self._scores_at, varied, points[layout.order[0]])
        return self._masked[ensemble].symmetric_plan(sets, first_scores)

    def is_worthwhile(self, n_rows: int, n_points: int, row_ns: float) -> bool:
        trees = self._forests[0]
        planning = trees.n_nodes * (_MASK_NODE_NS if self._has_masks(trees) else _NODE_NS)
        steps = sum(forest.path_length for forest in self._forests)
        step_ns = n_points * self._reading.step_ns + (
            0 if trees in self._tests else _UNCACHED_STEP_NS
        )
        predicting = n_rows * steps * step_ns
        return planning + n_rows * row_ns < predicting + _UNNOTICED_NS

    def _asks_library(self, matrix: Any) -> bool:
        """It takes every column, used or not, which on a wide table costs more than the trees."""
        is_narrow = _TREES_PER_COLUMN * matrix.shape[1] <= self._forests[0].n_trees
        return self._reading.own_score is not None and is_narrow and isinstance(matrix, np.ndarray)

    def _scores_at(self, varied: np.ndarray, point: np.ndarray, rows: Rows) -> np.ndarray:
        assert self._reading.own_score is not None
        matrix = rows.matrix.copy(order="F")
        matrix[:, varied] = point[varied]
        return self._reading.own_score(matrix)

    def _has_masks(self, trees: Trees) -> bool:
        return not (trees.is_deep or self._reading.is_symmetric)

    def _most_rows(self, trees: Trees) -> int:
        mask_bytes = trees.n_nodes // 8 if self._has_masks(trees) else 0
        return max(WORD_BITS, min(_BLOCK_ROWS, _BLOCK_BYTES // (self._row_bytes + mask_bytes)))

    @cached_property
    def _row_bytes(self) -> int:
        values = sum(len(trees.columns) for trees in self._forests)
        answers = sum(len(tests.splits) for tests in self._tests.values())
        return 8 * (values + self.n_scores) + answers // 8


def _frontier_plan(ensemble: Ensemble, sets: PointSets) -> Plan:
    frontier = Frontier(ensemble, [sets])

    def run(rows: Rows) -> np.ndarray:
        steps = frontier.steps(rows.values[ensemble.trees])
        return sets.layout.integrate(np.full(rows.n_rows, ensemble.offset), enumerate(steps))

    forks = 2 * len(sets.splits) / ensemble.trees.n_nodes
    return Plan(run, (_FRONTIER_STEP_NS + _FRONTIER_FORK_NS * forks) * ensemble.trees.path_length)


class _Masked:
    """Plans for one ensemble of shallow trees."""

    def __init__(self, ensemble: Ensemble, tests: Tests) -> None:
        self._ensemble = ensemble
        self._tests = tests

    def plan(self, sets: PointSets, kept: bool) -> Plan:
        affected = self._leaves[sets.set_of_node[self._leaves] > 0]
        # Kept rows know their own prediction. Taking the affected leaves out of that is
        # quicker than adding up all the others, unless those are the fewer.
        from_total = kept and 2 * len(affected) < len(self._leaves)
        sums = [self._swept(affected if from_total else self._leaves, sets)]
        if from_total:
            sums.insert(0, self._unswept(affected, sign=-1))
        return self._adding(sums, sets, self._total if from_total else self._offset)

    def symmetric_plan(self, sets: PointSets, first_scores: _Start | None) -> Plan:
        """With the scores at the first point given, only the trees that step later are read."""
        steps = SymmetricSum(self._ensemble, self._tests, sets, start=int(bool(first_scores)))
        return self._adding([steps], sets, first_scores or self._offset)

    def _adding(
        self, sums: Sequence[LeafSum | SymmetricSum], sets: PointSets, start: _Start
    ) -> Plan:
        def run(rows: Rows) -> np.ndarray:
            steps = (each.steps(self._answers(rows)) for each in sums)
            return sets.layout.integrate(start(rows), chain.from_iterable(steps))

        return Plan(run, sum(leaf_sum.row_ns for leaf_sum in sums))

    def _offset(self, rows: Rows) -> np.ndarray:
        return np.full(rows.n_rows, self._ensemble.offset)

    @cached_property
    def _leaves(self) -> np.ndarray:
        """Those that add anything. In a forest of classifiers, half or more do not."""
        return np.flatnonzero(self._ensemble.trees.is_leaf & (self._ensemble.values != 0))

    def _swept(self, leaves: np.ndarray, sets: PointSets) -> LeafSum:
        step, owner = sets.steps.of(sets.set_of_node[leaves])
        weights = sets.steps.height[step] * self._ensemble.values[leaves[owner]]
        positions = sets.steps.position[step]
        trees = self._ensemble.trees
        return LeafSum(trees, self._tests, leaves[owner], weights, positions, sets.is_varied)

    def _unswept(self, leaves: np.ndarray, sign: int) -> LeafSum:
        """The leaves' values for the rows that reach them as they are, at position 0."""
        trees, weights = self._ensemble.trees, sign * self._ensemble.values[leaves]
        none_varied = np.zeros(trees.n_nodes, dtype=bool)
        return LeafSum(trees, self._tests, leaves, weights, np.zeros_like(leaves), none_varied)

    def _total(self, rows: Rows) -> np.ndarray:
        if self._ensemble not in rows.totals:
            total = self._offset(rows)
            for _, step in self._unswept(self._leaves, 1).steps(self._answers(rows)):
                total += step
            rows.totals[self._ensemble] = total
        return rows.totals[self._ensemble]

    def _answers(self, rows: Rows) -> Answers:
        if self._tests not in rows.answers:
            rows.answers[self._tests] = Answers(self._tests, rows.values[self._ensemble.trees])
        return rows.answers[self._tests]
