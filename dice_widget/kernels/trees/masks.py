"""The rows' side of the tree kernel for shallow trees: each node's rows are packed bits."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from operator import or_

import numpy as np

from dice_widget.data.tables.base import flags_at
from dice_widget.kernels.trees.bits import (
    ALL_BITS,
    BITS_OF_BYTE,
    WORD_BITS,
    chunks,
    distinct_rows,
    padded_positions,
    right_bits,
    transpose_bytes,
)
from dice_widget.kernels.trees.points import Step
from dice_widget.kernels.trees.votes import Votes
from dice_widget.models.forms.ensemble import Trees

_GROUP = 8  # leaves whose bits for one row make a byte
_CHUNK_WORDS, _CHUNK_GROUPS = 2**12, 64  # so that a chunk's planes and tables stay in cache
LOOK_UP_NS = 1.2


class Tests:
    """The distinct questions that the splits ask. Boosters repeat most of theirs."""

    def __init__(self, trees: Trees) -> None:
        splits = trees.splits
        key = [trees.threshold.view(np.int64).take(splits), trees.questions.take(splits)]
        if trees.categories is not None:
            key.append(trees.categories.set_of_node.take(splits))
        # In symmetric trees most splits repeat the one before, and need no sorting.
        is_new = np.ones(len(splits), dtype=bool)
        is_new[1:] = reduce(or_, (part[1:] != part[:-1] for part in key))
        new = np.flatnonzero(is_new)
        distinct, test = distinct_rows(np.column_stack([part[new] for part in key]).view(np.uint64))
        self.trees = trees
        self.splits = splits[new[distinct]]
        self.of_node = np.zeros(trees.n_nodes, dtype=np.intp)
        self.of_node[splits] = test.repeat(np.diff(new, append=len(splits)))


class Answers:
    """For each test, the rows of the (columns, rows) values that go right, as bits."""

    def __init__(self, tests: Tests, values: np.ndarray) -> None:
        self._tests, self._values = tests, values
        self.n_rows = values.shape[1]
        # Transposing the bytes later deals the rows out eight ways; this order undoes that.
        self._dealt = padded_positions(self.n_rows).reshape(_GROUP, -1).T.ravel()
        self._bits = np.zeros((len(tests.splits) + 1, len(self._dealt) // WORD_BITS), np.uint64)
        self._is_known = flags_at(-1, len(self._bits))  # the last, which no row gives

    def covering(self, wanted: np.ndarray) -> np.ndarray:
        """(tests + 1, words), of which at least the `wanted` tests are filled in."""
        new = (flags_at(wanted, len(self._bits)) > self._is_known).nonzero()[0]
        if len(new):
            trees, splits, dealt = self._tests.trees, self._tests.splits[new], self._dealt
            found = right_bits(trees, splits, lambda at: self._values[at].take(dealt), len(dealt))
            self._bits[new], self._is_known[new] = found, True
        return self._bits


def looked_up(
    bits: np.ndarray, groups: np.ndarray, tables_of: Callable[[slice], np.ndarray], n_rows: int
) -> Iterator[np.ndarray]:
    """For each group, every row's entry in its table. Each array is overwritten by the next.

    Bit j of the entry's number is from `bits[groups[:, j]]`, in the order of `Answers`.
    A group has 8 bits or 16.
    """
    entries = np.empty(n_rows)
    for chunk in chunks(len(groups), min(_CHUNK_WORDS // bits.shape[1], _CHUNK_GROUPS)):
        codes = _row_bytes(bits, groups[chunk, :_GROUP], n_rows)
        if groups.shape[1] > _GROUP:
            codes = codes | _row_bytes(bits, groups[chunk, _GROUP:], n_rows) * np.uint16(256)
        for table, own in zip(tables_of(chunk), codes, strict=True):
            # Codes are always in range. This mode is the quickest, and writes with no buffer.
            yield table.take(own, out=entries, mode="wrap")


def _row_bytes(bits: np.ndarray, groups: np.ndarray, n_rows: int) -> np.ndarray:
    planes = bits.take(groups.T, axis=0)
    transpose_bytes(planes)
    return planes.view(np.uint8).swapaxes(0, 1).reshape(len(groups), -1)[:, :n_rows]


@dataclass(frozen=True)
class _Level:
    """The splits of one level that lead to a wanted leaf."""

    slots: np.ndarray  # where their masks are
    tests: np.ndarray
    varied: np.ndarray  # those among them that send every row both ways


class _Tables:
    """Adds weights at given positions, for the rows in given masks.

    Eight masks that add to one position make a byte for each row, which looks up the sum of
    their weights in a table of 256. That is several times quicker than a matrix product.
    """

    def __init__(self, slots: np.ndarray, weights: np.ndarray, positions: np.ndarray) -> None:
        self._positions, places = _groups(positions)
        self._slots = np.zeros((len(self._positions), _GROUP), dtype=np.intp)
        self._weights = np.zeros(self._slots.shape)
        self._slots.ravel()[places], self._weights.ravel()[places] = slots, weights
        self.row_ns = LOOK_UP_NS * len(self._slots)

    def steps(self, masks: np.ndarray, n_rows: int) -> Iterator[Step]:
        entries = looked_up(masks, self._slots, lambda at: self._weights[at] @ BITS_OF_BYTE, n_rows)
        return zip(self._positions, entries, strict=True)


class LeafSum:
    """Adds weights to given positions, for the rows that reach given leaves."""

    def __init__(
        self,
        trees: Trees,
        tests: Tests,
        leaves: np.ndarray,
        weights: np.ndarray,
        positions: np.ndarray,
        is_varied: np.ndarray,
    ) -> None:
        self._levels, self._tests, slot_of_node = _route(trees, tests, leaves, is_varied)
        are_votes = len(weights) and (abs(weights) == abs(weights[0])).all()
        self._sum = (Votes if are_votes else _Tables)(slot_of_node[leaves], weights, positions)

    @property
    def row_ns(self) -> float:
        """About how long `steps` takes per row."""
        return self._sum.row_ns + 0.07 * sum(len(level.slots) for level in self._levels)

    def steps(self, answers: Answers) -> Iterator[Step]:
        """By ascending position."""
        return self._sum.steps(self._masks(answers.covering(self._tests)), answers.n_rows)

    def _masks(self, answers: np.ndarray) -> np.ndarray:
        """The rows that reach each slot. Slot 0 is for the roots."""
        n_slots = 1 + 2 * sum(len(level.slots) for level in self._levels)
        masks = np.empty((n_slots, answers.shape[1]), dtype=np.uint64)
        masks[0] = ALL_BITS
        start = 1
        for level in self._levels:
            stop = start + 2 * len(level.slots)
            left, right = masks[start:stop].reshape(2, len(level.slots), -1)
            masks[:start].take(level.slots, axis=0, out=left, mode="clip")
            answers.take(level.tests, axis=0, out=right, mode="clip")
            both_ways = left.take(level.varied, axis=0)
            right &= left
            left ^= right
            left[level.varied] = right[level.varied] = both_ways
            start = stop
        return masks


def _route(
    trees: Trees, tests: Tests, leaves: np.ndarray, is_varied: np.ndarray
) -> tuple[list[_Level], np.ndarray, np.ndarray]:
    """The splits above `leaves` by level, their tests, and the slot that each node's mask gets.

    A level's left children get a run of slots, and its right children the next.
    """
    is_wanted = flags_at(leaves, trees.n_nodes)
    # Siblings lie side by side, so one wide number reads both.
    siblings = is_wanted[trees.n_trees :].view(np.uint16)
    stop = len(siblings)
    for splits in reversed(trees.splits_by_level):
        is_wanted[splits] = siblings[stop - len(splits) : stop] != 0
        stop -= len(splits)

    ranks = (siblings != 0).nonzero()[0]
    wanted = trees.splits.take(ranks)
    bounds = wanted.searchsorted(trees.level_starts)
    counts = bounds[1:] - bounds[:-1]
    slot_of_node = np.zeros(trees.n_nodes, dtype=np.intp)
    left, left_slots = trees.n_trees + 2 * ranks, np.arange(1, len(wanted) + 1)
    slot_of_node[left] = left_slots + bounds[:-1].repeat(counts)
    slot_of_node[left + 1] = left_slots + bounds[1:].repeat(counts)

    slots, asked, varied = (each.take(wanted) for each in (slot_of_node, tests.of_node, is_varied))
    runs = (slice(start, stop) for start, stop in pairwise(bounds.tolist()) if start < stop)
    levels = [_Level(slots[run], asked[run], varied[run].nonzero()[0]) for run in runs]
    return levels, asked[~varied], slot_of_node


def _groups(positions: np.ndarray) -> tuple[list[int], np.ndarray]:
    """Deal entries into groups of one position: each group's position, each entry's place."""
    counts = np.bincount(positions)
    n_groups = -(-counts // _GROUP)
    padding = n_groups * _GROUP - counts
    order = np.argsort(positions)
    places = np.empty(len(positions), dtype=np.intp)
    places[order] = np.arange(len(positions)) + (np.cumsum(padding) - padding)[positions[order]]
    return np.repeat(np.arange(len(counts)), n_groups).tolist(), places
