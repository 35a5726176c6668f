"""The other columns that fix a feature's value, so that varying it alone makes impossible rows."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from dice_widget.analysis.core.binned import NUMBER_ROWS, explained_bins
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.core.usage import in_use
from dice_widget.analysis.stats.related import LEAST_ABSENT, is_nearly_constant, related_features
from dice_widget.data.feature import Feature
from dice_widget.data.memory import remembered
from dice_widget.data.tables.base import Floats

_FEWEST_ROWS = 30
#: How far apart rows that are neighbours in one column may be in another, against any two rows.
_MOST_APART = 0.03
#: What a formula may leave of nine tenths of the rows' departures from the median.
_MOST_LEFT = 0.03
_MOST_TERMS = 12
#: A term of a formula must take off this share of the error that is left.
_LEAST_GAIN = 0.004


@dataclass(frozen=True)
class Tie:
    """How `columns` are bound to the feature.

    "source": it follows from one. "derived": one follows from it. "dummies": they are never set
    together with it. "formula": it is their weighted sum, or a product of their powers.
    """

    kind: Literal["source", "derived", "dummies", "formula"]
    columns: tuple[Hashable, ...]


@remembered
def tie_of(subject: Subject, name: Hashable, output: int) -> Tie | None:
    """The first tie found to columns that the model uses."""
    binned, dataset = explained_bins(subject), subject.dataset
    feature, rows = dataset.feature(name), binned.rows[:NUMBER_ROWS]
    own = feature.at(rows)
    if len(rows) < _FEWEST_ROWS or is_nearly_constant(own):
        return None
    related = [dataset.feature(other) for other in related_features(subject, name, output)]
    for other in related:
        if _follows(feature, own, other.at(rows)):
            return Tie("source", (other.name,))
    if not related and len(rows) == NUMBER_ROWS and not _is_flag(own):
        return None  # on this many rows, some term of a formula would have shown as related
    is_known = np.isfinite(own)
    names = binned.candidates(name, np.where(is_known, own, 0)[:, None], np.arange(len(rows)))
    columns = binned.numbers(names) if binned.numbers([name]) else {}
    if not is_known.all():
        columns = {other: values[is_known] for other, values in columns.items()}
    while tie := next(_ties(own[is_known], columns), None):
        ignored = set(tie.columns) - set(in_use(subject, output, tie.columns))
        if not ignored:
            return tie
        columns = {other: values for other, values in columns.items() if other not in ignored}
    for other in related:
        if _follows(other, other.at(rows), own):
            return Tie("derived", (other.name,))
    return None


def _follows(feature: Feature, values: Floats, given: Floats) -> bool:
    """Whether `values` are a function of `given`, after Chatterjee (2021). Rows are shuffled."""
    places = np.unique(values, return_inverse=True)[1]
    ranks = np.bincount(places).cumsum()[places]

    def apart(sequence: np.ndarray) -> float:
        gaps = np.diff(sequence)
        return float(np.count_nonzero(gaps) if feature.is_category else np.abs(gaps).sum())

    # Even an exact function moves a little from one row to the next, and more so in few rows.
    most = (_MOST_APART + 6 / len(values)) * apart(ranks)
    if feature.is_category:
        most = _MOST_APART * apart(ranks) + min(len(np.unique(given)), 0.1 * apart(ranks))
    return apart(ranks[np.argsort(given, kind="stable")]) < most


def _ties(own: Floats, columns: dict[Hashable, Floats]) -> Iterator[Tie]:
    if len(own) < _FEWEST_ROWS or not columns:
        return
    if found := _exclusive_flags(own, columns):
        yield Tie("dummies", found)
    if found := _formula(own, columns):
        yield Tie("dummies" if _is_flag(own) else "formula", found)
    if (own > 0).all():
        logs = {name: np.log(values) for name, values in columns.items() if not (values <= 0).any()}
        if found := _formula(np.log(own), logs):
            yield Tie("formula", found)


def _is_flag(values: Floats) -> bool:
    return bool(((values == 0) | (values == 1)).all())


def _exclusive_flags(own: Floats, columns: dict[Hashable, Floats]) -> tuple[Hashable, ...]:
    """The other dummies of one category, even if one level has none."""
    if not _is_flag(own):
        return ()
    flags = {name: values for name, values in columns.items() if _is_flag(values)}
    covered, members = own.copy(), []
    for name in sorted(flags, key=lambda name: -flags[name].sum()):
        if not covered @ flags[name]:
            covered += flags[name]
            members.append(name)

    def is_beyond_chance(flag: Floats) -> bool:
        expected = flag.sum() * (covered.sum() - flag.sum()) / len(own)
        return bool(expected > LEAST_ABSENT + np.log(len(flags)))

    if not members or not is_beyond_chance(own):
        return ()
    return tuple(name for name in members if is_beyond_chance(flags[name]))


def _formula(own: Floats, columns: dict[Hashable, Floats]) -> tuple[Hashable, ...]:
    """The few columns of which `own` is a linear function, taken greedily."""
    if not columns or not np.ptp(own):
        return ()
    table = np.array([*columns.values()])
    for values in (table[at] for at in np.flatnonzero(~np.isfinite(table).all(axis=1))):
        is_known = np.isfinite(values)
        values[~is_known] = values[is_known].mean() if is_known.any() else 0
    table -= table.mean(axis=1, keepdims=True)
    table /= np.sqrt(np.einsum("ij,ij->i", table, table))[:, None] + 1e-300
    target = own - own.mean()
    left, remainders, chosen = target.copy(), table.copy(), []
    for _ in range(min(_MOST_TERMS, len(own) // 10)):
        sizes = np.einsum("ij,ij->i", remainders, remainders)
        gains = np.where(sizes > 1e-12, (remainders @ left) ** 2 / (sizes + 1e-300), 0)
        best = int(gains.argmax())
        if gains[best] <= _LEAST_GAIN * (left @ left) + 1e-12 * (target @ target):
            break
        chosen.append(best)
        unit = remainders[best] / np.sqrt(sizes[best])
        left -= (left @ unit) * unit
        remainders -= np.outer(remainders @ unit, unit)
    # By quantiles, since one wild row shared by two columns would make any fit look exact.
    reach = np.quantile(np.abs(own - np.median(own)), 0.9) + 1e-4 * own.std()
    if not chosen or np.quantile(np.abs(left), 0.9) > _MOST_LEFT * reach:
        return ()
    parts = np.abs(np.linalg.lstsq(table[chosen].T, target)[0]) / np.linalg.norm(target)
    names = list(columns)
    return tuple(names[at] for at, part in zip(chosen, parts, strict=True) if part > _MOST_LEFT)
