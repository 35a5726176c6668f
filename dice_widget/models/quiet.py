"""Hide some warnings for a while, safely from any thread."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any


@contextmanager
def ignoring(message: str = "") -> Iterator[None]:
    """Add one filter, and take just that one out again.

    `warnings.catch_warnings` puts back the whole list as it found it. On a worker thread, that
    would undo any filter that the user has set in the meantime.
    """
    filters: Any = warnings.filters
    entry = ("ignore", re.compile(message), Warning, None, 0)
    filters.insert(0, entry)
    try:
        yield
    finally:
        with suppress(ValueError):  # the filters were reset
            filters.remove(entry)
