"""The small print around the panes, as plain text."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np
import pandas as pd

from dice_widget.analysis.effect import Effect
from dice_widget.data.dataset import Dataset
from dice_widget.data.feature import number_text
from dice_widget.data.grid import Grid
from dice_widget.scene.feature import Scene


def scope_line(scene: Scene) -> str:
    """What the panes cover and what they leave out."""
    effect = scene.effect
    dataset, grid, n_rows = effect.subject.dataset, effect.curves.grid, len(effect.rows)
    parts = [sample_words(dataset), f"{len(grid):,} points", grid.note]
    if grid.feature.is_category:
        parts[1:] = [grid.note or f"{len(grid):,} levels"]
    if n_rows < len(dataset.rows):
        parts.insert(0, f"only {n_rows:,} drawn")
    line = " · ".join(filter(None, parts))
    return line[0].upper() + line[1:]


def sample_words(dataset: Dataset) -> str:
    n_rows = len(dataset.rows)
    if dataset.is_sampled:
        return f"a random sample of {n_rows:,} of {dataset.full.n_rows:,} rows"
    return _rows(n_rows)


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def selection_words(dataset: Dataset, selection: list[int]) -> str:
    drawn = len(set(selection).intersection(dataset.rows.tolist())) if dataset.is_sampled else None
    words = f"{_rows(len(selection))} selected"
    return words if drawn in (None, len(selection)) else f"{words}, {drawn:,} of them in the sample"


def range_words(grid: Grid, stretch: slice | None) -> str:
    if stretch is None:
        return ""
    first, last = grid.text(stretch.start), grid.text(stretch.stop - 1)
    return f"at {first}" if first == last else f"from {first} to {last}"


def no_partners_reason(effect: Effect) -> str:
    return {
        "negligible": "Nothing to explain: the feature has next to no effect.",
        "reliable": "Nothing: the curves run parallel.",
        "link-only": "Nothing: only the link function bends the curves.",
    }.get(effect.verdict, "No single feature stands out here.")


def row_cells(
    dataset: Dataset, row: int, first: list[Hashable], most: int = 60
) -> list[tuple[Hashable, str]]:
    """A row's features as (name, text), with those named in `first` at the top."""
    names = list(dict.fromkeys([*first, *dataset.columns]))[:most]
    record = dataset.full.take(np.array([row]))
    cells = []
    for name in names:
        columns = dataset.columns[name]
        if len(columns) > 1:
            feature = dataset.feature(name)
            cells.append((name, feature.text(feature.values[row])))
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
