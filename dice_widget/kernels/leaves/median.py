"""The weighted median of trees, which AdaBoost's regressor predicts.

Each leaf covers a box of rows and points. The leaves are visited from the lowest value up, and a
cell takes the value of the leaf that brings the weight below it to one half.
"""

from functools import partial
from typing import Any

import numpy as np

from dice_widget.kernels.protocol import Plan
from dice_widget.models.forms.reading import MedianReading

_CELL_NS, _LEAF_NS = 3.0, 2e4  # for one tree at a cell, and for a leaf in a block
_PREDICT_CELL_NS = 30.0
_UNNOTICED_NS = 1e7


class MedianKernel:
    name = "trees"
    n_scores = 1
    block_rows = 4_096

    def __init__(self, reading: MedianReading) -> None:
        self._reading = reading
        (self._ensemble,) = reading.ensembles
        self._trees = self._ensemble.trees

    def prepare(self, matrix: Any) -> np.ndarray:
        return self._reading.split_values(matrix, self._trees.columns)

    def kept_bytes(self, matrix: Any) -> int:
        return 8 * matrix.shape[0] * len(self._trees.columns)

    def is_worthwhile(self, n_rows: int, n_points: int, row_ns: float) -> bool:
        visiting = self._trees.n_nodes * _LEAF_NS * -(-n_rows // self.block_rows)
        predicting = n_rows * n_points * self._trees.n_trees * _PREDICT_CELL_NS
        return visiting + n_rows * row_ns < predicting + _UNNOTICED_NS

    def plan(self, score: int, points: Any, varied: np.ndarray, *, kept: bool) -> Plan:
        trees, values = self._trees, self.prepare(points)
        splits = np.flatnonzero(np.isin(trees.columns, varied)[trees.column] & ~trees.is_leaf)
        right = trees.goes_right(splits[:, None], values[trees.column[splits]], has_nan=True)
        # Points that no split parts have one and the same median.
        right, alike = np.unique(right, axis=1, return_inverse=True)
        alike = alike.ravel()
        medians = partial(self._medians, dict(zip(splits.tolist(), right, strict=True)))
        n_distinct = int(alike.max()) + 1
        return Plan(
            lambda rows: medians(rows, n_distinct).T[alike], _CELL_NS * n_distinct * trees.n_trees
        )

    def _medians(
        self, ways: dict[int, np.ndarray], values: np.ndarray, n_points: int
    ) -> np.ndarray:
        lacking = np.full((values.shape[1], n_points), self._reading.tree_weights.sum() / 2)
        medians = np.full_like(lacking, np.nan)
        boxes = self._boxes(ways, values, n_points)
        for value, weight, rows, is_in in sorted(boxes, key=lambda box: box[0]):
            first, last = np.flatnonzero(is_in)[[0, -1]]
            span = slice(first, last + 1)
            left = lacking[rows, span]
            left -= weight * is_in[span]
            reached = np.flatnonzero(left <= 0)
            left.ravel()[reached] = np.inf
            row, point = np.divmod(reached, left.shape[1])
            medians[rows[row], first + point] = value
            lacking[rows, span] = left
        return medians

    def _boxes(self, ways: dict[int, np.ndarray], values: np.ndarray, n_points: int) -> list[Any]:
        """Of each leaf that is reached: its value, its tree's weight, its rows and its points."""
        trees, boxes = self._trees, []
        has_nan = bool(np.isnan(values).any())
        every = np.arange(values.shape[1]), np.ones(n_points, dtype=bool)
        waiting = [(root, weight, *every) for root, weight in enumerate(self._reading.tree_weights)]
        while waiting:
            node, weight, rows, is_in = waiting.pop()
            if not (len(rows) and is_in.any()):
                continue
            if trees.is_leaf[node]:
                boxes.append((self._ensemble.values[node], weight, rows, is_in))
                continue
            if node in ways:
                sides = [(rows, is_in & ~ways[node]), (rows, is_in & ways[node])]
            else:
                own = values[trees.column[node]].take(rows)
                right = trees.goes_right(np.array([node]), own, has_nan=has_nan)
                sides = [(rows.compress(~right), is_in), (rows.compress(right), is_in)]
            waiting += [(trees.left[node] + at, weight, *side) for at, side in enumerate(sides)]
        return boxes
