"""An ICE matrix with its rows and grid, and how far its curves are from parallel."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dice_widget.data.broadcasting import unbuffered
from dice_widget.data.grids.grid import Grid
from dice_widget.data.memory import Remembering
from dice_widget.data.tables.base import Floats, Ints, read_only
from dice_widget.models.model import Scale

_BLOCK_CELLS = 1 << 16


def row_blocks(ice: Floats) -> Iterator[slice]:
    """Slices of rows that fit the processor's cache, so that no temporary is as large as `ice`."""
    size = max(16, _BLOCK_CELLS // ice.shape[1])
    return (slice(start, start + size) for start in range(0, len(ice), size))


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
    counts : ndarray of shape (G,)
        The rows, or their weight, whose own value lies nearest to each point. A sample has the
        counts of all X, since it may miss a rare level.
    epsilon : float
        The spacing of the floats that the model predicts in.
    """

    grid: Grid
    swept: Floats
    rows: Ints
    weights: Floats
    counts: Floats
    output: int
    scale: Scale
    kernel: str
    epsilon: float

    def __post_init__(self) -> None:
        for array in (self.swept, self.rows, self.weights, self.counts):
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
        # `@` would wake BLAS's threads, whose spinning then stalls a booster's own for 100 ms.
        return read_only(np.einsum("i,ij->j", self.weights, self.ice))

    @cached_property
    def density(self) -> Floats:
        """The share of rows whose own value lies nearest to each grid point."""
        shares = self.counts
        if np.count_nonzero(shares) < 2:
            # A grid that misses the data would otherwise call every effect negligible.
            shares = np.ones(len(self.grid))
        return read_only(shares / shares.sum())

    @cached_property
    def noise(self) -> float:
        """Differences below this are the model's rounding."""
        size = max(self.swept.max(), -self.swept.min())
        return float(size * max(4 * self.epsilon, 1e-13))

    def residual_blocks(self) -> Iterator[tuple[slice, Floats]]:
        """A few rows at a time, and their centred curves less the centred PDP, as a new array."""
        for block in row_blocks(self.ice):
            yield block, centred(self.ice[block] - self.pdp, self.density)

    @cached_property
    @unbuffered()
    def _moments(self) -> tuple[Floats, Floats]:
        departures, products = np.empty((2, len(self.rows)))
        along = self.density * self.centred_pdp
        for block, residuals in self.residual_blocks():
            products[block] = residuals @ along
            departures[block] = np.square(residuals, out=residuals) @ self.density
        return departures, products

    @property
    def departures(self) -> Floats:
        """(n,) Each row's mean R²: how far its centred curve lies from the centred PDP."""
        return self._moments[0]

    @property
    def agreements(self) -> Floats:
        """(n,) The mean product of each centred curve and the centred PDP."""
        return self._moments[1] + self.shown

    @cached_property
    def centred_pdp(self) -> Floats:
        return read_only(centred(self.pdp.copy(), self.density))

    @cached_property
    def shown(self) -> float:
        """The variance of the PDP."""
        return float(self.density @ self.centred_pdp**2)

    @cached_property
    def hidden(self) -> float:
        """Mean R², the disagreement: the variance of the centred curves around the centred PDP."""
        total = float(self.weights @ self.departures)
        return total if total > self.noise**2 else 0.0

    @cached_property
    def importance(self) -> float:
        total = float(np.sqrt(self.shown + self.hidden))
        return total if total > self.noise else 0.0

    @property
    def missed_share(self) -> float:
        return min(1.0, self.hidden / self.importance**2) if self.importance else 0.0

    def members(self, positions: Ints) -> Ints:
        """Which of these curves belong to the rows of X at `positions`."""
        return np.flatnonzero(np.isin(self.rows, positions))

    def subset(self, members: Ints, full_weights: Floats | None = None) -> Curves:
        """The curves of some rows, counted by `full_weights`, which has one for each row of X."""
        rows = self.rows[members]
        counted = np.ones(len(rows)) if full_weights is None else full_weights[rows]
        return replace(
            self,
            swept=self.swept[members],
            rows=rows,
            counts=totals(self.grid.nearest(rows), counted, len(self.grid)),
            weights=normalised(self.weights[members]),
        )


def normalised(weights: Floats) -> Floats:
    """Weights that sum to 1. Rows that all weigh nothing count alike."""
    total = weights.sum()
    return weights / total if total else np.full(len(weights), 1 / len(weights))
