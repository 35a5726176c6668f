"""A row of X as a list: its prediction, its outcome and its features."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from dice_widget.analysis.effect import Effect
from dice_widget.analysis.text import counted
from dice_widget.data.dataset import Dataset
from dice_widget.data.feature import number_text
from dice_widget.scene import html
from dice_widget.scene.drawing.ticks import value_text

_MOST_FEATURES = 300


def record_html(
    effect: Effect, row: int, prediction: float | None, first: Sequence[Hashable]
) -> str:
    """The features named in `first` come first. `prediction` is None until it is known."""
    dataset = effect.subject.dataset
    results = [(effect.quantity, "…" if prediction is None else _number(prediction))]
    if outcome := effect.subject.outcome:
        target = outcome.target(effect.curves.output)
        value = target.values[row]
        shown = (
            target.classes[int(value)] if target.classes and np.isfinite(value) else _number(value)
        )
        results.append(
            ("observed" if target.name in (None, 0) else f"observed {target.name}", shown)
        )
    cells = _cells(dataset, row, first)
    left_out = len(dataset.columns) - len(cells)
    count = f"{len(cells):,} of {counted(len(dataset.columns), 'feature')}: {left_out:,} left out"
    return (
        f'<div class="dice-results">{html.table(results)}</div>'
        f'<div class="dice-record">{html.table(cells)}</div>'
        + html.text(count if left_out else f"All {counted(len(cells), 'feature')}", "dice-quiet")
    )


def _cells(dataset: Dataset, row: int, first: Sequence[Hashable]) -> list[tuple[Hashable, str]]:
    """A row's features as (name, text), with those named in `first` at the top."""
    names = list(dict.fromkeys([*first, *dataset.columns]))[:_MOST_FEATURES]
    record = dataset.full.take(np.array([row]))
    cells = []
    for name in names:
        columns = dataset.columns[name]
        if len(columns) > 1:
            feature = dataset.feature(name)
            cells.append((name, feature.text(float(feature.at(row)))))
        else:
            cells.append((name, _cell_text(record.column(columns[0]))))
    return cells


def row_title(dataset: Dataset, row: int) -> str:
    label = str(dataset.full.index[row])
    return f"Row {row}" if label == str(row) else f"Row {row} (index {label})"


def _cell_text(cell: pd.Series) -> str:
    if cell.isna().iloc[0]:
        return "missing"
    value = cell.iloc[0]
    return number_text(float(value)) if isinstance(value, float | np.floating) else str(value)


def _number(value: float) -> str:
    """Four significant digits, or all the whole ones."""
    if not np.isfinite(value):
        return "missing" if np.isnan(value) else str(value)
    return value_text(value, min(abs(value) / 1000, 1) or 1)
