"""Every feature's PDP and every pair's interaction at the rows' own values, from the leaves.

A leaf asks one condition of each feature on its path. To the PDP of some features it adds its
value, times the weight of the rows that meet all its other conditions, wherever theirs hold. So
it is enough to know which rows fail none, one or two of a leaf's conditions.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from math import prod

import numpy as np

from dice_widget.data.memory import Remembering, remembered
from dice_widget.kernels.progress import report
from dice_widget.kernels.trees.bits import (
    WORD_BITS,
    BitWeights,
    chunks,
    padded_positions,
    present_bits,
    whole_rows,
)
from dice_widget.kernels.trees.points import Layout, PointSets, Steps, box_steps, box_sums, descend
from dice_widget.models.forms.ensemble import Ensemble

_TABLE_CELLS = 2**21
_CHUNK_WORDS = 2**15


@dataclass(frozen=True)
class _Conditions:
    """What the leaves that split on one feature ask of it."""

    leaves: np.ndarray  # ascending
    sets: np.ndarray  # by leaf: its row of `failing`
    failing: np.ndarray  # the background rows that fail each condition, as bits


@dataclass(frozen=True)
class _Axis:
    """The same conditions as steps along the points, which are put in order and binned."""

    steps: Steps
    bin_of_point: np.ndarray
    n_bins: int


class LeafPairs(Remembering):
    """
    Parameters
    ----------
    columns : dict
        By feature: its positions in `trees.columns`. Each of those belongs to one feature.
    background, points : ndarray of shape (columns, rows)
        The rows to average over, and those at whose values the averages are wanted.
    weights : ndarray of shape (background rows,)
    """

    def __init__(
        self,
        ensemble: Ensemble,
        columns: Mapping[Hashable, np.ndarray],
        background: np.ndarray,
        weights: np.ndarray,
        points: np.ndarray,
    ) -> None:
        self._trees, self._columns, self._points = ensemble.trees, columns, points
        leaves = np.flatnonzero(self._trees.is_leaf & (ensemble.values != 0))
        self._values = ensemble.values.take(leaves)
        self._weights = BitWeights(weights, WORD_BITS)
        self._conditions: dict[Hashable, _Conditions] = {}

        padded = padded_positions(background.shape[1])
        # The rows that fail at least one, two and three of each leaf's conditions.
        at_least = [np.tile(~present_bits(len(weights)), (len(leaves), 1)) for _ in range(3)]
        for index, (name, own) in enumerate(columns.items()):
            report(index / len(columns))
            _, meeting, set_of_node = descend(self._trees, own, background[own][:, padded])
            sets = set_of_node.take(leaves)
            below = np.flatnonzero(sets).astype(np.int32)
            self._conditions[name] = _Conditions(
                below, sets.take(below), np.invert(meeting, out=meeting)
            )
            _count_failures(at_least, self._conditions[name])
        one, two, three = at_least
        self._fail_two = np.bitwise_xor(two, three, out=three)
        self._fail_one = np.bitwise_xor(one, two, out=two)
        self._reaching = self._weight_failing(np.invert(one, out=one), np.arange(len(leaves)))

    def one_way(self, name: Hashable) -> np.ndarray:
        """The feature's PDP at each point, up to a constant."""
        if name not in self._conditions:
            return np.zeros(self._points.shape[1])
        return self._one_way_by_bin(name).take(self._axis(name).bin_of_point)

    def interaction(self, first: Hashable, second: Hashable) -> np.ndarray | None:
        """The two-way PDP less both one-way PDPs, up to a constant. None if no leaf has both."""
        if first not in self._conditions or second not in self._conditions:
            return None
        one, other = self._conditions[first], self._conditions[second]
        place = np.full(len(self._values), -1, dtype=np.int32)
        place[other.leaves] = np.arange(len(other.leaves), dtype=np.int32)
        place = place.take(one.leaves)
        mine = np.flatnonzero(place >= 0)
        if len(mine) == 0:
            return None
        theirs, leaves = place.take(mine).astype(np.intp), one.leaves.take(mine).astype(np.intp)
        across, down = one.sets.take(mine), other.sets.take(theirs)

        only_both = self._weight_failing(self._fail_two, leaves, (one, across), (other, down))
        reaching = self._reaching.take(leaves)
        by_first = reaching + self._failing_alone(first).take(mine)
        by_second = reaching + self._failing_alone(second).take(theirs)
        by_both = by_first + by_second - reaching + only_both

        values = self._values.take(leaves)
        # Set 0 holds every point, so a one-way term is a box that spans the other axis.
        rows, columns = (
            np.bincount(across, by_first * values),
            np.bincount(down, by_second * values),
        )
        across = np.concatenate([across, np.arange(len(rows)), np.zeros(len(columns), dtype=int)])
        down = np.concatenate([down, np.zeros(len(rows), dtype=int), np.arange(len(columns))])
        weights = np.concatenate([by_both * values, -rows, -columns])
        kept, axes = np.flatnonzero(weights != 0), (self._axis(first), self._axis(second))
        own_sets = [across.take(kept), down.take(kept)]
        boxes = [axis.steps for axis in axes], own_sets, weights.take(kept)
        shape = [axis.n_bins for axis in axes]
        if prod(shape) <= 4 * len(kept):  # a table of all bins is then smaller than the steps
            return box_sums(*boxes, shape)[axes[0].bin_of_point, axes[1].bin_of_point]
        parts = [(*positions, heights) for positions, heights in box_steps(*boxes)]
        return _at_points(axes, *map(np.concatenate, zip(*parts, strict=True)))

    @remembered
    def _one_way_by_bin(self, name: Hashable) -> np.ndarray:
        own, axis = self._conditions[name], self._axis(name)
        weights = self._reaching.take(own.leaves) + self._failing_alone(name)
        weights *= self._values.take(own.leaves)
        return box_sums([axis.steps], [own.sets], weights, [axis.n_bins])

    @remembered
    def _failing_alone(self, name: Hashable) -> np.ndarray:
        """By leaf that splits on the feature: the weight of the rows that fail only that."""
        own = self._conditions[name]
        return self._weight_failing(self._fail_one, own.leaves, (own, own.sets))

    def _weight_failing(
        self, rows: np.ndarray, leaves: np.ndarray, *conditions: tuple[_Conditions, np.ndarray]
    ) -> np.ndarray:
        """For some leaves, the weight of those of their `rows` that fail all the given sets."""
        weights = np.empty(len(leaves))
        for chunk in chunks(len(leaves), _CHUNK_WORDS // rows.shape[1]):
            failing = rows.take(leaves[chunk], axis=0)
            for own, sets in conditions:
                failing &= own.failing.take(sets[chunk], axis=0)
            weights[chunk] = self._weights.of_sets(failing)
        return weights

    @remembered
    def _axis(self, name: Hashable) -> _Axis:
        values = self._points[self._columns[name]]
        sets = PointSets(self._trees, self._columns[name], values, Layout.line(values))
        bin_of_place, n_bins = _binned(sets.steps.position, values.shape[1])
        bin_of_point = np.empty_like(bin_of_place)
        bin_of_point[sets.layout.order] = bin_of_place
        steps = sets.steps._replace(position=bin_of_place.take(sets.steps.position))
        return _Axis(steps, bin_of_point, n_bins)


def _count_failures(at_least: list[np.ndarray], conditions: _Conditions) -> None:
    for chunk in chunks(len(conditions.leaves), _CHUNK_WORDS // at_least[0].shape[1]):
        leaves = conditions.leaves[chunk].astype(np.intp)
        failing = conditions.failing.take(conditions.sets[chunk], axis=0)
        one, two, three = (plane.take(leaves, axis=0) for plane in at_least)
        three |= two & failing
        two |= one & failing
        one |= failing
        for plane, counted in zip(at_least, (one, two, three), strict=True):
            whole_rows(plane)[leaves] = whole_rows(counted)


def _binned(positions: np.ndarray, count: int) -> tuple[np.ndarray, int]:
    """Number `count` places so that a new bin starts at each of `positions`."""
    is_start = np.zeros(count, dtype=bool)
    is_start[positions] = is_start[0] = True
    bins = is_start.cumsum() - 1
    return bins, int(bins[-1]) + 1


def _at_points(
    axes: tuple[_Axis, _Axis], across: np.ndarray, down: np.ndarray, heights: np.ndarray
) -> np.ndarray:
    """For each point, the sum of the steps at or before its bins on both axes."""
    (rows, n_rows), (columns, n_columns) = (
        _binned(across, axes[0].n_bins),
        _binned(down, axes[1].n_bins),
    )
    if n_rows * n_columns > _TABLE_CELLS:
        # Steps that are close on one axis need a smaller table.
        is_low = rows.take(across) < n_rows // 2
        low, high = ((across[half], down[half], heights[half]) for half in (is_low, ~is_low))
        return _at_points(axes, *low) + _at_points(axes, *high)
    rows *= n_columns
    cells = rows.take(across)
    cells += columns.take(down)
    table = np.bincount(cells, heights, n_rows * n_columns).reshape(n_rows, n_columns)
    table.cumsum(axis=1, out=table).cumsum(axis=0, out=table)
    return table.take(rows.take(axes[0].bin_of_point) + columns.take(axes[1].bin_of_point))
