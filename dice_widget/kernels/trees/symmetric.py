"""The rows' side of the tree kernel for symmetric trees: a row's answers number its leaf."""

from collections.abc import Iterator

import numpy as np

from dice_widget.kernels.trees.masks import LOOK_UP_NS, Tests, looked_up
from dice_widget.kernels.trees.points import PointSets, Step
from dice_widget.models.forms.ensemble import Ensemble, Trees

MAX_DEPTH = 10  # the tables of deeper trees would take too much memory
_NO_SPLIT = -1  # the last of the answers, which no row gives


class SymmetricSum:
    """Adds up the steps of all the leaves, with one look-up per tree and position.

    The bits of the varied splits are left at 0, so the leaves that differ only in those share an
    entry of the tree's table.
    """

    def __init__(self, ensemble: Ensemble, tests: Tests, sets: PointSets) -> None:
        splits, first_leaves = _spines(ensemble.trees)
        is_split = splits != _NO_SPLIT
        is_fixed = is_split & ~sets.is_varied[splits]

        n_leaves = 2 ** is_split.sum(axis=1)
        tree, number = np.nonzero(np.arange(n_leaves.max()) < n_leaves[:, None])
        leaves = first_leaves[tree] + number
        entry = number & (is_fixed @ 2 ** np.arange(splits.shape[1]))[tree]
        step, leaf = sets.steps.of(sets.set_of_node[leaves])
        weights = sets.steps.height[step] * ensemble.values[leaves[leaf]]

        n_trees, width = len(splits), n_leaves.max()
        keys = sets.steps.position[step] * n_trees + tree[leaf]
        is_used = np.bincount(keys) > 0
        table = (np.cumsum(is_used) - 1)[keys]
        positions, trees = np.divmod(np.flatnonzero(is_used), n_trees)
        cells = np.bincount(table * width + entry[leaf], weights, len(trees) * width)
        self._positions, self._tables = positions.tolist(), cells.reshape(-1, width)
        self._tests = np.where(is_fixed, tests.of_node[splits], _NO_SPLIT)[trees]
        #: About how long `steps` takes per row.
        self.row_ns = LOOK_UP_NS * len(trees)

    def steps(self, answers: np.ndarray, n_rows: int) -> Iterator[Step]:
        """By ascending position, given the tests' answers for the rows."""
        entries = looked_up(answers, self._tests, self._tables.__getitem__, n_rows)
        return zip(self._positions, entries, strict=True)


def _spines(trees: Trees) -> tuple[np.ndarray, np.ndarray]:
    """Each tree's split for each bit of a leaf's number, lowest first, and its first leaf."""
    nodes = np.arange(trees.n_trees)
    splits = np.full((trees.n_trees, 8 if len(trees.splits_by_level) <= 8 else 16), _NO_SPLIT)
    while len(going := np.flatnonzero(~trees.is_leaf[nodes])):
        splits[going] = np.column_stack([nodes[going], splits[going, :-1]])
        nodes = trees.left[nodes]
    return splits, nodes
