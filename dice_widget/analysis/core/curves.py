"""An ICE matrix with its rows and grid, and how far its curves are from parallel."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dice_widget.data.grids.grid import Grid
from dice_widget.data.memory import Remembering
from dice_widget.data.tables.base import Floats, Ints
from dice_widget.models.model import Scale

_BLOCK_CELLS = 1 << 16


def row_blocks(ice: Floats) -> Iterator[slice]:
    """Slices of rows that fit the processor's cache, so that no temporary is as large as `ice`."""
    size = max(16, _BLOCK_CELLS // ice.shape[1])
    return (slice(start, start + size) for start in range(0, len(ice), size))


def read_only(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array


def totals(places: Ints, weights: Floats, size: int) -> Floats:
    """The weight at each of `size` places. A row at -1 is at none."""
    return np.bincount(places + 1, weights, size + 1)[1:].astype(np.float64)


def centred(lines: Floats, density: Floats) -> Floats:
    """Take each line's weighted mean off it, in place."""
    lines -= (lines @ density)[..., None]
    return lines


@dataclass(frozen=True, eq=False)
class Curves(Remembering):
    """
    Attributes
    ----------
    swept : ndarray of shape (n, G) or (n, G + 1)
        The predictions, with those for "missing" last if the grid has such a point.
    rows : ndarray of shape (n,)
        Positions in X, ascending.
    weights : ndarray of shape (n,)
        Summing to 1.
    epsilon : float
        The spacing of the floats that the model predicts in.
    """

    grid: Grid
    swept: Floats
    rows: Ints
    weights: Floats
    output: int
    scale: Scale
    kernel: str
    epsilon: float

    def __post_init__(self) -> None:
        for array in (self.swept, self.rows, self.weights):
            read_only(array)

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self.__post_init__()  # copied arrays can be written to

    @property
    def nbytes(self) -> int:
        points = self.grid.sweep.points  # whole rows of X, which count on a wide table
        return self.swept.nbytes + self.weights.nbytes + points.n_rows * points.bytes_per_row

    @property
    def ice(self) -> Floats:
        return self.swept[:, : len(self.grid)]

    @property
    def missing_ice(self) -> Floats | None:
        return self.swept[:, -1] if self.grid.has_missing else None

    @cached_property
    def pdp(self) -> Floats:
        return read_only((self.weights @ self.swept)[: len(self.grid)])

    @cached_property
    def density(self) -> Floats:
        """The share of rows whose own value lies nearest to each grid point."""
        shares = totals(self.grid.nearest(self.rows), self.weights, len(self.grid))
        if np.count_nonzero(shares) < 2:
            # A grid that misses the data would otherwise call every effect negligible.
            shares = np.ones(len(self.grid))
        return read_only(shares / shares.sum())

    @cached_property
    def noise(self) -> float:
        """Differences below this are the model's rounding."""
        size = max(self.swept.max(), -self.swept.min())
        return float(size * max(4 * self.epsilon, 1e-13))

    @cached_property
    def hidden(self) -> float:
        """Mean R²: the variance of the centred curves around the centred PDP."""
        total = 0.0
        for block in row_blocks(self.ice):
            residuals = centred(self.ice[block] - self.pdp, self.density)
            squares = np.square(residuals, out=residuals)
            total += float(self.weights[block] @ squares @ self.density)
        return total if total > self.noise**2 else 0.0

    @cached_property
    def importance(self) -> float:
        shown = self.density @ centred(self.pdp.copy(), self.density) ** 2
        total = float(np.sqrt(shown + self.hidden))
        return total if total > self.noise else 0.0

    @property
    def missed_share(self) -> float:
        return min(1.0, self.hidden / self.importance**2) if self.importance else 0.0

    def members(self, positions: Ints) -> Ints:
        """Which of these curves belong to the rows of X at `positions`."""
        return np.flatnonzero(np.isin(self.rows, positions))

    def subset(self, members: Ints) -> Curves:
        return replace(
            self,
            swept=self.swept[members],
            rows=self.rows[members],
            weights=normalised(self.weights[members]),
        )


def normalised(weights: Floats) -> Floats:
    """Weights that sum to 1. Rows that all weigh nothing count alike."""
    total = weights.sum()
    return weights / total if total else np.full(len(weights), 1 / len(weights))
