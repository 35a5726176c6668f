"""The order of a column's levels, and whether it means anything."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

#: Whole numbers are not among them: as levels, they are codes.
_ORDERED_CELLS = bool | dt.date | dt.time | dt.timedelta | pd.Period | pd.Interval
#: "12", "-0.5", "$1,200", "<5", "10+", "18-24" or "36 months".
_NUMBER = re.compile(
    r"(?P<before>\W*?)"
    r"(?P<number>[-−]?(?:(?P<grouped>\d{1,3}(?:,\d{3})+(?:\.\d+)?(?!\d))|\d*[.,]?\d+)"
    r"(?:[eE][-+]?\d+)?)(?P<after>\D*(?:\d[\d.,]*\D*)?)"
)
_WORD = re.compile(r"[^\W\d]+")
#: Numbers stored as text may have this many other levels, such as "?" and "unknown".
_MOST_WORDS = 2


def level_order(levels: Sequence[Any]) -> tuple[list[int], bool]:
    """The indices that sort the levels, and whether they are then on a scale."""
    indices = range(len(levels))
    numbers = _written_numbers(levels)
    if numbers is not None:
        return sorted(indices, key=lambda at: (*numbers[at], str(levels[at]))), True
    try:
        order = sorted(indices, key=levels.__getitem__)
    except TypeError:
        return sorted(indices, key=lambda at: _mixed_key(levels[at])), False
    return order, all(isinstance(level, _ORDERED_CELLS) for level in levels)


def _written_numbers(levels: Sequence[Any]) -> list[tuple[float, bool]] | None:
    """Keys that sort by value, with words last. None unless the levels are numbers as text."""
    if not any(isinstance(level, str) for level in levels):
        return None
    keys, units, n_words = [], set(), 0
    for level in levels:
        match = _NUMBER.fullmatch(str(level))
        if match:
            keys.append((_value(match), "<" not in match["before"]))
            # One unit, as in "1 year" and "2 years". With more they are names, as "2Story" is.
            units |= {word.rstrip("s") for word in _WORD.findall(match["after"])} - {"to"}
        else:
            keys.append((float("inf"), True))
            n_words += 1
        if n_words > _MOST_WORDS or len(units) > 1:
            return None
    return keys if len(levels) - n_words >= max(2, n_words) else None


def _value(match: re.Match[str]) -> float:
    number = match["number"].replace("−", "-").replace(",", "" if match["grouped"] else ".")
    return -float(number) if match["before"].strip().startswith("-") else float(number)


def _mixed_key(level: Any) -> tuple[bool, Any]:
    """Numbers by size, then everything else as text."""
    return (False, level) if isinstance(level, int | float) else (True, str(level))
