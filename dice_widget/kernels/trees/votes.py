"""Leaves that all add the same, as the pure leaves of a forest of classifiers do, are counted."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from dice_widget.kernels.trees.bits import ALL_BITS
from dice_widget.kernels.trees.points import Step

_MOST_VOTES = 255  # at a time, as a row's count has one byte
#: `reduceat` saves a call for each position, but is slow along more words than these.
_FEW_WORDS = 24


class Votes:
    """Adds or takes off one weight at given positions, for the rows in given masks.

    To take a row's vote off is to count it if it is not in the mask, and to subtract 1.
    """

    def __init__(self, slots: np.ndarray, weights: np.ndarray, positions: np.ndarray) -> None:
        order = np.argsort(positions)
        positions, is_against = positions.take(order), weights.take(order) < 0
        self._slots, self._flips = slots.take(order), ALL_BITS * is_against[:, None]
        self._weight = abs(weights[0])
        is_first = np.ones(len(order), dtype=bool)
        is_first[1:] = positions[1:] != positions[:-1]
        is_first[::_MOST_VOTES] = True
        self._firsts = is_first.nonzero()[0]
        self._positions = positions.take(self._firsts).tolist()
        self._against = np.add.reduceat(is_against, self._firsts, dtype=np.int16)[:, None, None]
        #: About how long `steps` takes per row.
        self.row_ns = 0.07 * len(order) + len(self._firsts)

    def steps(self, masks: np.ndarray, n_rows: int) -> Iterator[Step]:
        """By ascending position, given masks with their rows in the order of `Answers`."""
        starts = range(0, len(self._slots), _MOST_VOTES)
        runs = pairwise([*self._firsts.searchsorted(starts).tolist(), len(self._firsts)])
        for start, (first, stop) in zip(starts, runs, strict=True):
            bits = masks.take(self._slots[start : start + _MOST_VOTES], axis=0)
            bits ^= self._flips[start : start + _MOST_VOTES]
            counts = _counts(bits, self._firsts[first:stop] - start)
            net = np.subtract(counts.swapaxes(1, 2), self._against[first:stop], order="C")
            steps = net.reshape(len(net), -1)[:, :n_rows] * self._weight
            yield from zip(self._positions[first:stop], steps, strict=True)


def _counts(bits: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """(runs, bytes, 8): how often each bit is set in each run of the (masks, words) bits."""
    # A byte for each bit, added up eight at a time.
    flat = np.unpackbits(bits.view(np.uint8), bitorder="little")
    wide = flat.view(np.uint64).reshape(len(bits), -1)
    if bits.shape[1] <= _FEW_WORDS:
        sums = np.add.reduceat(wide, firsts)
    else:
        sums = np.array([run.sum(axis=0) for run in np.split(wide, firsts[1:])])
    return sums.view(np.uint8).reshape(len(sums), -1, 8)
