"""The grid's side of the tree kernel: which points reach each leaf."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple, TypeAlias

import numpy as np

from dice_widget.data.tables.base import flags_at
from dice_widget.kernels.trees.bits import (
    ALL_BITS,
    WORD_BITS,
    bits_from,
    chunks,
    distinct_rows,
    first_bits,
    padded_positions,
    right_bits,
    set_bits,
    unpack,
    whole_rows,
)
from dice_widget.models.forms.ensemble import Trees

_FEW_STEPS = 4
_CHUNK_CELLS, _CHUNK_WORDS, _CHUNK_BOXES = 2**22, 2**15, 2**13

#: A position in a layout, and what it adds for each row.
Step: TypeAlias = tuple[int, np.ndarray]
_NO_STEP: Step = -1, np.empty(0)


@dataclass(frozen=True)
class Layout:
    """The points arranged in a rectangle, so that a leaf's points have few edges.

    A leaf is then a few steps in a difference array: two for an interval, four for a box of a
    two-way grid. Any arrangement gives the right answer; a good one only saves steps.
    """

    order: np.ndarray  # the point at each position
    shape: tuple[int, int]

    @classmethod
    def line(cls, values: np.ndarray) -> "Layout":
        """From the (varied columns, points) values: all in one row."""
        n_points = values.shape[1]
        if len(values) > 1:
            return cls(np.lexsort(values[::-1]), (1, n_points))
        return cls(np.argsort(values[0]) if len(values) else np.arange(n_points), (1, n_points))

    @classmethod
    def of(cls, values: np.ndarray) -> "Layout":
        """The same, but in rows of equal length if the points may be a two-way grid."""
        line, n_points = cls.line(values), values.shape[1]
        if len(values) < 2:
            return line
        first = values[0, line.order]
        run = int(np.argmax(first != first[0]))
        return cls(line.order, (n_points // run, run)) if run > 1 and n_points % run == 0 else line

    def differences(self, membership: np.ndarray) -> np.ndarray:
        """The steps that add up to each row of the (sets, positions) array."""
        boxes = membership.reshape(len(membership), *self.shape)
        steps = boxes.copy()
        steps[:, :, 1:] -= boxes[:, :, :-1]
        steps[:, 1:] -= steps[:, :-1].copy()
        return steps.reshape(membership.shape)

    def integrate(self, start: np.ndarray, steps: Iterable[Step]) -> np.ndarray:
        """The (points, rows) sums of each row's `start` and its steps, which come by position.

        A point's sums are made from the last one's while those are in cache.
        """
        sums, width = np.empty((len(self.order), len(start))), self.shape[1]
        by_position = [sums[point] for point in self.order.tolist()]
        steps, before = iter(steps), start
        at, step = next(steps, _NO_STEP)
        for position, own in enumerate(by_position):
            while at == position:
                before = np.add(before, step, own)
                at, step = next(steps, _NO_STEP)
            if before is not own:
                own[:] = before
            before = own if (position + 1) % width else np.zeros(1)
        for earlier, own in zip(by_position, by_position[width:], strict=False):
            own += earlier
        return sums


class Steps(NamedTuple):
    """Each point set as steps in the difference array, one set after another."""

    first: np.ndarray  # by set: its first step
    counts: np.ndarray  # by set
    position: np.ndarray  # by step
    height: np.ndarray  # by step

    def of(self, sets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """All the steps of `sets`, and for each the position in `sets` that it is from."""
        counts = self.counts.take(sets)
        ends = np.cumsum(counts)
        owner = np.bincount(ends)[:-1].cumsum()  # np.repeat is slow for counts that are small
        shift = self.first.take(sets) - (ends - counts)
        return np.arange(len(owner)) + shift.take(owner), owner


class PointSets:
    """For every node, the grid points that the splits on the varied columns let through.

    `varied` holds positions in `trees.columns`, and `points` has a row for each of them.
    """

    def __init__(
        self, trees: Trees, varied: np.ndarray, points: np.ndarray, layout: Layout
    ) -> None:
        self._trees, self.varied, self.layout = trees, varied, layout
        self._points = points.take(layout.order.take(padded_positions(len(layout.order))), axis=1)

    @cached_property
    def _descended(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return descend(self._trees, self.varied, self._points)

    @property
    def splits(self) -> np.ndarray:
        """The nodes that split on the varied columns."""
        return self._descended[0]

    @property
    def sets(self) -> np.ndarray:
        """As bits, in the layout's order."""
        return self._descended[1]

    @property
    def set_of_node(self) -> np.ndarray:
        """0, which holds every point, unless the node lies below one of `splits`."""
        return self._descended[2]

    def going_right(self, splits: np.ndarray) -> np.ndarray:
        """For some of `splits`, the points that each would send right."""
        return _going_right(self._trees, splits, self.varied, self._points)

    @cached_property
    def is_varied(self) -> np.ndarray:
        """By node: whether it is among `splits`."""
        return flags_at(self.splits, len(self.set_of_node))

    @property
    def is_scattered(self) -> bool:
        """Whether the points are in a line along which the sets have many steps."""
        if self.layout.shape[0] > 1 or len(self.varied) < 2:
            return False
        edges = np.bitwise_count((self.sets ^ self.sets << np.uint64(1)) >> np.uint64(1))
        return bool(edges.sum() > _FEW_STEPS * len(self.sets))

    @cached_property
    def steps(self) -> Steps:
        return _line_steps(self.sets) if self.layout.shape[0] == 1 else self._grid_steps()

    @cached_property
    def runs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The sets of a line as runs of points: each one's start, stop, and next run or 0.

        Run i is the first of set i.
        """
        n_points, (n_sets, n_words) = len(self.layout.order), self.sets.shape
        # Most sets are a single run, whose ends are far quicker to find than every edge.
        words = np.ascontiguousarray(self.sets.T)
        starts = first_bits(words)
        stops = first_bits(~words & bits_from(starts, n_words))
        rest = words & bits_from(stops, n_words)
        following = np.zeros(n_sets, dtype=np.intp)
        if len(goes_on := np.flatnonzero(np.bitwise_or.reduce(rest) != 0)):
            first, counts, position, height = _line_steps(rest.T[goes_on])
            ups, is_last = np.flatnonzero(height > 0), np.zeros(len(position) + 1, dtype=bool)
            is_last[first + counts - 1] = True
            following[goes_on] = n_sets + np.searchsorted(ups, first)
            next_runs = (n_sets + 1 + np.arange(len(ups))) * ~(is_last[ups] | is_last[ups + 1])
            downs = np.where(is_last[ups], n_points, position.take(ups + 1, mode="clip"))
            starts, stops = np.append(starts, position[ups]), np.append(stops, downs)
            following = np.append(following, next_runs)
        return starts.clip(0, n_points), stops.clip(0, n_points), following

    def unreached(self) -> np.ndarray:
        """The children of `splits` that no point gets to."""
        # `any` is slow along so short an axis.
        empty = np.flatnonzero(reduce(np.bitwise_or, self.sets[1:].T) == 0)
        return self._trees.left.take(self.splits.take(empty >> 1)) + (empty & 1)

    def _grid_steps(self) -> Steps:
        distinct, renumbered = distinct_rows(self.sets)
        n_points = len(self.layout.order)
        cells, heights = [], []
        for chunk in chunks(len(distinct), _CHUNK_CELLS // n_points):
            membership = unpack(self.sets[distinct[chunk]], n_points)
            differences = self.layout.differences(membership).ravel()
            found = np.flatnonzero(differences != 0)
            cells.append(found + chunk.start * n_points)
            heights.append(differences[found])
        owner, position = np.divmod(np.concatenate(cells), n_points)
        counts = np.bincount(owner, minlength=len(distinct))
        first, height = np.cumsum(counts) - counts, np.concatenate(heights).astype(float)
        return Steps(first[renumbered], counts[renumbered], position, height)


def _going_right(
    trees: Trees, splits: np.ndarray, varied: np.ndarray, points: np.ndarray
) -> np.ndarray:
    by_column = dict(zip(varied.tolist(), points, strict=True))
    return right_bits(trees, splits, by_column.__getitem__, points.shape[1])


def descend(
    trees: Trees, varied: np.ndarray, points: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The splits on the `varied` columns, the sets of points that they make, and each node's set.

    The points fill whole words. Set 0 is all of them, and split i makes sets 2i + 1 and 2i + 2.
    """
    splits = trees.splits_on(varied)
    right = _going_right(trees, splits, varied, points)
    sets = np.empty((2 * len(splits) + 1, right.shape[1]), dtype=np.uint64)
    sets[0] = ALL_BITS
    made = whole_rows(sets)[1:].reshape(-1, 2)

    set_of_node = np.zeros(trees.n_nodes, dtype=np.int32)
    # Siblings lie side by side, so one wide number sets both.
    siblings = set_of_node[trees.n_trees :].view(np.int64)
    own_siblings = (trees.left.take(splits) - trees.n_trees) // 2
    own_sets = np.arange(1, len(sets), dtype=np.int32).view(np.int64)
    bounds, done = np.searchsorted(splits, trees.level_starts).tolist(), 0
    for parents, start, stop in zip(trees.splits_by_level, bounds, bounds[1:], strict=False):
        if start:
            inherited = siblings[done : done + len(parents)]
            np.multiply(set_of_node.take(parents), 2**32 + 1, out=inherited, dtype=np.int64)
        done += len(parents)
        if start < stop:
            arriving = sets.take(set_of_node.take(splits[start:stop]), axis=0)
            going_right = right[start:stop]
            going_right &= arriving
            arriving ^= going_right
            made[start:stop, 0], made[start:stop, 1] = map(whole_rows, (arriving, going_right))
            siblings[own_siblings[start:stop]] = own_sets[start:stop]
    return splits, sets, set_of_node


def box_steps(
    axes: Sequence[Steps], sets: Sequence[np.ndarray], weights: np.ndarray
) -> Iterator[tuple[list[np.ndarray], np.ndarray]]:
    """A few at a time, the steps of weighted boxes with a set on every axis: positions, heights."""
    for boxes in np.array_split(np.arange(len(weights)), 1 + len(weights) // _CHUNK_BOXES):
        positions: list[np.ndarray] = []
        heights = weights.take(boxes)
        for steps, own_sets in zip(axes, sets, strict=True):
            step, owner = steps.of(own_sets.take(boxes))
            positions = [*(earlier.take(owner) for earlier in positions), steps.position.take(step)]
            boxes, heights = boxes.take(owner), heights.take(owner) * steps.height.take(step)
        yield positions, heights


def box_sums(
    axes: Sequence[Steps], sets: Sequence[np.ndarray], weights: np.ndarray, shape: Sequence[int]
) -> np.ndarray:
    """At each position on the axes, the weight of the boxes that hold it."""
    sums = np.zeros(shape)
    for positions, heights in box_steps(axes, sets, weights):
        np.add.at(sums.reshape(-1), np.ravel_multi_index(positions, shape), heights)
    for axis in range(sums.ndim):
        sums.cumsum(axis, out=sums)
    return sums


def _line_steps(sets: np.ndarray) -> Steps:
    """A set steps up, then down, and so on, wherever a bit differs from the one before."""
    n_words, found = sets.shape[1], []
    for chunk in chunks(len(sets), _CHUNK_WORDS // n_words):
        words = sets[chunk].ravel()
        edges = np.empty_like(words)
        np.right_shift(words[:-1], np.uint64(WORD_BITS - 1), out=edges[1:])
        edges[::n_words] = 0
        edges |= words << np.uint64(1)
        edges ^= words
        filled = np.flatnonzero(edges != 0)
        bits = set_bits(edges.take(filled))
        found.append(
            (filled.take(bits // WORD_BITS) + chunk.start * n_words) * WORD_BITS
            + (bits & WORD_BITS - 1)
        )
    position = np.concatenate(found)
    owner = position // (n_words * WORD_BITS)
    position -= owner * (n_words * WORD_BITS)
    counts = np.bincount(owner, minlength=len(sets))
    first = np.cumsum(counts) - counts
    return Steps(first, counts, position, 1.0 - 2 * (np.arange(len(owner)) - first.take(owner) & 1))
