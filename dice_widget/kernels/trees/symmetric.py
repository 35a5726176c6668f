"""The rows' side of the tree kernel for symmetric trees: a row's answers number its leaf."""

import numpy as np

from dice_widget.kernels.trees.masks import Tests, row_bytes
from dice_widget.kernels.trees.points import PointSets
from dice_widget.models.forms.ensemble import Ensemble, Trees

MAX_DEPTH = 8  # so that a leaf's number fits a byte
_NO_SPLIT = -1
_CHUNK_WORDS = 2**12  # per plane, so that a chunk of trees stays in cache


class SymmetricSum:
    """Adds up the steps of all the leaves, with one look-up per tree and position.

    The bits of the varied splits are left at 0, so the leaves that differ only in those share an
    entry of the tree's table.
    """

    def __init__(self, ensemble: Ensemble, tests: Tests, sets: PointSets) -> None:
        splits, first_leaves = _spines(ensemble.trees)
        is_split = splits != _NO_SPLIT
        is_fixed = is_split & ~sets.is_varied[splits]
        self._tests = np.where(is_fixed, tests.of_node[splits], _NO_SPLIT)

        n_leaves = 2 ** is_split.sum(axis=1)
        tree, number = np.nonzero(np.arange(n_leaves.max()) < n_leaves[:, None])
        leaves = first_leaves[tree] + number
        entry = number & np.packbits(is_fixed, axis=1, bitorder="little")[tree, 0]
        step, leaf = sets.steps.of(sets.set_of_node[leaves])
        weights = sets.steps.height[step] * ensemble.values[leaves[leaf]]

        n_positions, width = len(sets.layout.order), n_leaves.max()
        keys = tree[leaf] * n_positions + sets.steps.position[step]
        is_used = np.bincount(keys) > 0
        table = (np.cumsum(is_used) - 1)[keys]
        self._trees, self._positions = np.divmod(np.flatnonzero(is_used), n_positions)
        cells = np.bincount(table * width + entry[leaf], weights, len(self._trees) * width)
        self._tables = cells.reshape(-1, width)

    @property
    def row_ns(self) -> float:
        """About how long `add_to` takes per row."""
        return 1.2 * len(self._tables) + 0.6 * len(self._tests)

    def add_to(self, sums: np.ndarray, answers: np.ndarray) -> None:
        """Add to the (positions, rows) array, given the tests' answers for those rows."""
        n_rows, n_words = sums.shape[1], answers.shape[1]
        answers = np.vstack([answers, np.zeros(n_words, dtype=answers.dtype)])  # for _NO_SPLIT
        size = max(1, _CHUNK_WORDS // n_words)
        by_position, looked_up = list(sums), np.empty(n_rows)
        bounds = np.searchsorted(self._trees, np.arange(len(self._tests) + 1)).tolist()
        for start in range(0, len(self._tests), size):
            chunk = row_bytes(answers, self._tests[start : start + size], n_rows)
            for tree, codes in enumerate(chunk, start):
                entries, own = codes.astype(np.intp), slice(bounds[tree], bounds[tree + 1])
                for position, table in zip(self._positions[own], self._tables[own], strict=True):
                    by_position[position] += table.take(entries, out=looked_up, mode="clip")


def _spines(trees: Trees) -> tuple[np.ndarray, np.ndarray]:
    """Each tree's split for each bit of a leaf's number, lowest first, and its first leaf."""
    nodes = np.arange(trees.n_trees)
    splits = np.full((trees.n_trees, MAX_DEPTH), _NO_SPLIT)
    while len(going := np.flatnonzero(~trees.is_leaf[nodes])):
        splits[going] = np.column_stack([nodes[going], splits[going, :-1]])
        nodes = trees.left[nodes]
    return splits, nodes
