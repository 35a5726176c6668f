"""Which other features make the curves disagree, found by shuffling them."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator

import numpy as np

from dice_widget.analysis.core.curves import Curves
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.trust.shuffling import Shuffler
from dice_widget.analysis.trust.verdict import is_in_doubt
from dice_widget.data.grids.grid import Stretch
from dice_widget.data.memory import remembered
from dice_widget.data.tables.base import Floats
from dice_widget.kernels.progress import step

#: Below this a feature is no partner.
LEAST_SHARE = 0.04
#: A block of features stays in the running at a much lower share, as its sample is small.
_SCREENING_SHARE = LEAST_SHARE / 3
_MOST_SURVIVORS = math.ceil(1 / LEAST_SHARE)
_FIRST_BLOCKS = 16
_PARTS = 5
_PAIRS = 800
_SCREENING_PAIRS = 128

Block = list[Hashable]


def partner_shares(
    subject: Subject, curves: Curves, stretch: Stretch | None = None
) -> dict[Hashable, float]:
    """The share of the disagreement that each partner accounts for, largest first."""
    if not is_in_doubt(subject, curves):
        return {}
    return dict(_rank(subject, curves, stretch or tuple(range(len(curves.grid)))))


@remembered
def _rank(subject: Subject, curves: Curves, stretch: Stretch) -> dict[Hashable, float]:
    dataset, shuffler = subject.dataset, Shuffler(subject, curves, stretch)
    if shuffler.disagreement <= curves.noise**2:
        return {}
    names = [name for name in dataset.varying if name != curves.grid.feature.name]
    with step(0, 2):
        if len(names) > _FIRST_BLOCKS // 2:
            names = _screened(subject, shuffler, names)
    # A model that is slow enough to need a small table gets few pairs too.
    size = int(np.clip(2 * len(curves.rows), 2 * _SCREENING_PAIRS, _PAIRS))
    with step(1, 2):
        shares = _shares(subject, shuffler, [[name] for name in names], size)
    return {names[at]: float(shares[at]) for at in _best(shares, LEAST_SHARE)}


def _screened(subject: Subject, shuffler: Shuffler, names: Block) -> Block:
    """Shuffle features in blocks, and look inside only the blocks that change the curves."""
    blocks = list(_parts(names, _FIRST_BLOCKS))
    n_rounds = 1
    while len(blocks[0]) > _PARTS ** (n_rounds - 1):
        n_rounds += 1
    for index in range(n_rounds):
        with step(index, n_rounds):
            shares = _shares(subject, shuffler, blocks, _SCREENING_PAIRS)
        survivors = _best(shares, _SCREENING_SHARE)[:_MOST_SURVIVORS]
        blocks = [part for at in survivors for part in _parts(blocks[at], _PARTS)]
    return [name for block in blocks for name in block]


def _parts(names: Block, count: int) -> Iterator[Block]:
    """Neighbours go to different parts: they are often alike, and could cancel each other."""
    return (names[first::count] for first in range(min(count, len(names))))


def _shares(subject: Subject, shuffler: Shuffler, blocks: list[Block], size: int) -> Floats:
    columns = [subject.dataset.columns_of(block) for block in blocks]
    if not subject.model.is_noisy:
        return shuffler.shares(columns, size)
    # Such a model's curves change even when nothing is shuffled.
    shares = shuffler.shares([*columns, ()], size)
    return shares[:-1] - shares[-1]


def _best(shares: Floats, least: float) -> list[int]:
    return [int(at) for at in np.argsort(-shares, kind="stable") if shares[at] >= least]
