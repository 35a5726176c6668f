"""Which other features make the curves disagree, found by shuffling them."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np

from dice_widget.analysis.curves import Curves
from dice_widget.analysis.sampling import by_weight, thinned
from dice_widget.analysis.subject import Subject
from dice_widget.analysis.verdict import is_in_doubt
from dice_widget.data.table import Floats, Swap
from dice_widget.kernels.progress import step

_LEAST_SHARE = 0.03
_POINTS = 24
_ROWS = 1000
_SCREENING_ROWS = 200
_FINALISTS = 12
_SCREENED_AT_ONCE = 48


def partner_shares(
    subject: Subject, curves: Curves, stretch: slice | None = None
) -> dict[Hashable, float]:
    """The share of the disagreement that each partner accounts for, largest first."""
    if not is_in_doubt(subject, curves):
        return {}
    start, stop, _ = (stretch or slice(None)).indices(len(curves.grid))
    return curves.remember(("partners", start, stop), lambda: _rank(subject, curves, start, stop))


def _rank(subject: Subject, curves: Curves, start: int, stop: int) -> dict[Hashable, float]:
    names = [name for name in subject.dataset.varying if name != curves.grid.feature.name]
    while len(names) > _FINALISTS:
        count = min(len(names), _SCREENED_AT_ONCE)
        blocks = [names[first::count] for first in range(count)]
        shares = _shares(subject, curves, start, stop, blocks, _SCREENING_ROWS)
        best = np.argsort(-shares, kind="stable")[:_FINALISTS]
        names = [name for index in best if shares[index] > 0 for name in blocks[index]]
    shares = _shares(subject, curves, start, stop, [[name] for name in names], _ROWS)
    order = np.argsort(-shares, kind="stable")
    return {names[index]: float(shares[index]) for index in order if shares[index] >= _LEAST_SHARE}


def _shares(
    subject: Subject, curves: Curves, start: int, stop: int, blocks: list[list[Hashable]], size: int
) -> Floats:
    dataset = subject.dataset
    points, density = thinned(curves.density[start:stop], _POINTS)
    points = points + start
    rng = np.random.default_rng(dataset.seed)
    members = by_weight(curves.weights, size, rng)
    rows = curves.rows[members]
    own = curves.ice[np.ix_(members, points)]

    def mean_square(deviations: Floats) -> float:
        centred = deviations - (deviations @ density)[:, None]
        return float(np.mean(centred**2 @ density))

    disagreement = mean_square(own - own.mean(axis=0))
    shares = np.zeros(len(blocks))
    if disagreement <= curves.noise**2:
        return shares
    sweep = curves.grid.sweep.thinned(points)
    for index, block in enumerate(blocks):
        columns = tuple(column for name in block for column in dataset.columns[name])
        shuffled = dataset.full.take(rows, [Swap(dataset.full, columns, np.roll(rows, 1))])
        with step(index, len(blocks)):
            ice = subject.sweep(shuffled, sweep, curves.output, curves.scale, curves.grid)
        shares[index] = mean_square(ice - own) / 2 / disagreement
    return shares
