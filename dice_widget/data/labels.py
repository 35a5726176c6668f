"""Find a column, a level or a class by its label, whatever type that has."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd


def plain_label(label: Any) -> Any:
    """A Python value for a numpy one, and one and the same object for every NaN."""
    if type(label) is str:
        return label
    if isinstance(label, np.datetime64):
        return pd.Timestamp(label)
    if isinstance(label, np.timedelta64):
        return pd.Timedelta(label)
    label = label.item() if isinstance(label, np.generic) else label
    return np.nan if isinstance(label, float) and label != label else label


class Lookup:
    """The position of each label. `list.index` would miss NaN, and broadcast over tuples."""

    def __init__(self, labels: Iterable[Any]) -> None:
        self._positions = {plain_label(label): at for at, label in enumerate(labels)}

    def get(self, label: Any) -> int | None:
        try:
            return self._positions.get(plain_label(label))
        except TypeError:  # a list or an array is no label
            return None
