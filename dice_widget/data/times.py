"""Dates and durations as counts of a unit, and back."""

from __future__ import annotations

import datetime as dt
from typing import Any

import numpy as np
import pandas as pd

from dice_widget.data.tables.base import factorized

_NANOSECONDS = {
    "day": 86_400 * 10**9,
    "hour": 3_600 * 10**9,
    "minute": 60 * 10**9,
    "second": 10**9,
    "millisecond": 10**6,
    "microsecond": 10**3,
    "nanosecond": 1,
}


def as_numpy_times(column: pd.Series) -> np.ndarray:
    """Any dates, periods or durations as datetime64 in UTC, or as timedelta64."""
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return column.dt.tz_convert(None).to_numpy()
    if column.dtype.kind in "mM":
        return column.to_numpy()
    codes, cells = factorized(column)
    ticks = np.array([_as_pandas(cell).asm8 for cell in cells])
    if not len(ticks):
        return np.full(len(column), np.datetime64("NaT", "s"))
    return np.append(ticks, ticks.dtype.type("NaT", "s"))[codes]


def time_zone_of(column: pd.Series) -> Any:
    return getattr(column.iloc[int(column.notna().argmax())], "tzinfo", None)


def unit_of(times: np.ndarray) -> str:
    """The longest unit that the times span a few of."""
    present = times[~np.isnat(times)]
    days = counts_of(present, "day")
    if (days == np.floor(days)).all():
        return "day"
    extent = np.ptp(days) * _NANOSECONDS["day"]
    return next((unit for unit, span in _NANOSECONDS.items() if extent >= 3 * span), "nanosecond")


def counts_of(times: np.ndarray, unit: str) -> np.ndarray:
    """How many units long each duration is, or how many lie between 1970 and each date."""
    tick = int(np.diff(np.arange(2).astype(times.dtype))[0] // np.timedelta64(1, "ns"))
    ticks_per_unit = max(1, _NANOSECONDS[unit] // tick)
    # Dividing at once would first round the ticks to floats.
    whole, part = np.divmod(times.astype(np.int64), ticks_per_unit)
    counts = (whole + part / ticks_per_unit) * max(1, tick // _NANOSECONDS[unit])
    return np.where(np.isnat(times), np.nan, counts)


def duration_at(count: float, unit: str) -> pd.Timedelta:
    whole, part = divmod(float(count), 1)
    nanoseconds = int(whole) * _NANOSECONDS[unit] + round(part * _NANOSECONDS[unit])
    if abs(nanoseconds) < 2**50:
        return pd.Timedelta(nanoseconds)
    # A float this large holds no nanoseconds, only rounding error in their place.
    return pd.Timedelta(np.timedelta64((nanoseconds + 500) // 1000, "us"))


def moment_at(count: float, unit: str, time_zone: Any) -> pd.Timestamp:
    moment = pd.Timestamp(np.datetime64(0, "s") + duration_at(count, unit).asm8)
    return moment.tz_localize("UTC").tz_convert(time_zone) if time_zone else moment


def parse_time(value: Any, *, is_duration: bool, time_zone: Any) -> Any:
    """What a user wrote as a Timedelta, or as a Timestamp in the column's time zone."""
    if isinstance(value, int | float | np.number) and not isinstance(value, np.timedelta64):
        raise TypeError("a bare number has no unit")
    value = str(value) if isinstance(value, str) else value  # pandas refuses numpy's strings
    if is_duration:
        return pd.Timedelta(value)
    moment = value.start_time if isinstance(value, pd.Period) else pd.Timestamp(value)
    if moment.tzinfo is not None:
        return moment.tz_convert(time_zone)
    # When the clocks change, an hour happens twice or not at all.
    return moment.tz_localize(time_zone, ambiguous=True, nonexistent="shift_forward")


def time_like(example: Any, time: Any) -> Any:
    """A Timestamp or Timedelta as the type of another cell of its column."""
    if isinstance(example, pd.Timestamp | pd.Timedelta):
        return time.as_unit(example.unit)
    if isinstance(example, pd.Period):
        return time.to_period(example.freq)
    if isinstance(example, dt.datetime):
        return time.to_pydatetime(warn=False)
    if isinstance(example, dt.date):
        return time.date()
    return time.to_pytimedelta() if isinstance(example, dt.timedelta) else time.asm8


def moment_text(moment: pd.Timestamp, unit: str) -> str:
    if _NANOSECONDS[unit] < _NANOSECONDS["second"]:
        return f"{moment:%Y-%m-%d %H:%M:%S.%f}"
    if unit in ("minute", "second"):
        return f"{moment:%Y-%m-%d %H:%M:%S}"
    return f"{moment:%Y-%m-%d %H:%M}".removesuffix(" 00:00")


def _as_pandas(cell: Any) -> Any:
    if isinstance(cell, dt.timedelta | np.timedelta64):
        return pd.Timedelta(cell)
    return cell.start_time if isinstance(cell, pd.Period) else pd.Timestamp(cell)
