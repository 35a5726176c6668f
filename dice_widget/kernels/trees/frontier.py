"""The rows' side of the tree kernel for deep trees: (node, word of rows) pairs walk down."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np

from dice_widget.kernels.progress import report
from dice_widget.kernels.trees.bits import BitWeights, chunks
from dice_widget.kernels.trees.points import PointSets
from dice_widget.kernels.trees.words import ROWS_PER_WORD, RowWords, clustered
from dice_widget.models.forms.ensemble import Ensemble

_WORD_SHIFT = 6  # a pair is one number: its node, then its word
_WORD_MASK = (1 << _WORD_SHIFT) - 1
#: So that their values and sums stay in cache, rows walk in groups of so many columns × words,
_GROUP_COLUMN_WORDS = 2**13
#: down as many trees as make this many pairs of a row and a tree.
_AT_ONCE = 2**16
_ADDED_AT_ONCE = 2**14
_SPLIT, _LEAF, _FORK = 1, 2, 3  # and 0 for a node that adds nothing


#: (node, word) pairs at leaves, and the rows of each as bits.
_Arrivals: TypeAlias = tuple[np.ndarray, np.ndarray]


class Frontier:
    """Walks each row down each tree once, going both ways where the grid's points part."""

    def __init__(self, ensemble: Ensemble, sweeps: Sequence[PointSets]) -> None:
        """`sweeps` are laid out as lines. They vary different columns, in every combination."""
        self._ensemble, self._sweeps = ensemble, sweeps
        self._trees = trees = ensemble.trees
        self._kinds = np.add(trees.is_leaf, _SPLIT, dtype=np.uint8)
        for sets in sweeps:
            self._kinds[sets.splits] = _FORK
        self._kinds *= (ensemble.values != 0) >= trees.is_leaf
        for sets in sweeps:
            self._kinds[sets.unreached()] = 0

    def steps(self, values: np.ndarray) -> np.ndarray:
        """The (positions, rows) steps along the only sweep, for the (columns, rows) values."""
        [sets] = self._sweeps
        steps = np.empty((len(sets.layout.order), values.shape[1]))
        for rows, walks in self._groups(values):
            sums = np.zeros((len(steps) + 1, len(rows)))
            for arrivals in walks:
                self._add_runs(sums, *arrivals)
            for by_row, own in zip(steps, sums, strict=False):
                by_row[rows] = own
        return steps

    def leaf_weights(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """By node: the weight of the rows that reach that leaf at any point."""
        totals = np.zeros(self._trees.n_nodes)
        for rows, walks in self._groups(values):
            bit_weights = BitWeights(weights.take(rows), ROWS_PER_WORD)
            for pairs, bits in walks:
                np.add.at(
                    totals, pairs >> _WORD_SHIFT, bit_weights.of_words(bits, pairs & _WORD_MASK)
                )
        return totals

    def _groups(self, values: np.ndarray) -> Iterator[tuple[np.ndarray, Iterator[_Arrivals]]]:
        """A few words of rows at a time, and the leaves that they reach, a few trees at a time."""
        varied = np.concatenate([sets.varied for sets in self._sweeps])
        order, n_trees = clustered(self._trees, values, varied), self._trees.n_trees

        def walks(done: int, rows: np.ndarray) -> Iterator[_Arrivals]:
            words = RowWords(self._trees, values.take(rows, axis=1))
            n_parts = min(-(-n_trees * len(rows) // _AT_ONCE), n_trees)
            for roots in np.array_split(np.arange(n_trees), n_parts):
                report((done + len(rows) * roots[0] / n_trees) / len(order))
                yield self._walk(roots, words)

        size = ROWS_PER_WORD * int(
            np.clip(_GROUP_COLUMN_WORDS // max(len(values), 1), 1, _WORD_MASK + 1)
        )
        for done in range(0, len(order), size):
            rows = order[done : done + size]
            yield rows, walks(done, rows)

    def _walk(self, roots: np.ndarray, words: RowWords) -> _Arrivals:
        pairs = np.add.outer(roots << _WORD_SHIFT, np.arange(words.n_words)).ravel()
        rows = np.tile(words.present, len(roots))
        arrived_pairs, arrived_rows = [], []
        while len(pairs):
            kinds = self._kinds.take(pairs >> _WORD_SHIFT)
            kinds *= rows != 0
            splits, leaves, forks = (
                (kinds == kind).nonzero()[0] for kind in (_SPLIT, _LEAF, _FORK)
            )
            arrived_pairs.append(pairs.take(leaves))
            arrived_rows.append(rows.take(leaves))

            going = np.concatenate([splits, forks])
            pairs, left = pairs.take(going), rows.take(going)
            nodes, word, asking = pairs >> _WORD_SHIFT, pairs & _WORD_MASK, slice(len(splits))
            right = words.going_right(nodes[asking], word[asking])
            right &= left[asking]
            left[asking] ^= right
            word += self._trees.left.take(nodes) << _WORD_SHIFT
            pairs = np.concatenate([word, word + (1 << _WORD_SHIFT)])
            rows = np.concatenate([left, right, left[len(splits) :]])
        return np.concatenate(arrived_pairs), np.concatenate(arrived_rows)

    def _add_runs(self, sums: np.ndarray, pairs: np.ndarray, rows: np.ndarray) -> None:
        """For each row of each leaf, step up where a run of its points starts and down after."""
        [sets] = self._sweeps
        starts, stops, following = sets.runs
        order = np.argsort(~np.bitwise_count(rows), kind="stable")
        for chunk in chunks(len(order), _ADDED_AT_ONCE):
            own, bits = pairs.take(order[chunk]), rows.take(order[chunk])
            leaves, first_rows = own >> _WORD_SHIFT, (own & _WORD_MASK) * ROWS_PER_WORD
            values = self._ensemble.values.take(leaves)
            runs = sets.set_of_node.take(leaves).astype(np.intp)
            while True:
                ups, downs = (at.take(runs) * np.intp(sums.shape[1]) for at in (starts, stops))
                _add_by_bit(sums.reshape(-1), bits, ups + first_rows, downs + first_rows, values)
                if len(following) == len(sets.sets) or not (runs := following.take(runs)).any():
                    break
                more = np.flatnonzero(runs)
                runs, bits, first_rows, values = (a[more] for a in (runs, bits, first_rows, values))


def _add_by_bit(
    sums: np.ndarray, bits: np.ndarray, ups: np.ndarray, downs: np.ndarray, values: np.ndarray
) -> None:
    """For each set bit i of each word, add its value at `ups + i` and take it off at `downs + i`.

    The fullest words come first, so that those which have a k-th bit are always the first few.
    """
    fullness = np.bitwise_count(bits)[::-1]
    counts = len(bits) - fullness.searchsorted(np.arange(fullness[-1], dtype=np.uint8), "right")
    ups, downs = ups - 1, downs - 1  # since `lowest` below counts from 1
    for count in counts.tolist():
        bits = bits[:count]
        below = bits - np.uint64(1)
        lowest = np.bitwise_count(bits ^ below).astype(np.intp)
        np.add.at(sums, ups[:count] + lowest, values[:count])
        lowest += downs[:count]
        np.subtract.at(sums, lowest, values[:count])
        below &= bits
        bits = below
