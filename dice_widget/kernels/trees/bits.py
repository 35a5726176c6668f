"""Splits evaluated on many rows at once, as one bit per row."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from dice_widget.models.forms.ensemble import Trees

WORD_BITS = 64
ALL_BITS = np.uint64(2**WORD_BITS - 1)
_CHUNK_CELLS = 2**18  # comparisons at a time, so that they are packed while still in cache


def padded_positions(count: int) -> np.ndarray:
    """0 to count - 1, with the last repeated to fill whole words."""
    return np.minimum(np.arange(count + -count % WORD_BITS), count - 1)


def right_bits(
    trees: Trees, splits: np.ndarray, values_of: Callable[[int], np.ndarray], n_rows: int
) -> np.ndarray:
    """For each split, the rows that go right: (splits, words).

    `values_of` gives one of `trees.columns` for `n_rows` rows, which fill whole words.
    """
    bits = np.empty((len(splits), n_rows // WORD_BITS), dtype=np.uint64)
    size = max(1, _CHUNK_CELLS // n_rows)
    for column, members in _by_column(trees.column[splits]):
        values = values_of(column)
        has_nan = bool(np.isnan(values).any())
        for start in range(0, len(members), size):
            chunk = members[start : start + size]
            right = trees.goes_right(splits[chunk, None], values, has_nan=has_nan)
            packed = np.packbits(right, bitorder="little")
            bits[chunk] = packed.view(np.uint64).reshape(len(chunk), -1)
    return bits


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


def _by_column(columns: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """Each column that occurs, with its positions in `columns`."""
    order = np.argsort(columns)
    bounds = np.flatnonzero(np.diff(columns[order], prepend=-1, append=-1)).tolist()
    return [(columns[order[start]], order[start:stop]) for start, stop in pairwise(bounds)]
