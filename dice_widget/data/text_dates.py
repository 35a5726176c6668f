"""Dates that are stored as text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from dice_widget.data.tables.base import Floats, factorized
from dice_widget.data.times import as_numpy_times, counts_of

ISO = "ISO8601"
_SHORT_YEAR = (("%y", "%m", "%d"), ("%d", "%m", "%y"), ("%m", "%d", "%y"))
#: A year of two digits that would lie after this may well belong to the century before.
_LAST_SHORT_YEAR = 2045
_DAYS = (
    *(f"%Y{mark}%m{mark}%d" for mark in "-/."),
    *(f"%d{mark}%m{mark}%Y" for mark in "-/."),
    *(f"%m{mark}%d{mark}%Y" for mark in "-/."),
    *(mark.join(parts) for parts in _SHORT_YEAR for mark in "-/"),
    *(
        "%d %b %Y",
        "%d %B %Y",
        "%d-%b-%Y",
        "%d-%b-%y",
        "%d%b%Y",
        "%b %d, %Y",
        "%B %d, %Y",
        "%b %d %Y",
    ),
)
_MONTHS = ("%Y-%m", "%Y/%m", "%m/%Y", "%m-%Y", "%b %Y", "%B %Y", "%b-%Y")
_TIMES = (" %H:%M", " %H:%M:%S", "T%H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
#: A quick look, which spares most columns of text the formats.
_DATE_LIKE = re.compile(r"(?=.*\d\d)(\w+[-/. ]\w|\d+[A-Za-z]{3}\d)")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_HAS_OFFSET = re.compile(r".*:\d\d(\.\d+)? ?(Z|[-+]\d\d:?\d\d)$")
_BLANKS = frozenset({"", "-", "?", "na", "n/a", "nan", "nat", "none", "null"})


def date_format(levels: Sequence[Any]) -> str | None:
    """The format of all these texts. None unless there is just one way to read them as dates."""
    texts = []
    for level in levels:
        if not isinstance(level, str):
            return None
        if level.strip().lower() not in _BLANKS:
            if not _DATE_LIKE.match(level.strip()):
                return None
            texts.append(level)
    if len(texts) < 2:
        return None
    has_time = ":" in texts[0]
    forms = [day + time for day in _DAYS for time in _TIMES] if has_time else [*_DAYS, *_MONTHS]
    readings = {form: parsed(texts, form) for form in forms if _could_be(texts[0].strip(), form)}
    readings = {form: moments for form, moments in readings.items() if not moments.isna().any()}
    if not readings and all(map(_ISO_DAY.match, texts)):
        readings = {ISO: parsed(texts, ISO)}
    if not readings:
        return None
    form, moments = next(iter(readings.items()))
    is_sure = all(moments.equals(other) for other in readings.values())
    if "%y" in form and moments.max().year > _LAST_SHORT_YEAR:
        return None
    # Two texts of one moment may be two levels to the model.
    return form if is_sure and moments.is_unique and not moments.isna().any() else None


def _could_be(text: str, form: str) -> bool:
    try:
        datetime.strptime(text, form)
    except ValueError:
        return False
    return True


def text_time_zone(levels: Sequence[str]) -> str | None:
    return "UTC" if any(map(_HAS_OFFSET.match, levels)) else None


def parsed(texts: Any, form: str) -> pd.Series:
    """Moments in UTC, with NaT for what does not fit the format."""
    stripped = pd.Series([text.strip() for text in texts], dtype=object)
    return pd.to_datetime(stripped, format=form, errors="coerce", utc=True)


def decode_dates(form: str, unit: str, column: pd.Series) -> Floats:
    codes, texts = factorized(column)
    return np.append(counts_of(as_numpy_times(parsed(texts, form)), unit), np.nan)[codes]


def date_text(moment: pd.Timestamp, form: str) -> str:
    return moment.isoformat() if form == ISO else moment.strftime(form)
