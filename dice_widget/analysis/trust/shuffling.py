"""How much the curves change shape when some columns are taken from other rows."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from dice_widget.analysis.core.curves import Curves, centred, row_blocks
from dice_widget.analysis.core.sampling import by_weight, key_points
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.core.usage import stacked
from dice_widget.data.grids.grid import Stretch
from dice_widget.data.tables.base import Floats, Ints, Table
from dice_widget.kernels.progress import step

_BYTES_AT_ONCE = 32 << 20
_BLOCKS_AT_ONCE = 16


class Shuffler:
    """Measures on one stretch of the grid.

    Attributes
    ----------
    disagreement : float
        Mean R² on that stretch.
    """

    def __init__(self, subject: Subject, curves: Curves, stretch: Stretch) -> None:
        self._subject, self._curves = subject, curves
        is_single = len(stretch) == 1
        # One point has no shape, so it is measured against the row's whole curve.
        self._points, self._density = key_points(
            curves, slice(None) if is_single else list(stretch)
        )
        self._focus = self._density
        if is_single:
            self._focus = np.eye(len(self._points))[np.abs(self._points - stretch[0]).argmin()]
        pdp = curves.pdp[self._points]
        self._departures = np.concatenate(
            [
                self._sizes(curves.ice[rows][:, self._points] - pdp)
                for rows in row_blocks(curves.ice)
            ]
        )
        self.disagreement = float(curves.weights @ self._departures)

    def shares(self, blocks: Sequence[tuple[int, ...]], size: int) -> Floats:
        """The share of the disagreement due to each block of columns, from `size` pairs of rows."""
        curves, full = self._curves, self._subject.dataset.full
        rng = np.random.default_rng(self._subject.dataset.seed)
        # Rows with unusual curves are drawn more often and count for less, so that a partner
        # which acts on few rows is not missed.
        odds = (1 + self._departures / self.disagreement) / 2
        members, donors = (by_weight(curves.weights * odds, size, rng) for _ in range(2))
        weights = 1 / (odds[members] * odds[donors] * size)
        own = curves.ice[np.ix_(members, self._points)]
        pairs = full.take(curves.rows[np.append(members, donors)])

        bytes_per_block = size * (full.bytes_per_row + own[0].nbytes)
        at_once = int(np.clip(_BYTES_AT_ONCE // bytes_per_block, 1, _BLOCKS_AT_ONCE))
        batches = [blocks[first : first + at_once] for first in range(0, len(blocks), at_once)]
        changes: list[float] = []
        for index, batch in enumerate(batches):
            with step(index, len(batches)):
                rows = np.tile(curves.rows[members], len(batch))
                ice = self._ice(stacked(pairs, batch), rows).reshape(len(batch), *own.shape)
            changes.extend(self._sizes(ice - own) @ weights)
        return np.array(changes) / 2 / self.disagreement

    def _ice(self, table: Table, rows: Ints) -> Floats:
        curves = self._curves
        sweep = curves.grid.sweep.thinned(self._points)
        return self._subject.sweep(
            table, sweep, curves.output, curves.scale, curves.grid, rows=rows
        )

    def _sizes(self, differences: Floats) -> Floats:
        """The mean square of each difference between curves, apart from a shift."""
        return centred(differences, self._density) ** 2 @ self._focus
