"""The rows' side of the tree kernel for deep trees: (row, node) pairs walk down together."""

from collections.abc import Iterator

import numpy as np

from dice_widget.kernels.trees.points import PointSets
from dice_widget.models.forms.ensemble import Ensemble

_PAIRS = 2**13  # at the roots; they multiply on the way down, and should stay in cache
_LEVELS_PER_PASS = 3  # taking out the finished pairs costs as much as a level, so do it seldom


class Frontier:
    """Walks each row down each tree once, going both ways where the grid's points part."""

    def __init__(self, ensemble: Ensemble, sets: PointSets) -> None:
        trees = ensemble.trees
        varied = np.flatnonzero(sets.is_varied)
        goes_left = sets.is_reached(trees.left[varied])
        goes_right = sets.is_reached(trees.left[varied] + 1)
        # A varied split ignores the row: it leads to its first child that has any points.
        self._trees = trees.redirected(varied, to_right=~goes_left)
        self._forks = np.zeros(trees.n_nodes, dtype=bool)
        self._forks[varied] = goes_left & goes_right
        self._values = ensemble.values
        self._sets = sets

    def add_to(self, sums: np.ndarray, values: np.ndarray) -> None:
        """Add to the (positions, rows) array the steps of the (columns, rows) values."""
        n_columns, n_rows = values.shape
        by_row = np.ascontiguousarray(values.T).ravel()
        has_nan = bool(np.isnan(by_row).any())
        for nodes, rows in _starts(self._trees.n_trees, n_rows):
            leaves, row_starts = self._walk(nodes, rows * n_columns, by_row, has_nan)
            self._add_leaves(sums, leaves, row_starts // n_columns)

    def _walk(
        self, nodes: np.ndarray, row_starts: np.ndarray, by_row: np.ndarray, has_nan: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Every leaf that the pairs reach, and where in `by_row` its row starts."""
        leaves, leaf_rows = [], []
        while len(nodes):
            for _ in range(_LEVELS_PER_PASS):
                nodes, row_starts = self._descend(nodes, row_starts, by_row, has_nan)
            is_leaf = self._trees.is_leaf.take(nodes)
            done, going = np.flatnonzero(is_leaf), np.flatnonzero(~is_leaf)
            leaves.append(nodes.take(done))
            leaf_rows.append(row_starts.take(done))
            nodes, row_starts = nodes.take(going), row_starts.take(going)
        return np.concatenate(leaves), np.concatenate(leaf_rows)

    def _descend(
        self, nodes: np.ndarray, row_starts: np.ndarray, by_row: np.ndarray, has_nan: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """The pairs one level further down."""
        cells = self._trees.column.take(nodes)
        cells += row_starts
        children = self._trees.left.take(nodes)
        children += self._trees.goes_right(nodes, by_row.take(cells), has_nan=has_nan)
        forks = np.flatnonzero(self._forks.take(nodes))
        if len(forks) == 0:
            return children, row_starts
        return (
            np.concatenate([children, children.take(forks) + 1]),
            np.concatenate([row_starts, row_starts.take(forks)]),
        )

    def _add_leaves(self, sums: np.ndarray, leaves: np.ndarray, rows: np.ndarray) -> None:
        """Add every leaf's first step, then the second of those that have one, and so on."""
        steps = self._sets.steps
        sets, values = self._sets.set_of_node.take(leaves), self._values.take(leaves)
        step = steps.first.take(sets)
        stop = step + steps.count.take(sets)
        while len(step):
            cells = steps.position.take(step) * sums.shape[1] + rows
            np.add.at(sums.reshape(-1), cells, steps.height.take(step) * values)
            step += 1
            more = np.flatnonzero(step < stop)
            step, stop, rows, values = (part.take(more) for part in (step, stop, rows, values))


def _starts(n_trees: int, n_rows: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """(root, row) pairs, a few trees at a time so that their nodes stay in cache."""
    for start in range(0, n_trees * n_rows, _PAIRS):
        yield np.divmod(np.arange(start, min(start + _PAIRS, n_trees * n_rows)), n_rows)
