"""The tree kernel for symmetric trees: a row's answers and a point's number a leaf together."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dice_widget.kernels.trees.bits import chunks, unpack
from dice_widget.kernels.trees.masks import LOOK_UP_NS, Answers, Tests, looked_up
from dice_widget.kernels.trees.points import PointSets, Step
from dice_widget.models.forms.ensemble import Ensemble, Trees

_NO_SPLIT = -1  # the last of the answers, which no row gives
_CHUNK_CELLS = 2**20


class SymmetricSum:
    """Adds up the steps of all the leaves, with one look-up per tree and position.

    A point's bits pick a leaf to count from, and a row's bits say how far to count. So a step's
    table is a difference of runs of the leaves' values.
    """

    def __init__(self, ensemble: Ensemble, tests: Tests, points: PointSets, start: int) -> None:
        """Steps before the position `start` are left out."""
        trees, layout = ensemble.trees, points.layout
        splits, first_leaves = _spines(trees)
        is_split = splits != _NO_SPLIT
        is_varied = is_split & np.isin(trees.column[splits], points.varied)

        width, first = 2 ** len(trees.splits_by_level), first_leaves.min()
        # Run 0 holds zeros, for what lies before the first point.
        values = np.concatenate([np.zeros(width), ensemble.values[first:], np.zeros(width)])
        self._runs = sliding_window_view(values, width)
        first_runs = (first_leaves - first + width).astype(np.int32)

        found = []
        for chunk in chunks(trees.n_trees, _CHUNK_CELLS // len(layout.order)):
            numbers = _numbers(splits[chunk], is_varied[chunk], points)
            position, tree, corners = _changes(numbers + first_runs[chunk, None], layout.shape)
            found.append((position, tree + chunk.start, corners))
        position, tree, corners = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(position, kind="stable")[np.count_nonzero(position < start) :]
        self._positions, self._corners = position[order].tolist(), corners[order]
        self._tests = np.where(is_split > is_varied, tests.of_node[splits], _NO_SPLIT)[tree[order]]
        #: About how long `steps` takes per row.
        self.row_ns = LOOK_UP_NS * len(order)

    def steps(self, answers: Answers) -> Iterator[Step]:
        """By ascending position."""
        entries = looked_up(
            answers.covering(self._tests), self._tests, self._tables, answers.n_rows
        )
        return zip(self._positions, entries, strict=True)

    def _tables(self, steps: slice) -> np.ndarray:
        own, before, *above = (self._runs[each] for each in self._corners[steps].T)
        own -= before
        return own - (above[0] - above[1]) if above else own


def _spines(trees: Trees) -> tuple[np.ndarray, np.ndarray]:
    """Each tree's split for each bit of a leaf's number, lowest first, and its first leaf."""
    nodes = np.arange(trees.n_trees)
    splits = np.full((trees.n_trees, 8 if len(trees.splits_by_level) <= 8 else 16), _NO_SPLIT)
    while len(going := np.flatnonzero(~trees.is_leaf[nodes])):
        splits[going] = np.column_stack([nodes[going], splits[going, :-1]])
        nodes = trees.left[nodes]
    return splits, nodes


def _numbers(splits: np.ndarray, is_varied: np.ndarray, points: PointSets) -> np.ndarray:
    """(trees, positions): the bits that the points give to the number of a leaf."""
    numbers = np.zeros((len(splits), len(points.layout.order)), dtype=np.int32)
    bits, owners = np.nonzero(is_varied.T)
    right = points.going_right(splits[owners, bits])
    for bit in set(bits.tolist()):
        is_own = bits == bit
        numbers[owners[is_own]] += unpack(right[is_own], numbers.shape[1]) * np.int32(1 << bit)
    return numbers


def _changes(runs: np.ndarray, shape: tuple[int, int]) -> tuple[np.ndarray, ...]:
    """Where the (trees, positions) runs make a step: its position, tree, and runs around it.

    Those are its own and the one before, and in a layout of several rows the two above them.
    """
    padded = np.zeros((len(runs), shape[0] + 1, shape[1] + 1), dtype=runs.dtype)
    padded[:, 1:, 1:] = runs.reshape(len(runs), *shape)
    corners = padded[:, 1:, 1:], padded[:, 1:, :-1], padded[:, :-1, 1:], padded[:, :-1, :-1]
    own, before, above, diagonal = corners
    steps = ((own != before) | (above != diagonal)) & ((own != above) | (before != diagonal))
    tree, position = np.divmod(np.flatnonzero(steps), runs.shape[1])
    at = tree, *np.divmod(position, shape[1])
    return position, tree, np.column_stack([each[at] for each in corners[: 2 * min(shape[0], 2)]])
