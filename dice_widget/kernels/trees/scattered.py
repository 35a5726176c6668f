"""The rows' side of the tree kernel for points that make no grid, such as a pair's own values."""

import numpy as np
from scipy import sparse

from dice_widget.kernels.trees.bits import (
    WORD_BITS,
    chunks,
    distinct_rows,
    padded_positions,
    unpack,
)
from dice_widget.kernels.trees.points import PointSets, descend
from dice_widget.models.forms.ensemble import Ensemble, Trees

_CHUNK_CELLS = 2**20
_BLOCK_BITS = 2**28  # rows × nodes


def row_sets(trees: Trees, varied: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sets of rows as bits, and each node's set: the rows that reach it whatever `varied` holds."""
    fixed = np.setdiff1d(np.arange(len(values)), varied)
    return descend(trees, fixed, values[fixed].take(padded_positions(values.shape[1]), axis=1))[1:]


class LeafProduct:
    """No order of such points gives a leaf few steps, so multiply its points by its rows."""

    def __init__(self, ensemble: Ensemble, sets: PointSets) -> None:
        self._ensemble, self._sets = ensemble, sets
        self._leaves = np.flatnonzero(ensemble.trees.is_leaf)
        distinct, renumbered = distinct_rows(sets.sets)
        self._points = sets.sets[distinct]
        self._point_set = renumbered[sets.set_of_node[self._leaves]]
        #: About how long `scores` takes per row.
        self.row_ns = 1.5 * len(self._leaves) + 0.05 * len(distinct) * len(sets.layout.order)

    def scores(self, values: np.ndarray) -> np.ndarray:
        """The (points, rows) scores of the (columns, rows) values."""
        size = max(WORD_BITS, _BLOCK_BITS // self._ensemble.trees.n_nodes)
        return np.hstack([self._scores(values[:, rows]) for rows in chunks(values.shape[1], size)])

    def _scores(self, values: np.ndarray) -> np.ndarray:
        order = self._sets.layout.order
        rows, set_of_node = row_sets(self._ensemble.trees, self._sets.varied, values)
        cells = self._point_set, set_of_node[self._leaves]
        added = sparse.csr_array(
            (self._ensemble.values[self._leaves], cells), shape=(len(self._points), len(rows))
        )
        scores = np.full((len(order), values.shape[1]), self._ensemble.offset)
        for words in chunks(rows.shape[1], _CHUNK_CELLS // (WORD_BITS * len(rows))):
            part = scores[:, WORD_BITS * words.start : WORD_BITS * words.stop]
            by_set = added @ unpack(np.ascontiguousarray(rows[:, words]), part.shape[1]).astype(
                float
            )
            for own in chunks(len(by_set), _CHUNK_CELLS // len(order)):
                part += unpack(self._points[own], len(order)).astype(float).T @ by_set[own]
        return scores.take(np.argsort(order), axis=0)
