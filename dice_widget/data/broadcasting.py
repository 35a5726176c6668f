"""Quicker arithmetic between a matrix and a row or a column."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


@contextmanager
def unbuffered() -> Iterator[None]:
    """numpy copies lines of under 8,192 numbers into a buffer, which takes longer than the sums.

    The setting holds for this thread and this block alone. Call no model inside.
    """
    with np.errstate():
        np.setbufsize(256)
        yield
