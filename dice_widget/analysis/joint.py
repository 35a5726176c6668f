"""The two-way PDP of a pair of features, and how much of it is interaction."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

from dice_widget.analysis.core.curves import read_only, totals
from dice_widget.analysis.core.sampling import by_weight
from dice_widget.analysis.core.subject import Subject
from dice_widget.data.grids.grid import Grid
from dice_widget.data.tables.base import Floats, Swap, Sweep
from dice_widget.kernels.progress import step
from dice_widget.models.model import Scale

PAIR_RESOLUTION = 30
MAX_PAIR_POINTS = 40_000
#: H² costs the square of this in predictions, three times over.
_H2_ROWS = 600
_CELLS_AT_ONCE = 10_000_000


@dataclass(frozen=True, eq=False)
class Joint:
    """The joint effect of two features, with A and B grid points.

    Attributes
    ----------
    pdp : ndarray of shape (A, B)
        The mean prediction with both features set.
    interaction : ndarray of shape (A, B)
        What is left of `pdp` after each feature's own PDP is taken off.
    density : ndarray of shape (A, B)
        The share of rows that lie nearest to each cell.
    h2 : float
        Friedman's H²: the share of the pair's joint effect that is interaction, over the rows.
    quantity : str
        What `pdp` shows.
    """

    axes: tuple[Grid, Grid] = field(repr=False)
    pdp: Floats = field(repr=False)
    interaction: Floats = field(repr=False)
    density: Floats = field(repr=False)
    h2: float
    quantity: str

    @property
    def features(self) -> tuple[Hashable, ...]:
        return tuple(axis.feature.name for axis in self.axes)

    @property
    def grids(self) -> tuple[np.ndarray, ...]:
        return tuple(axis.values for axis in self.axes)


def require_pair(subject: Subject, first: Grid, second: Grid) -> None:
    if first.feature.name == second.feature.name:
        raise ValueError(f"A pair needs two features, and both are {first.feature.name!r}.")
    if len(first) * len(second) > MAX_PAIR_POINTS:
        raise ValueError(f"A pair may have {MAX_PAIR_POINTS:,} grid points. Lower grid_resolution.")


def joint_effect(subject: Subject, first: Grid, second: Grid, output: int, scale: Scale) -> Joint:
    require_pair(subject, first, second)
    dataset = subject.dataset
    own = []
    for index, grid in enumerate((first, second)):
        with step(0, 3), step(index, 2):
            own.append(subject.curves(grid, output, scale))
    with step(1, 3):
        pdp = _two_way(subject, first, second, output, scale)
    with step(2, 3):
        h2 = _h_squared(subject, first, second, output, scale, own[0].noise)

    rows, columns = first.nearest(dataset.rows), second.nearest(dataset.rows)
    cells = np.where((rows >= 0) & (columns >= 0), rows * len(second) + columns, -1)
    density = totals(cells, dataset.weights, pdp.size).reshape(pdp.shape)
    interaction = pdp - own[0].pdp[:, None] - own[1].pdp
    interaction -= np.average(interaction, weights=density if density.any() else None)
    if np.abs(interaction).max() <= 4 * own[0].noise:
        interaction[:] = 0
    quantity = subject.quantity(output, scale)
    return Joint(
        (first, second), read_only(pdp), read_only(interaction), read_only(density), h2, quantity
    )


def _two_way(subject: Subject, first: Grid, second: Grid, output: int, scale: Scale) -> Floats:
    table, weights = subject.dataset.table, subject.dataset.weights
    across, down = (grid.sweep.thinned(np.arange(len(grid))) for grid in (first, second))
    sweep = across.crossed(down)
    n_parts = -(-table.n_rows * sweep.points.n_rows // _CELLS_AT_ONCE)
    total = np.zeros(sweep.points.n_rows)
    for index, members in enumerate(np.array_split(np.arange(table.n_rows), n_parts)):
        part = table.take(members) if n_parts > 1 else table
        with step(index, n_parts):
            total += weights[members] @ subject.sweep(part, sweep, output, scale, first, second)
    return total.reshape(len(first), len(second))


def _h_squared(
    subject: Subject, first: Grid, second: Grid, output: int, scale: Scale, noise: float
) -> float:
    """From partial dependence at the rows' own values, so that the grid plays no part."""
    dataset = subject.dataset
    table, weights = dataset.table, dataset.weights
    if table.n_rows > _H2_ROWS:
        table = table.take(by_weight(weights, _H2_ROWS, np.random.default_rng(dataset.seed)))
        weights = np.full(_H2_ROWS, 1 / _H2_ROWS)

    def centred_dependence(index: int, *grids: Grid) -> Floats:
        columns = tuple(column for grid in grids for column in grid.feature.columns)
        every = np.arange(table.n_rows)
        points = table.take(np.zeros_like(every), [Swap(table, columns, every)])
        with step(index, 3):
            means = weights @ subject.sweep(table, Sweep(points, columns), output, scale, *grids)
        return means - weights @ means

    both = centred_dependence(0, first, second)
    interaction = both - centred_dependence(1, first) - centred_dependence(2, second)
    excess, total = weights @ interaction**2, weights @ both**2
    return float(excess / total) if min(excess, total) > (4 * noise) ** 2 else 0.0
