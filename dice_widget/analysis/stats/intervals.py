"""The few unbroken runs of a sequence that score highest together."""

from __future__ import annotations

import numpy as np

from dice_widget.data.tables.base import Floats


def best_intervals(scores: Floats, cost: float) -> list[tuple[int, int]]:
    """The first and last position of each run, when every run must pay `cost` from its scores.

    The cost drops slivers and bridges small gaps, so noise does not break a run in pieces.
    """
    outside, inside = 0.0, -np.inf
    moves = []
    # The closing step leaves any run that is still open.
    for score in [*scores.tolist(), 0.0]:
        enters, leaves = outside - cost >= inside, inside > outside
        moves.append((enters, leaves))
        outside, inside = max(outside, inside), max(inside, outside - cost) + score
    runs, last = [], None
    for position, (enters, leaves) in reversed(list(enumerate(moves))):
        if last is None:
            last = position - 1 if leaves else None
        elif enters:
            runs.append((position, last))
            last = None
    return runs[::-1]
