"""A condition on one feature, and the rows that meet several."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from dice_widget.data.feature import Feature
from dice_widget.data.tables.base import Ints


@dataclass(frozen=True, eq=False)
class Condition:
    """`low <= value < high`, in the terms of `Feature.values`, or for a category, `levels`.

    Attributes
    ----------
    missing : bool
        Whether a missing number meets it. With `low` infinite, nothing else does.
    levels : ndarray of bool, optional
        Which levels meet it.
    """

    feature: Feature
    low: float = -np.inf
    high: float = np.inf
    missing: bool = False
    levels: np.ndarray | None = None

    def holds(self, rows: Ints) -> np.ndarray:
        """Whether each of these rows of X meets the condition."""
        values = self.feature.at(rows)
        if self.levels is not None:
            return self.levels[values.astype(np.intp)]
        values = np.minimum(values, np.finfo(float).max)
        return np.where(np.isnan(values), self.missing, (values >= self.low) & (values < self.high))

    def __and__(self, other: Condition) -> Condition:
        if self.levels is not None:
            return Condition(self.feature, levels=self.levels & other.levels)
        low, high = max(self.low, other.low), min(self.high, other.high)
        return Condition(self.feature, low, high, self.missing and other.missing)


def merged(conditions: Iterable[Condition]) -> list[Condition]:
    """One condition for each feature."""
    by_name: dict[object, Condition] = {}
    for condition in conditions:
        name = condition.feature.name
        by_name[name] = by_name[name] & condition if name in by_name else condition
    return list(by_name.values())


def meeting(conditions: Iterable[Condition], rows: Ints) -> Ints:
    """Which of `rows` meet all the conditions."""
    members = np.arange(len(rows))
    for condition in conditions:
        members = members[condition.holds(rows[members])]
    return members
