"""Rows packed into words of bits, like with like, so that a deep node's rows fill few words."""

import numpy as np

from dice_widget.kernels.trees.bits import WORD_BITS
from dice_widget.models.forms.ensemble import Trees

#: One short of a word, so that six comparisons place a threshold among a word's values.
ROWS_PER_WORD = WORD_BITS - 1
_SEARCH_STEPS = 6
_TOP_LEVELS, _MOST_CUT = 8, 12
_ONE = np.uint64(1)


def clustered(trees: Trees, values: np.ndarray, varied: np.ndarray) -> np.ndarray:
    """The rows of the (columns, rows) values in the order of a k-d tree, a word to a cell.

    A cell is cut where the trees are likeliest to part its rows: in the column whose ranks spread
    most, times how much the trees use it near their roots. No `varied` column is cut.
    """
    usage = np.zeros(len(values))
    for level, splits in enumerate(trees.splits_by_level[:_TOP_LEVELS]):
        usage += np.bincount(trees.column[splits], minlength=len(usage)) / 2**level
    usage[varied] = 0
    order, used = np.arange(values.shape[1]), np.argsort(-usage)[:_MOST_CUT]
    if not usage.any():
        return order
    places = np.array([usage[at] * _ranks(values[at]) for at in used])
    word = order // ROWS_PER_WORD
    for level in range(int(word[-1]).bit_length()):
        cell = ((word << level) // (word[-1] + 1)).astype(np.int16)
        firsts, own = np.flatnonzero(np.diff(cell, prepend=-1)), places.take(order, axis=1)
        sums, squares = (np.add.reduceat(each, firsts, axis=1) for each in (own, own**2))
        cut = np.argmax(squares - sums**2 / np.bincount(cell), axis=0)
        by_value = np.argsort(own[cut.take(cell), np.arange(len(order))])
        order = order.take(by_value.take(np.argsort(cell.take(by_value), kind="stable")))
    return order


def _ranks(values: np.ndarray) -> np.ndarray:
    """Equal values get equal ranks."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2).take(inverse)


class RowWords:
    """Tells which rows of a word go right at a split. Row i is bit i % 63 of word i // 63."""

    def __init__(self, trees: Trees, values: np.ndarray) -> None:
        n_columns, n_rows = values.shape
        self.n_words = -(-n_rows // ROWS_PER_WORD)
        n_present = np.minimum(n_rows - ROWS_PER_WORD * np.arange(self.n_words), ROWS_PER_WORD)
        #: By word: the bits that hold a row.
        self.present = (_ONE << n_present.astype(np.uint64)) - _ONE
        self._trees = trees

        padded = values.take(np.arange(self.n_words * ROWS_PER_WORD), axis=1, mode="clip")
        by_word = padded.reshape(n_columns, self.n_words, ROWS_PER_WORD)
        if trees.categories is not None:
            self._places = trees.categories.places(by_word)
        # NaN sorts last and is below no threshold, so it goes right. As -inf it goes left.
        blanked = np.flatnonzero(np.isnan(values).any(axis=1))
        leftward = np.where(np.isnan(by_word[blanked]), -np.inf, by_word[blanked])
        by_word = np.concatenate([by_word, leftward])
        table_of_question = np.arange(n_columns).repeat(2)
        table_of_question[2 * blanked] = np.arange(n_columns, len(by_word))
        # Narrow numbers make the search below quicker.
        narrow = np.min_scalar_type(len(by_word) * self.n_words * WORD_BITS - 1)
        self._first_word = (table_of_question * self.n_words).astype(narrow)

        ascending, bits = np.sort(by_word), _ONE << np.argsort(by_word).view(np.uint64)
        self._from_rank = np.zeros((*by_word.shape[:2], WORD_BITS), dtype=np.uint64)
        self._from_rank[..., :-1] = np.cumsum(bits[..., ::-1], axis=-1)[..., ::-1]
        # The steps of a binary search, laid out so that index i leads to 2i or 2i + 1.
        self._middles = [
            np.ascontiguousarray(ascending[..., (WORD_BITS >> step + 1) - 1 :: WORD_BITS >> step])
            for step in range(_SEARCH_STEPS)
        ]

    def going_right(self, splits: np.ndarray, words: np.ndarray) -> np.ndarray:
        trees = self._trees
        thresholds = trees.threshold.take(splits)
        index = self._first_word.take(trees.questions.take(splits))
        index += words.astype(index.dtype)
        for middles in self._middles:
            is_below = middles.take(index, mode="wrap") <= thresholds
            index += index
            index += is_below
        right = self._from_rank.take(index)
        if trees.categories is not None:
            sets = trees.categories.set_of_node.take(splits)
            own = np.flatnonzero(sets >= 0)
            places = self._places[trees.column.take(splits[own]), words[own]]
            listed = trees.categories.members[sets[own, None], places]
            right[own] |= np.packbits(listed, axis=1, bitorder="little").view(np.uint64).ravel()
        return right
