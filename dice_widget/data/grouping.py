"""Sort the rows of X into a few named groups, by a feature or by one value for each row."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from dice_widget.data.columns.kinds import read_column
from dice_widget.data.dataset import Dataset
from dice_widget.data.feature import Feature, rounded
from dice_widget.data.memory import remembered
from dice_widget.data.store import Store
from dice_widget.data.tables.base import Floats, read_only
from dice_widget.data.tables.convert import copy_column

#: A number with more values than this is cut into bins.
_MOST_VALUES = 7
_QUARTILES = (0.25, 0.5, 0.75)


@dataclass(frozen=True, eq=False)
class Grouping:
    """K groups that hold every row of X between them.

    Attributes
    ----------
    title : str
        What the rows are grouped by.
    labels : tuple of K str
        Each group in words. "other" and "missing" come last, if there are such rows.
    keys : tuple of K labels
        Each group as the user would look it up: its level or value, else its words.
    codes : ndarray of shape (n_rows,)
        The index into `labels` of each row of X.
    is_ordered : bool
        Whether the groups lie on a scale, apart from "other" and "missing".
    n_named : int
        How many groups come before "other" and "missing".
    """

    title: str
    labels: tuple[str, ...]
    keys: tuple[Hashable, ...]
    codes: np.ndarray
    is_ordered: bool
    n_named: int


def grouping(dataset: Dataset, by: Any, most: int | None = None) -> Grouping:
    """Group by levels, by the few values of a number, or else by its quartiles.

    Parameters
    ----------
    by : feature, or sequence of n_rows values
        A label or position, or an array, list or series in the order of X.
    most : int, optional
        Keep the levels that most rows hold, and put the rest into "other".
    """
    if is_per_row(dataset, by):
        column, name = copy_column(by, dataset.full, "The values to group by")
        return _grouped(read_column(Store(column, dataset.full_weights), 0, name or "group"), most)
    return _grouped(dataset.feature(by), most)


def is_per_row(dataset: Dataset, by: Any) -> bool:
    """Whether `by` holds values, and does not name a feature."""
    if isinstance(by, tuple):  # which may be a label too
        return not dataset.has_label(by) and len(by) == dataset.full.n_rows
    return hasattr(by, "__len__") and not isinstance(by, str | bytes | frozenset)


@remembered
def _grouped(feature: Feature, most: int | None) -> Grouping:
    values = feature.values
    distinct, totals = feature.totals
    if feature.is_category and feature.levels[-1] is None:
        values = np.where(values == distinct[-1], np.nan, values)
        distinct, totals = distinct[:-1], totals[:-1]
    keys: list[Hashable]
    if feature.is_category or len(distinct) <= min(_MOST_VALUES, most or _MOST_VALUES):
        kept = distinct[np.sort(np.argsort(-totals, kind="stable")[:most])]
        codes = np.where(np.isin(values, kept), np.searchsorted(kept, values), len(kept))
        labels, keys = _value_labels(feature, kept), [feature.label(value) for value in kept]
    else:
        cuts, labels = _quartile_bins(feature)
        codes, keys = np.searchsorted(cuts, values, side="right"), list(labels)
    n_named = len(labels)
    is_missing = np.isnan(values)
    for rows, word in (((codes == n_named) & ~is_missing, "other"), (is_missing, "missing")):
        if rows.any():
            codes[rows] = len(labels)
            labels.append(f"({word})" if word in labels else word)
            keys.append(None if word == "missing" else labels[-1])
    codes = read_only(codes.astype(np.min_scalar_type(-len(labels) - 1)))
    return Grouping(feature.title, tuple(labels), tuple(keys), codes, feature.is_ordered, n_named)


def _value_labels(feature: Feature, values: Floats) -> list[str]:
    labels = [feature.text(value) for value in values]
    if len(set(labels)) == len(labels):
        return labels
    return [repr(feature.label(value)) for value in values]


def _quartile_bins(feature: Feature) -> tuple[Floats, list[str]]:
    """Each bin holds rows, and starts where its label says and not a hidden digit away."""
    distinct, totals = feature.totals
    starts = np.searchsorted(totals.cumsum(), np.multiply(_QUARTILES, totals.sum()), side="right")
    if len(np.union1d(starts, [0])) < 3:  # one value holds most rows, and gets a bin to itself
        heap = int(totals.argmax())
        starts = np.array([heap, heap + 1, *(np.array([1, 2]) * len(distinct) // 3)])
    starts = np.unique(starts[(starts > 0) & (starts < len(distinct))])
    cuts = distinct[starts]
    precision = float(np.diff([distinct[0], *cuts]).min()) / 3
    if feature.kind == "date":
        texts = [feature.text(cut) for cut in cuts]
    else:
        precisions = [_precision(distinct, totals, start, precision) for start in starts]
        cuts = np.array(list(map(rounded, cuts, precisions)))
        starts, kept = np.unique(np.searchsorted(distinct, cuts), return_index=True)
        cuts, texts = cuts[kept], [feature.text(cuts[at], precisions[at]) for at in kept]
    inner = [f"{low} to <{high}" for low, high in pairwise(texts)]
    labels = [f"<{texts[0]}", *inner, f"≥{texts[-1]}"]
    bounds = np.array([0, *starts, len(distinct)])
    singles = np.flatnonzero(np.diff(bounds) == 1)
    for at, label in zip(singles, _value_labels(feature, distinct[bounds[singles]]), strict=True):
        labels[at] = label
    return cuts, labels


def _precision(distinct: Floats, totals: Floats, start: int, coarsest: float) -> float:
    """The coarsest to which a cut can be rounded and move hardly a row across it."""
    precision = coarsest
    while True:
        moved = np.searchsorted(distinct, rounded(distinct[start], precision))
        between = totals[min(moved, start) : max(moved, start)]
        if moved == start or (0 < moved < len(distinct) and between.sum() < 0.03 * totals.sum()):
            return precision
        precision /= 10
