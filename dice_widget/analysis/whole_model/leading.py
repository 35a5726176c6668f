"""A quick guess at which features matter most, made before any curve is computed."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence

import numpy as np

from dice_widget.analysis.core.sampling import by_weight
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.core.usage import stacked
from dice_widget.data.dataset import Dataset
from dice_widget.data.memory import remembered
from dice_widget.data.tables.base import Floats, factorized
from dice_widget.models.model import Scale

#: One predict call tries this many features one by one, or more of them in a few groups,
_MOST_ALONE, _GROUPS = 128, 16
#: on about this many rows in all.
_CELLS = 1_024
_FEWEST_ROWS, _MOST_ROWS = 12, 64
_FEWEST_ROWS_FOR_AN_ID = 20
_ID_NAME = re.compile(r"(^|[^a-zA-Z])(?i:id|key|index|uuid)$|I[Dd]$")


def leading_feature(subject: Subject, output: int) -> Hashable:
    """The feature to open on: the one that seems to matter most, and is no identifier."""
    names = leading_features(subject, output) or list(subject.dataset.columns)
    return next((name for name in names if not _is_identifier(subject.dataset, name)), names[0])


@remembered
def leading_features(subject: Subject, output: int) -> list[Hashable]:
    """The features that vary, by how much a value from another row moves a few predictions.

    That takes one predict call, and a few more on a table too wide to try each feature alone.
    """
    names = subject.dataset.varying
    if len(names) < 2 or subject.model.needs_whole_table:
        return names
    try:
        return _ranked(subject, output, names, _MOST_ALONE)
    except Exception:  # only a guess: the curves will say what the model fails on
        return names


def _ranked(
    subject: Subject, output: int, names: Sequence[Hashable], most_alone: int
) -> list[Hashable]:
    size = 1 if len(names) <= most_alone else -(-len(names) // _GROUPS)
    groups = [names[start : start + size] for start in range(0, len(names), size)]
    order = np.argsort(-_squared_changes(subject, output, groups), kind="stable")
    ranked = [name for group in order for name in groups[group]]
    if size == 1:
        return ranked
    n_best = len(names) // 4
    return _ranked(subject, output, ranked[:n_best], 2 * _GROUPS) + ranked[n_best:]


def _squared_changes(subject: Subject, output: int, groups: Sequence[Sequence[Hashable]]) -> Floats:
    """For each group of features, the mean squared change when it comes from another row."""
    dataset, rng = subject.dataset, np.random.default_rng(subject.dataset.seed)
    n_rows = int(np.clip(_CELLS // len(groups), _FEWEST_ROWS, _MOST_ROWS))
    pairs = dataset.table.take(by_weight(dataset.weights, 2 * n_rows, rng))
    table = stacked(pairs, [(), *map(dataset.columns_of, groups)])
    # A probability near 0 or 1 would not move on so few rows.
    scale: Scale = "link" if subject.model.has_raw_score else "response"
    scores = subject.model.predict(table.native(), scale)[:, output].reshape(-1, n_rows)
    return np.nan_to_num(np.square(scores[1:] - scores[0])).mean(axis=1)


def _is_identifier(dataset: Dataset, name: Hashable) -> bool:
    """Each row has its own value: text, or a whole number that counts rows or is named an ID."""
    column = dataset.table.column(dataset.columns[name][0])
    if len(column) < _FEWEST_ROWS_FOR_AN_ID or len(factorized(column)[1]) < len(column):
        return False
    feature = dataset.feature(name)
    if feature.kind != "number":
        return feature.is_category
    values = feature.at(dataset.rows)
    counts_rows = np.ptp(values) < 2 * dataset.full.n_rows or (np.diff(values) > 0).all()
    return bool((values % 1 == 0).all() and (counts_rows or _ID_NAME.search(str(name))))
