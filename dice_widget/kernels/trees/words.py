"""Rows packed into words of bits, like with like, so that a deep node's rows fill few words."""

import numpy as np

from dice_widget.kernels.trees.bits import ALL_BITS, WORD_BITS
from dice_widget.models.forms.ensemble import Trees

#: One short of a word, so that six comparisons place a threshold among a word's values.
ROWS_PER_WORD = WORD_BITS - 1
_SEARCH_STEPS = 6
_TOP_LEVELS = 8
_ONE = np.uint64(1)

#: A question below this sends all rows left (if its bit 0 is set) and right (if its bit 1 is).
FIXED_QUESTIONS = 4


def questions_of(trees: Trees) -> np.ndarray:
    """What each split asks of a row, but for the threshold: a column, and the side for NaN."""
    questions = trees.column.astype(np.int32)
    questions += questions
    questions += trees.missing_right
    questions += FIXED_QUESTIONS
    return questions


class RowWords:
    """
    Attributes
    ----------
    order : ndarray of shape (rows,)
        The row at each place. Place i is bit i % 63 of word i // 63.
    present : ndarray of shape (words,)
        The bits that hold a row.
    """

    def __init__(self, trees: Trees, values: np.ndarray, varied: np.ndarray) -> None:
        """From the (columns, rows) values. The `varied` columns will not be asked about."""
        n_rows = values.shape[1]
        self.n_words = -(-n_rows // ROWS_PER_WORD)
        self.order = _clustered(values, _usage(trees, varied), self.n_words)
        n_present = np.minimum(n_rows - ROWS_PER_WORD * np.arange(self.n_words), ROWS_PER_WORD)
        self.present = (_ONE << n_present.astype(np.uint64)) - _ONE

        padded = self.order.take(np.arange(self.n_words * ROWS_PER_WORD), mode="clip")
        by_word = values.take(padded, axis=1).reshape(len(values), self.n_words, ROWS_PER_WORD)
        self._categories = trees.categories
        if trees.categories is not None:
            self._places = trees.categories.places(by_word)
        ascending, self._right = _sorted_words(by_word)
        self._left = ~self._right
        for question in range(FIXED_QUESTIONS):
            self._left[question] = ALL_BITS if question & 1 else 0
            self._right[question] = ALL_BITS if question & 2 else 0
        # A binary search's steps, laid out so that index i leads to 2i or 2i + 1.
        self._middles = [
            np.ascontiguousarray(ascending[..., (32 >> step) - 1 :: 64 >> step])
            for step in range(_SEARCH_STEPS)
        ]

    def sides(
        self, nodes: np.ndarray, questions: np.ndarray, thresholds: np.ndarray, words: np.ndarray
    ) -> np.ndarray:
        """(2, n) For each split and word, the rows that go left and those that go right."""
        index = np.multiply(questions, self.n_words, dtype=np.intp)
        index += words
        for middles in self._middles:
            is_below = middles.take(index) <= thresholds
            index += index
            index += is_below
        sides = np.empty((2, len(index)), dtype=np.uint64)
        self._left.take(index, out=sides[0], mode="clip")
        self._right.take(index, out=sides[1], mode="clip")
        if self._categories is not None:
            sets = self._categories.set_of_node.take(nodes)
            own = np.flatnonzero((sets >= 0) & (questions >= FIXED_QUESTIONS))
            places = self._places[(questions[own] - FIXED_QUESTIONS) // 2, words[own]]
            is_listed = self._categories.members[sets[own, None], places]
            listed = np.packbits(is_listed, axis=1, bitorder="little").view(np.uint64).ravel()
            sides[0, own] &= ~listed
            sides[1, own] |= listed
        return sides


def _sorted_words(by_word: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By question and word: the values in order, and the rows from each rank on, as bits."""
    shape = (FIXED_QUESTIONS + 2 * len(by_word), by_word.shape[1])
    ascending = np.zeros((*shape, ROWS_PER_WORD))
    from_rank = np.zeros((*shape, WORD_BITS), dtype=np.uint64)

    def fill(questions: slice | np.ndarray, values: np.ndarray) -> None:
        ascending[questions] = np.sort(values)
        bits = _ONE << np.argsort(values).view(np.uint64)
        from_rank[questions, :, :-1] = np.cumsum(bits[..., ::-1], axis=-1)[..., ::-1]

    # NaN sorts last and is below no threshold, so it goes right. As -inf it goes left.
    fill(slice(FIXED_QUESTIONS + 1, None, 2), by_word)
    for table in (ascending, from_rank):
        table[FIXED_QUESTIONS::2] = table[FIXED_QUESTIONS + 1 :: 2]
    is_blank = np.isnan(by_word)
    blanked = np.flatnonzero(is_blank.any(axis=(1, 2)))
    fill(FIXED_QUESTIONS + 2 * blanked, np.where(is_blank[blanked], -np.inf, by_word[blanked]))
    return ascending, from_rank


def _usage(trees: Trees, varied: np.ndarray) -> np.ndarray:
    """About how often each column parts the rows near the top of a tree."""
    usage = np.zeros(len(trees.columns))
    for level, splits in enumerate(trees.splits_by_level[:_TOP_LEVELS]):
        usage += np.bincount(trees.column[splits], minlength=len(usage)) / 2**level
    usage[varied] = 0
    return usage


def _clustered(values: np.ndarray, usage: np.ndarray, n_words: int) -> np.ndarray:
    """The rows in the order of a k-d tree, which cuts each column in proportion to its usage."""
    order, cuts = np.arange(values.shape[1]), np.zeros(len(usage))
    word = order // ROWS_PER_WORD
    for level in range((n_words - 1).bit_length() if usage.any() else 0):
        column = np.argmax(usage / (cuts + 1))
        cuts[column] += 1
        by_value = np.argsort(values[column].take(order))
        cell = ((word << level) // n_words).astype(np.int16)
        order = order.take(by_value.take(np.argsort(cell.take(by_value), kind="stable")))
    return order
