"""The rows' side of the tree kernel for deep trees: (node, word of rows) pairs walk down."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dice_widget.kernels.progress import report
from dice_widget.kernels.trees.bits import WORD_BITS, BitWeights, set_bits
from dice_widget.kernels.trees.points import PointSets
from dice_widget.kernels.trees.words import ROWS_PER_WORD, RowWords, questions_of
from dice_widget.models.forms.ensemble import Ensemble, Trees

_WORD_SHIFT = 8  # a pair is one number: its node, then its word
MAX_ROWS = ROWS_PER_WORD << _WORD_SHIFT
#: Rows times trees that walk together. They multiply on the way down, and should stay in cache.
_AT_ONCE = 2**15


class _Arrivals(NamedTuple):
    leaves: np.ndarray
    words: np.ndarray
    rows: np.ndarray  # as bits


class Frontier:
    """Walks each row down each tree once, going both ways where the grid's points part."""

    def __init__(self, trees: Trees, sweeps: Sequence[PointSets]) -> None:
        """`sweeps` vary different columns, in every combination."""
        self._trees = trees
        self._varied = np.concatenate([sets.varied for sets in sweeps])
        self._questions = questions_of(trees)
        for sets in sweeps:
            left = trees.left.take(sets.splits)
            self._questions[sets.splits] = sets.is_reached(left) + 2 * sets.is_reached(left + 1)

    def steps(self, ensemble: Ensemble, sets: PointSets, values: np.ndarray) -> np.ndarray:
        """The leaves' (positions, rows) steps, for the (columns, rows) values."""
        words = RowWords(self._trees, values, self._varied)
        sums = np.zeros((len(sets.layout.order), words.n_words * ROWS_PER_WORD))
        for arrivals in self._walks(words):
            _add_steps(sums, arrivals, ensemble.values.take(arrivals.leaves), sets)
        return sums.take(np.argsort(words.order), axis=1)

    def leaf_weights(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """By node: the weight of the rows that reach that leaf at any point."""
        words = RowWords(self._trees, values, self._varied)
        bit_weights = BitWeights(weights.take(words.order), ROWS_PER_WORD)
        totals = np.zeros(self._trees.n_nodes)
        for leaves, word, rows in self._walks(words):
            np.add.at(totals, leaves, bit_weights.of_words(rows, word))
        return totals

    def _walks(self, words: RowWords) -> Iterator[_Arrivals]:
        n_trees, size = self._trees.n_trees, max(1, _AT_ONCE // len(words.order))
        for start in range(0, n_trees, size):
            report(start / n_trees)
            roots = np.arange(start, min(start + size, n_trees))
            pairs = np.add.outer(roots << _WORD_SHIFT, np.arange(words.n_words)).ravel()
            yield self._walk(pairs, np.tile(words.present, len(roots)), words)

    def _walk(self, pairs: np.ndarray, rows: np.ndarray, words: RowWords) -> _Arrivals:
        trees, word_mask = self._trees, (1 << _WORD_SHIFT) - 1
        arrived_pairs, arrived_rows = [], []
        while len(pairs):
            has_rows, is_leaf = rows != 0, trees.is_leaf.take(pairs >> _WORD_SHIFT)
            arrived, going = (has_rows & is_leaf).nonzero()[0], (has_rows > is_leaf).nonzero()[0]
            arrived_pairs.append(pairs.take(arrived))
            arrived_rows.append(rows.take(arrived))

            pairs = pairs.take(going)
            nodes, word = pairs >> _WORD_SHIFT, pairs & word_mask
            questions, thresholds = self._questions.take(nodes), trees.threshold.take(nodes)
            sides = words.sides(nodes, questions, thresholds, word)
            sides &= rows.take(going)
            word += trees.left.take(nodes) << _WORD_SHIFT
            pairs, rows = np.concatenate([word, word + (1 << _WORD_SHIFT)]), sides.ravel()
        pairs = np.concatenate(arrived_pairs)
        return _Arrivals(pairs >> _WORD_SHIFT, pairs & word_mask, np.concatenate(arrived_rows))


def _add_steps(sums: np.ndarray, arrivals: _Arrivals, values: np.ndarray, sets: PointSets) -> None:
    """Add each leaf's steps for each of its rows, two steps at a time, as an interval has."""
    steps, (leaves, words, rows) = sets.steps, arrivals
    own_sets = sets.set_of_node.take(leaves)
    step = steps.first.take(own_sets)
    stop = step + steps.counts.take(own_sets)
    going = np.flatnonzero(values != 0)
    while len(going):
        step, stop, values, words, rows = (
            part.take(going) for part in (step, stop, values, words, rows)
        )
        bits = set_bits(rows)
        owner = bits // WORD_BITS
        to_place = words * ROWS_PER_WORD - np.arange(len(rows)) * WORD_BITS
        for _ in range(2):
            cells = (steps.position.take(step, mode="clip") * sums.shape[1] + to_place).take(owner)
            cells += bits
            heights = np.where(step < stop, steps.height.take(step, mode="clip") * values, 0)
            np.add.at(sums.reshape(-1), cells, heights.take(owner))
            step += 1
        going = np.flatnonzero(step < stop)
