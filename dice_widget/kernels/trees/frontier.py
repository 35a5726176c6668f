"""The rows' side of the tree kernel for deep trees: (node, word of rows) pairs walk down."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dice_widget.kernels.progress import report
from dice_widget.kernels.trees.bits import BitWeights
from dice_widget.kernels.trees.points import PointSets
from dice_widget.kernels.trees.words import ROWS_PER_WORD, RowWords, clustered
from dice_widget.models.forms.ensemble import Ensemble

_WORD_SHIFT = 5  # a pair is one number: its node, then its word
#: These many rows walk together, so that their values and sums stay in cache,
_GROUP_ROWS = ROWS_PER_WORD << _WORD_SHIFT
#: down as many trees as make this many pairs of a row and a tree.
_AT_ONCE = 2**15
_SPLIT, _LEAF, _FORK = 1, 2, 3  # and 0 for a node that adds nothing


class _Arrivals(NamedTuple):
    leaves: np.ndarray
    words: np.ndarray
    rows: np.ndarray  # as bits


class Frontier:
    """Walks each row down each tree once, going both ways where the grid's points part."""

    def __init__(self, ensemble: Ensemble, sweeps: Sequence[PointSets]) -> None:
        """`sweeps` vary different columns, in every combination."""
        self._ensemble, self._sweeps = ensemble, sweeps
        self._trees = trees = ensemble.trees
        self._kinds = np.add(trees.is_leaf, _SPLIT, dtype=np.uint8)
        for sets in sweeps:
            self._kinds[sets.splits] = _FORK
        self._kinds *= (ensemble.values != 0) >= trees.is_leaf
        for sets in sweeps:
            self._kinds[sets.unreached(trees)] = 0

    def steps(self, values: np.ndarray) -> np.ndarray:
        """The (positions, rows) steps along the only sweep, for the (columns, rows) values."""
        [sets] = self._sweeps
        order, parts = self._clustered(values), []
        for rows, walks in self._groups(values, order):
            sums = np.zeros((len(sets.layout.order), len(rows)))
            for arrivals in walks:
                _add_steps(sums, arrivals, self._ensemble.values, sets)
            parts.append(sums)
        return np.hstack(parts).take(np.argsort(order), axis=1)

    def leaf_weights(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """By node: the weight of the rows that reach that leaf at any point."""
        totals = np.zeros(self._trees.n_nodes)
        for rows, walks in self._groups(values, self._clustered(values)):
            bit_weights = BitWeights(weights.take(rows), ROWS_PER_WORD)
            for leaves, words, bits in walks:
                np.add.at(totals, leaves, bit_weights.of_words(bits, words))
        return totals

    def _clustered(self, values: np.ndarray) -> np.ndarray:
        return clustered(self._trees, values, np.concatenate([s.varied for s in self._sweeps]))

    def _groups(
        self, values: np.ndarray, order: np.ndarray
    ) -> Iterator[tuple[np.ndarray, Iterator[_Arrivals]]]:
        """A few words of rows at a time, and the leaves that they reach, a few trees at a time."""
        n_trees = self._trees.n_trees

        def walks(done: int, rows: np.ndarray) -> Iterator[_Arrivals]:
            words = RowWords(self._trees, values.take(rows, axis=1))
            n_parts = min(-(-n_trees * len(rows) // _AT_ONCE), n_trees)
            for roots in np.array_split(np.arange(n_trees), n_parts):
                report((done + len(rows) * roots[0] / n_trees) / len(order))
                yield self._walk(roots, words)

        for done in range(0, len(order), _GROUP_ROWS):
            rows = order[done : done + _GROUP_ROWS]
            yield rows, walks(done, rows)

    def _walk(self, roots: np.ndarray, words: RowWords) -> _Arrivals:
        word_mask = (1 << _WORD_SHIFT) - 1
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
            nodes, word, asking = pairs >> _WORD_SHIFT, pairs & word_mask, slice(len(splits))
            right = words.going_right(nodes[asking], word[asking])
            right &= left[asking]
            left[asking] ^= right
            word += self._trees.left.take(nodes) << _WORD_SHIFT
            pairs = np.concatenate([word, word + (1 << _WORD_SHIFT)])
            rows = np.concatenate([left, right, left[len(splits) :]])
        pairs = np.concatenate(arrived_pairs)
        return _Arrivals(pairs >> _WORD_SHIFT, pairs & word_mask, np.concatenate(arrived_rows))


def _add_steps(sums: np.ndarray, arrivals: _Arrivals, values: np.ndarray, sets: PointSets) -> None:
    """Add each leaf's steps for each of its rows, two steps at a time, as an interval has."""
    steps, (leaves, words, rows) = sets.steps, arrivals
    own_sets = sets.set_of_node.take(leaves).astype(np.intp)
    step, n_steps = steps.first.take(own_sets), steps.counts.take(own_sets)
    values, starts = values.take(leaves), words * ROWS_PER_WORD
    while len(step):
        second = step + (n_steps > 1)
        cells = [steps.position.take(at) * sums.shape[1] + starts for at in (step, second)]
        heights = [steps.height.take(at) * values for at in (step, second)]
        heights[1] *= n_steps > 1
        _add_by_bit(sums.reshape(-1), rows, cells, heights)
        more = np.flatnonzero(n_steps > 2)
        step, n_steps = step.take(more) + 2, n_steps.take(more) - 2
        values, starts, rows = (part.take(more) for part in (values, starts, rows))


def _add_by_bit(
    sums: np.ndarray, bits: np.ndarray, cells: list[np.ndarray], heights: list[np.ndarray]
) -> None:
    """Add each height to the cell as far beyond its own as each set bit of its word."""
    # With the fullest words first, those that have a k-th bit are always the first few.
    n_set = np.bitwise_count(bits)
    order = np.argsort(~n_set, kind="stable")
    bits = bits.take(order)
    adds = [(at.take(order), by.take(order)) for at, by in zip(cells, heights, strict=True)]
    for count in np.bincount(n_set)[:0:-1].cumsum()[::-1].tolist():
        bits = bits[:count]
        below = bits - np.uint64(1)
        lowest = np.bitwise_count(below & ~bits).astype(np.intp)
        bits &= below
        for at, by in adds:
            np.add.at(sums, at[:count] + lowest, by[:count])
