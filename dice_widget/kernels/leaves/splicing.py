"""Symmetric trees whose splits only the library can answer, as on CatBoost's categories.

A leaf's number has a bit for each split. A split sees a number only through a few borders, so
its bit is the same at all points on one side of those. The library is asked for the leaves at a
few points, often just the two ends, and the bits are spliced for all the others.
"""

from functools import reduce
from operator import or_
from typing import Any, TypeAlias

import numpy as np

from dice_widget.data.tables.base import Swap, Table
from dice_widget.kernels.protocol import Plan
from dice_widget.kernels.trees.bits import chunks
from dice_widget.models.forms.reading import LeafReading, Unreadable

_BLOCK_LEAVES = 2**23
_TRANSPOSED_ROWS = 256  # at a time, so that they stay in cache
#: Asking for the leaves at one point costs about as much as predicting this many.
_POINTS_PER_ASKING = 5

#: A tree, a point from which on its leaves are spliced anew, and the bits from each asking.
_Change: TypeAlias = tuple[int, int, np.ndarray]


class SplicingKernel:
    name = "trees"

    def __init__(self, reading: LeafReading) -> None:
        self._reading = reading
        self.n_scores = len(reading.offsets)
        self._depth = max(1, max(each.shape[1] - 1 for each in reading.values).bit_length())
        self._number = np.min_scalar_type(2**self._depth - 1)  # holds a leaf's
        self.block_rows = min(2**14, max(256, _BLOCK_LEAVES // len(reading.values)))

    def prepare(self, matrix: Table) -> Table:
        return matrix

    def kept_bytes(self, matrix: Any) -> int:
        return 2 * matrix.nbytes

    def is_worthwhile(self, n_rows: int, n_points: int, row_ns: float) -> bool:
        return n_points > 2 * _POINTS_PER_ASKING

    def plan(self, score: int, points: Any, varied: np.ndarray, *, kept: bool) -> Plan:
        if np.isin(varied, self._reading.categorical).any():
            raise Unreadable("each level of a category has statistics of its own")
        asked, masks = self._masks(points, varied)
        if len(asked) * _POINTS_PER_ASKING > len(points):
            raise Unreadable("predict is quicker for so few points")
        is_change = np.ones(masks.shape[1:], dtype=bool)
        is_change[:, 1:] = (masks[:, :, 1:] != masks[:, :, :-1]).any(axis=0)
        trees, at = np.nonzero(is_change)
        changes = list(zip(trees.tolist(), at.tolist(), masks[:, trees, at].T, strict=True))

        def run(rows: Table) -> np.ndarray:
            leaves = [
                self._leaves(rows, varied, points[point], bits.any(axis=1))
                for point, bits in zip(asked, masks, strict=True)
            ]
            steps = np.zeros((self.n_scores, len(points), rows.n_rows))
            steps[:, 0] = self._reading.offsets[:, None]
            self._add_steps(steps, changes, leaves)
            for point in range(1, len(points)):
                steps[:, point] += steps[:, point - 1]
            return steps

        return Plan(run, gives_all=True)

    def _add_steps(
        self, steps: np.ndarray, changes: list[_Change], leaves: list[dict[int, np.ndarray]]
    ) -> None:
        now, before = np.empty((2, self.n_scores, steps.shape[2]))
        for tree, point, masks in changes:
            parts = [own[tree] & mask for own, mask in zip(leaves, masks, strict=True) if mask]
            # Numbers are always in range. This mode is the quickest, and writes with no buffer.
            self._reading.values[tree].take(reduce(or_, parts), axis=1, out=now, mode="wrap")
            step = steps[:, point]
            step += np.subtract(now, before, out=before) if point else now
            now, before = before, now

    def _masks(self, points: np.ndarray, varied: np.ndarray) -> tuple[list[int], np.ndarray]:
        """The points to ask at, and the (asked, trees, points) bits to take from each."""
        borders = self._reading.borders[np.isin(self._reading.borders["column"], varied)]
        values = points[:, borders["column"]].T
        is_above = np.where(
            np.isnan(values), borders["missing_above"][:, None], values > borders["value"][:, None]
        )
        places = self._depth * borders["tree"] + borders["bit"]
        firsts = np.flatnonzero(np.diff(places, prepend=-1))
        trees, bits = np.divmod(places[firsts], self._depth)
        is_open = np.ones((len(firsts), len(points)), dtype=bool)
        asked: list[int] = []
        masks = []
        while not asked or is_open.any():
            asked.append(int(is_open.sum(axis=0).argmax()))
            differs = np.logical_or.reduceat(is_above != is_above[:, asked[-1:]], firsts)
            by_bit = np.zeros((self._depth, len(self._reading.values), len(points)), self._number)
            by_bit[bits, trees] = (is_open > differs) << bits[:, None]
            masks.append(np.bitwise_or.reduce(by_bit))
            is_open &= differs
        masks[0] = ~reduce(or_, masks[1:], np.zeros_like(masks[0]))
        return asked, np.array(masks)

    def _leaves(
        self, rows: Table, varied: np.ndarray, point: np.ndarray, is_wanted: np.ndarray
    ) -> dict[int, np.ndarray]:
        """By tree, each row's leaf at the encoded point."""
        every = np.arange(rows.n_rows)
        swaps = [Swap(rows.filled(at, point[[at]]), (at,), 0 * every) for at in varied.tolist()]
        first, last = np.flatnonzero(is_wanted)[[0, -1]].tolist()
        leaves = self._reading.leaves(rows.build(every, swaps), first, last + 1)
        by_tree = np.empty(leaves.shape[::-1], self._number)
        for chunk in chunks(len(leaves), _TRANSPOSED_ROWS):
            by_tree[:, chunk] = leaves[chunk].astype(self._number).T
        return dict(enumerate(by_tree, first))
