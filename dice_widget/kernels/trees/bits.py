"""Splits evaluated on many rows at once, as one bit per row."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from dice_widget.data.broadcasting import unbuffered
from dice_widget.models.forms.ensemble import Trees

WORD_BITS = 64
ALL_BITS = np.uint64(2**WORD_BITS - 1)
BITS_OF_BYTE = (np.arange(256) >> np.arange(8)[:, None] & 1).astype(np.float64)
_CHUNK_CELLS = 2**18  # comparisons at a time, so that they are packed while still in cache


def chunks(count: int, size: int) -> list[slice]:
    """Slices of `size`, or of one if that is 0, that cover `count` items."""
    size = max(size, 1)
    return [slice(start, start + size) for start in range(0, count, size)]


def padded_positions(count: int) -> np.ndarray:
    """0 to count - 1, with the last repeated to fill whole words."""
    return np.minimum(np.arange(count + -count % WORD_BITS), count - 1)


def present_bits(count: int) -> np.ndarray:
    """The words whose first `count` bits are set: those that are no padding."""
    return packed(np.ones(count, dtype=bool))


@unbuffered()
def right_bits(
    trees: Trees, splits: np.ndarray, values_of: Callable[[int], np.ndarray], n_rows: int
) -> np.ndarray:
    """For each split, the rows that go right: (splits, words).

    `values_of` gives one of `trees.columns` for `n_rows` rows, which fill whole words.
    """
    bits = np.empty((len(splits), n_rows // WORD_BITS), dtype=np.uint64)
    by_split = whole_rows(bits)
    for column, members in _by_column(trees.column[splits]):
        values = values_of(column)
        has_nan = bool(np.isnan(values).any())
        if len(members) > 2 * n_rows and not has_nan and trees.categories is None:
            above = _above(values, trees.threshold.take(splits.take(members)))
            by_split[members] = whole_rows(above)
            continue
        for chunk in chunks(len(members), _CHUNK_CELLS // n_rows):
            right = trees.goes_right(splits[members[chunk], None], values, has_nan=has_nan)
            by_split[members[chunk]] = np.packbits(right, bitorder="little").view(by_split.dtype)
    return bits


def whole_rows(words: np.ndarray) -> np.ndarray:
    """A view with each row of words as one item, which is far quicker to assign if they are few."""
    return words.view(f"V{8 * words.shape[-1]}")[..., 0]


def set_bits(words: np.ndarray) -> np.ndarray:
    """The positions of the bits that are set in a row of words, ascending."""
    return np.unpackbits(words.view(np.uint8), bitorder="little").view(bool).nonzero()[0]


def first_bits(words: np.ndarray) -> np.ndarray:
    """For each of the (words, sets), the position of its first bit, or else its length in bits."""
    *earlier, last = np.bitwise_count((words - np.uint64(1)) & ~words)
    positions = last.astype(np.int32)
    for zeros in reversed(earlier):
        positions *= zeros == WORD_BITS
        positions += zeros
    return positions


def bits_from(positions: np.ndarray, n_words: int) -> np.ndarray:
    """(words, sets) in which all bits are set from each of `positions` on."""
    starts = WORD_BITS * np.arange(n_words, dtype=np.int32)[:, None]
    return ALL_BITS << (positions - starts).clip(0, WORD_BITS).astype(np.uint8)


class BitWeights:
    """The weight of the rows whose bits are set, with `rows_per_word` rows to a word."""

    def __init__(self, weights: np.ndarray, rows_per_word: int) -> None:
        self._each = None if np.ptp(weights) else weights[0]
        if self._each is None:
            by_word = np.pad(weights, (0, -len(weights) % rows_per_word)).reshape(-1, rows_per_word)
            by_bit = np.pad(by_word, ((0, 0), (0, WORD_BITS - rows_per_word)))
            by_byte = by_bit.reshape(len(by_word), 8, 8) @ BITS_OF_BYTE
            self._tables = np.ascontiguousarray(by_byte.swapaxes(0, 1))  # (byte, word, its bits)

    def of_words(self, bits: np.ndarray, words: np.ndarray) -> np.ndarray:
        """For single words of bits, given which word of the rows each is."""
        if self._each is not None:
            return np.bitwise_count(bits) * self._each
        starts, by_byte = words * 256, bits.view(np.uint8).reshape(-1, 8).T
        pairs = zip(self._tables, by_byte, strict=True)
        return np.sum([table.take(starts + own) for table, own in pairs], axis=0)

    def of_sets(self, bits: np.ndarray) -> np.ndarray:
        """For (sets, words) bits."""
        if self._each is not None:
            return np.einsum("ij->i", np.bitwise_count(bits), dtype=np.int32) * self._each
        filled = np.flatnonzero(bits.ravel() != 0)
        owner = filled // bits.shape[1]
        weights = self.of_words(bits.take(filled), filled - owner * bits.shape[1])
        return np.bincount(owner, weights, len(bits)).astype(np.float64)


def packed(flags: np.ndarray) -> np.ndarray:
    """The last axis as words of bits, padded with zeros."""
    size = flags.shape[-1]
    words = np.zeros((*flags.shape[:-1], -(-size // WORD_BITS)), dtype=np.uint64)
    words.view(np.uint8)[..., : -(-size // 8)] = np.packbits(flags, axis=-1, bitorder="little")
    return words


def unpack(bits: np.ndarray, count: int) -> np.ndarray:
    """The first `count` bits of each row, as int8."""
    flat = np.unpackbits(bits.view(np.uint8), bitorder="little")
    return flat.reshape(len(bits), bits.shape[1] * WORD_BITS)[:, :count].view(np.int8)


def distinct_rows(words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Like `np.unique(words, axis=0)` with its index and inverse, but far quicker.

    Rows are sorted by a hash and compared with their neighbour, so a collision can leave a
    repeat in the result but never merges rows that differ.
    """
    hashes = np.zeros(len(words), dtype=np.uint64)
    for word in words.T:
        hashes = (hashes ^ (hashes >> np.uint64(29)) ^ word) * np.uint64(0x9E3779B97F4A7C15)
    order = np.argsort(hashes)
    is_new = np.zeros(len(words), dtype=bool)
    is_new[:1] = True
    for word in words.take(order, axis=0).T:
        is_new[1:] |= word[1:] != word[:-1]
    inverse = np.empty(len(words), dtype=np.intp)
    inverse[order] = np.cumsum(is_new) - 1
    return order[is_new], inverse


def transpose_bytes(planes: np.ndarray) -> None:
    """In place, on 8 arrays of words: swap bit j of array i with bit i of array j in each byte."""
    for shift, keep in ((4, 0x0F0F0F0F0F0F0F0F), (2, 0x3333333333333333), (1, 0x5555555555555555)):
        pairs = planes.reshape(4 // shift, 2, -1)
        low, high = pairs[:, 0], pairs[:, 1]
        moved = low >> np.uint64(shift)
        moved ^= high
        moved &= np.uint64(keep)
        high ^= moved
        moved <<= np.uint64(shift)
        low ^= moved


def _above(values: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """For many more thresholds than values: look each up among the values."""
    ascending = np.sort(values)
    by_rank = np.packbits(values > np.append(-np.inf, ascending)[:, None], bitorder="little")
    ranks = np.searchsorted(ascending, thresholds, side="right")
    return by_rank.view(np.uint64).reshape(len(values) + 1, -1).take(ranks, axis=0)


def _by_column(columns: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """Each column that occurs, with its positions in `columns`."""
    if len(columns) and columns.min() == columns.max():
        return [(columns[0], np.arange(len(columns)))]
    order, counts = np.argsort(columns, kind="stable"), np.bincount(columns)
    bounds = pairwise([0, *np.cumsum(counts).tolist()])
    return [(at, order[start:stop]) for at, (start, stop) in enumerate(bounds) if start < stop]
