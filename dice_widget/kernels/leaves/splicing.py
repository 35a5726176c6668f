"""Symmetric trees whose splits only the library can answer, as on CatBoost's categories.

A leaf's number has a bit for each split. A split sees a number only through a few borders, so
its bit is the same at all points on one side of those. The library is asked for the leaves at a
few points, often just the two ends, and the bits are spliced for all the others.
"""

from typing import Any

import numpy as np

from dice_widget.data.tables.base import Swap, Table
from dice_widget.kernels.protocol import Plan
from dice_widget.models.forms.reading import LeafReading, Unreadable

_BLOCK_LEAVES = 2**22
#: Asking for the leaves at one point costs about as much as predicting this many.
_POINTS_PER_ASKING = 5


class SplicingKernel:
    name = "trees"

    def __init__(self, reading: LeafReading) -> None:
        self._reading = reading
        self.n_scores = len(reading.offsets)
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
        changes = np.count_nonzero(np.diff(masks, axis=1, prepend=-1), axis=2)

        def run(rows: Table) -> np.ndarray:
            leaves = [
                self._leaves(rows, varied, points[point], masks[:, :, at].max(axis=1))
                for at, point in enumerate(asked)
            ]
            steps = np.zeros((self.n_scores, len(points), rows.n_rows))
            steps[:, 0] = self._reading.offsets[:, None]
            for tree, values in enumerate(self._reading.values):
                before = None
                for point in np.flatnonzero(changes[tree]).tolist():
                    bits = enumerate(masks[tree, point].tolist())
                    now = values.take(
                        sum(leaves[at][tree] & own for at, own in bits if own), axis=1
                    )
                    steps[:, point] += now if before is None else now - before
                    before = now
            for point in range(1, len(points)):
                steps[:, point] += steps[:, point - 1]
            return steps

        return Plan(run, gives_all=True)

    def _masks(self, points: np.ndarray, varied: np.ndarray) -> tuple[list[int], np.ndarray]:
        """The points to ask at, and the (trees, points, asked) bits to take from each."""
        borders = self._reading.borders[np.isin(self._reading.borders["column"], varied)]
        values = points[:, borders["column"]].T
        is_above = np.where(
            np.isnan(values), borders["missing_above"][:, None], values > borders["value"][:, None]
        )
        splits, split_of = np.unique(borders[["tree", "bit"]], return_inverse=True)
        source = np.full((len(splits), len(points)), -1)
        asked: list[int] = []
        while not asked or (source < 0).any():
            point = int((source < 0).sum(axis=0).argmax())
            differs = np.zeros(source.shape, dtype=bool)
            np.logical_or.at(differs, split_of, is_above != is_above[:, [point]])
            source[(source < 0) & ~differs] = len(asked)
            asked.append(point)
        masks = np.zeros((len(self._reading.values), len(points), len(asked)), dtype=np.int32)
        at = splits["tree"][:, None], np.arange(len(points)), source
        np.add.at(masks, at, 1 << splits["bit"][:, None])
        masks[:, :, 0] = 0xFFFF - masks[:, :, 1:].sum(axis=2)
        return asked, masks

    def _leaves(
        self, rows: Table, varied: np.ndarray, point: np.ndarray, wanted_bits: np.ndarray
    ) -> dict[int, np.ndarray]:
        """By tree, each row's leaf at the encoded point."""
        every = np.arange(rows.n_rows)
        swaps = [Swap(rows.filled(at, point[[at]]), (at,), 0 * every) for at in varied.tolist()]
        first, last = np.flatnonzero(wanted_bits)[[0, -1]].tolist()
        leaves = self._reading.leaves(rows.build(every, swaps), first, last + 1)
        return dict(enumerate(np.ascontiguousarray(leaves.astype(np.uint16).T), first))
