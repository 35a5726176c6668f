"""Conditions in words. What is written selects exactly the rows that the conditions do."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from dice_widget.analysis.ruletree.conditions import Condition, merged
from dice_widget.data.feature import Feature
from dice_widget.data.tables.base import Floats, Ints

#: A value with more significant digits reads better as a range than as an equality.
_EQUALITY_DIGITS = 6


def rule_clauses(conditions: Iterable[Condition], rows: Ints) -> tuple[str, ...]:
    """One for each feature, to be joined by "and". `rows` of X meet the conditions."""
    clauses = [_clause(each, each.feature.at(rows)) for each in merged(conditions)]
    return tuple(
        f"({words})" if has_alternatives and len(clauses) > 1 else words
        for words, has_alternatives in clauses
    )


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _clause(condition: Condition, values: Floats) -> tuple[str, bool]:
    """The words, and whether they list alternatives."""
    feature = condition.feature
    if condition.levels is not None:
        return _levels_clause(feature, np.unique(values), np.flatnonzero(~condition.levels))
    missing = np.isnan(values)
    if missing.all():
        return f"{feature.title} is missing", False
    words = _range_clause(condition, values[~missing])
    return (f"{words} or missing", True) if missing.any() else (words, False)


def _levels_clause(feature: Feature, held: Floats, barred: Ints) -> tuple[str, bool]:
    if len(held) <= max(len(barred), 2):
        names = [feature.text(code) for code in held]
        return f"{feature.title} is {listed(names, 'or')}", len(names) > 1
    names = [feature.text(code) for code in barred]
    opening = "not" if len(names) == 1 else "neither"
    return f"{feature.title} is {opening} {listed(names, 'nor')}", len(names) > 1


def _range_clause(condition: Condition, values: Floats) -> str:
    feature, low, high = condition.feature, condition.low, condition.high
    name, first = feature.title, float(values[0])
    if np.isinf(low) and np.isinf(high):
        return f"{name} is not missing"
    if (values == first).all() and float(f"{first:.{_EQUALITY_DIGITS}g}") == first:
        return f"{name} = {_exact(feature, first)}"
    if np.isinf(high):
        return f"{name} ≥ {_exact(feature, low)}"
    upper = f"{name} < {_exact(feature, high)}"
    return upper if np.isinf(low) else f"{_exact(feature, low)} ≤ {upper}"


def _exact(feature: Feature, position: float) -> str:
    if feature.kind == "date":
        moment = feature.value(position).tz_localize(None).isoformat(" ")
        return moment.removesuffix(" 00:00:00").removesuffix(":00")
    number = repr(position + 0.0).removesuffix(".0")
    plural = "" if position == 1 else "s"
    return f"{number} {feature.unit}{plural}" if feature.unit else number
