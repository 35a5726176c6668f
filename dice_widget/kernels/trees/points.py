"""The grid's side of the tree kernel: which points reach each leaf."""

from dataclasses import dataclass

import numpy as np

from dice_widget.kernels.trees.bits import (
    ALL_BITS,
    distinct_rows,
    padded_positions,
    right_bits,
    unpack,
)
from dice_widget.models.forms.ensemble import Trees

_CHUNK_CELLS = 2**22


@dataclass(frozen=True)
class Layout:
    """The points arranged in a rectangle, so that a leaf's points have few edges.

    A leaf is then a few steps in a difference array: two for an interval, four for a box of a
    two-way grid. Any arrangement gives the right answer; a good one only saves steps.
    """

    order: np.ndarray  # the point at each position
    shape: tuple[int, int]

    @classmethod
    def of(cls, values: np.ndarray) -> "Layout":
        """From the (varied columns, points) values."""
        n_points = values.shape[1]
        if len(values) == 0:
            return cls(np.arange(n_points), (1, n_points))
        order = np.lexsort(values[::-1])
        first = values[0, order]
        run = int(np.argmax(first != first[0])) or n_points
        is_product = n_points % run == 0
        return cls(order, (n_points // run, run) if is_product else (1, n_points))

    def differences(self, membership: np.ndarray) -> np.ndarray:
        """The steps that add up to each row of the (sets, positions) array."""
        boxes = membership.reshape(len(membership), *self.shape)
        steps = boxes.copy()
        steps[:, :, 1:] -= boxes[:, :, :-1]
        steps[:, 1:] -= steps[:, :-1].copy()
        return steps.reshape(membership.shape)

    def integrate(self, steps: np.ndarray) -> np.ndarray:
        """Add up (positions, rows) steps, in place, and return them by point."""
        boxes = steps.reshape(*self.shape, -1)
        # np.cumsum along a leading axis is several times slower than these loops.
        for along in (boxes, boxes.swapaxes(0, 1)):
            for position in range(1, len(along)):
                along[position] += along[position - 1]
        is_sorted = (np.diff(self.order) > 0).all()
        return steps if is_sorted else steps[np.argsort(self.order)]


@dataclass(frozen=True)
class Steps:
    """Each point set as steps in the difference array, one set after another."""

    first: np.ndarray  # by set: its first step
    count: np.ndarray  # by set
    position: np.ndarray  # by step
    height: np.ndarray  # by step

    def of(self, sets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """All the steps of `sets`, and for each the position in `sets` that it is from."""
        counts = self.count[sets]
        owner = np.repeat(np.arange(len(sets)), counts)
        shift = self.first[sets] - (np.cumsum(counts) - counts)
        return np.arange(len(owner)) + shift[owner], owner


@dataclass(frozen=True)
class PointSets:
    """For every node, the grid points that the splits on the varied columns let through."""

    layout: Layout
    is_varied: np.ndarray  # by node: it splits on a varied column
    is_affected: np.ndarray  # by node: it lies below such a split
    set_of_node: np.ndarray
    steps: Steps

    def is_reached(self, nodes: np.ndarray) -> np.ndarray:
        return self.steps.count[self.set_of_node[nodes]] > 0


def point_sets(trees: Trees, varied: np.ndarray, points: np.ndarray) -> PointSets:
    """Send the points down the trees.

    `varied` holds positions in `trees.columns`, and `points` has a row for each of them.
    """
    layout = Layout.of(points)
    is_varied = np.isin(np.arange(len(trees.columns) + 1), varied)[trees.column] & ~trees.is_leaf
    splits = np.flatnonzero(is_varied)
    padded = layout.order[padded_positions(len(layout.order))]
    by_column = dict(zip(varied.tolist(), points.take(padded, axis=1), strict=True))
    right = right_bits(trees, splits, by_column.__getitem__, len(padded))
    sets, set_of_node = _descend(trees, splits, right)
    distinct, renumbered = distinct_rows(sets)
    steps = _steps(sets[distinct], layout)
    return PointSets(layout, is_varied, set_of_node > 0, renumbered[set_of_node], steps)


def _descend(trees: Trees, splits: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sets of points as bits, and each node's set. Set 0 is all; split i makes 2i+1 and 2i+2."""
    sets = np.full((2 * len(splits) + 1, right.shape[1]), ALL_BITS)
    set_of_node = np.zeros(trees.n_nodes, dtype=np.intp)
    bounds = np.searchsorted(splits, trees.level_starts)
    for level, parents in enumerate(trees.splits_by_level):
        children = set_of_node[trees.level_starts[level + 1] : trees.level_starts[level + 2]]
        children[::2] = children[1::2] = set_of_node.take(parents)
        start, stop = bounds[level : level + 2]
        if start < stop:
            arriving = sets.take(set_of_node[splits[start:stop]], axis=0)
            sets[2 * start + 1 : 2 * stop + 1 : 2] = arriving & ~right[start:stop]
            sets[2 * start + 2 : 2 * stop + 2 : 2] = arriving & right[start:stop]
            left, left_set = trees.left[splits[start:stop]], 2 * np.arange(start, stop) + 1
            set_of_node[left], set_of_node[left + 1] = left_set, left_set + 1
    return sets, set_of_node


def _steps(sets: np.ndarray, layout: Layout) -> Steps:
    n_points = len(layout.order)
    size = max(1, _CHUNK_CELLS // n_points)
    cells, heights = [], []
    for start in range(0, len(sets), size):
        differences = layout.differences(unpack(sets[start : start + size], n_points)).ravel()
        found = np.flatnonzero(differences != 0)
        cells.append(found + start * n_points)
        heights.append(differences[found])
    owner, position = np.divmod(np.concatenate(cells), n_points)
    count = np.bincount(owner, minlength=len(sets))
    return Steps(np.cumsum(count) - count, count, position, np.concatenate(heights).astype(float))
