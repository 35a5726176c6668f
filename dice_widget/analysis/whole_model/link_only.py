"""Whether features only seem to interact, because a link bends a sum."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import TypeAlias

import numpy as np

from dice_widget.analysis.core.sampling import by_weight
from dice_widget.analysis.core.subject import Subject
from dice_widget.data.memory import remembered
from dice_widget.data.tables.base import Floats, Swap
from dice_widget.kernels.progress import step
from dice_widget.models.model import ModelError, Scale

#: Two sets of features that may interact.
Sides: TypeAlias = tuple[Sequence[Hashable], Sequence[Hashable]]

_ROWS, _FEWEST_ROWS = 2_000, 500  # in all, and for each way to part the features
#: The most interaction that may be left on the other scale: as a share of the joint effect,
_MOST_OF_PAIR, _MOST_OF_MODEL = 0.05, 0.01
#: and as a part of that share on the response scale.
_MOST_LEFT = 0.2
_FEWEST_UNSATURATED = 10


@remembered
def additive_scale(subject: Subject, output: int, scale: Scale, *pair: Hashable) -> Scale | None:
    """The scale on which the interaction seen on `scale` goes away, if there is one.

    That of a `pair` of features if given, else that of the whole model.
    """
    sides = [(pair[:1], pair[1:])] if pair else _halvings(subject.dataset.varying)
    if scale != "response" or not sides or not subject.possible_links(output):
        return None
    try:
        return _scale_of_sum(subject, output, sides, _MOST_OF_PAIR if pair else _MOST_OF_MODEL)
    except ModelError:  # it cannot take such mixed rows, so there is no telling
        return None


def _scale_of_sum(
    subject: Subject, output: int, sides: Sequence[Sides], most_share: float
) -> Scale | None:
    with step(0, 2):
        response = _corners(subject, output, "response", sides)
    bent = _interaction_share(response)
    if bent <= (100 * subject.model.epsilon) ** 2:
        return None
    for other, transform in subject.possible_links(output).items():
        if transform is None:
            with step(1, 2):
                corners = _corners(subject, output, other, sides)
        elif transform.fits(response):
            # A saturated probability says nothing of the score behind it.
            low, high = transform.clip
            corners = transform(response)[:, ((response > low) & (response < high)).all(axis=0)]
        else:
            continue
        n_moved = np.count_nonzero(np.ptp(corners, axis=0))
        most = min(most_share, _MOST_LEFT * bent)
        if n_moved >= _FEWEST_UNSATURATED and _interaction_share(corners) < most:
            return other
    return None


def _halvings(names: Sequence[Hashable]) -> list[Sides]:
    """A few ways to halve the features, of which at least one parts any two."""
    return [
        (
            [name for at, name in enumerate(names) if at >> bit & 1],
            [name for at, name in enumerate(names) if not at >> bit & 1],
        )
        for bit in range(max(len(names) - 1, 0).bit_length())
    ]


def _corners(subject: Subject, output: int, scale: Scale, sides: Sequence[Sides]) -> Floats:
    """(4, n) predictions for rows that take neither side from another row, either, and both."""
    dataset, rng = subject.dataset, np.random.default_rng(subject.dataset.seed)
    table, size = dataset.table, max(_ROWS // len(sides), _FEWEST_ROWS)

    def each_halving() -> Iterator[Floats]:
        for index, halves in enumerate(sides):
            if subject.model.needs_whole_table:
                own, donors = np.arange(table.n_rows), rng.permutation(table.n_rows)
            else:
                own, donors = (by_weight(dataset.weights, size, rng) for _ in range(2))
            sources = [(own, donors, own, donors), (own, own, donors, donors)]
            swaps = [
                Swap(table, dataset.columns_of(half), np.concatenate(rows))
                for half, rows in zip(halves, sources, strict=True)
            ]
            members = np.tile(own, 4)
            mixed = table.take(members, swaps)
            with step(index, len(sides)):
                swept = subject.predict(mixed, dataset.rows[members], output, scale)
            yield swept.reshape(4, -1)

    return np.hstack([*each_halving()])


def _interaction_share(corners: Floats) -> float:
    """About the share of the two sides' joint variance that is not a sum of one part for each."""
    neither, first, second, both = corners
    joint = np.sum((both - neither) ** 2 + (first - second) ** 2)
    return float(np.sum((both - first - second + neither) ** 2) / joint) if joint else 0.0
