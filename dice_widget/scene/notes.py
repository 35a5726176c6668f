"""The small print around the panes, as plain text."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping

import numpy as np

from dice_widget.analysis.core.scales import LOGIT_LIMIT
from dice_widget.analysis.effect import Effect
from dice_widget.analysis.text import counted, percent, sample_words
from dice_widget.analysis.trust.disagreement import clipped_share
from dice_widget.data.dataset import Dataset
from dice_widget.data.grids.grid import Grid, Stretch
from dice_widget.scene.feature_tab.panes import Scene


def scope_line(scenes: Mapping[Hashable, Scene]) -> str:
    """What the panes cover and what they leave out. A note on one of several models names it."""
    if not scenes:
        return ""
    first = next(iter(scenes.values())).effect
    dataset, grid = first.subject.dataset, first.curves.grid
    if grid.feature.is_category:
        parts = [sample_words(dataset), grid.note or f"{len(grid):,} levels"]
    else:
        parts = [sample_words(dataset), f"{len(grid):,} points", grid.note]
    for model, scene in scenes.items():
        n_rows = len(scene.effect.rows)
        drawn = f"only {n_rows:,} drawn" if n_rows < len(dataset.rows) else ""
        for note in filter(None, [drawn, _clipped(scene.effect)]):
            parts.append(note if model is None else f"{model}: {note}")
    line = " · ".join(filter(None, parts))
    return line[0].upper() + line[1:]


def _clipped(effect: Effect) -> str:
    share = clipped_share(effect.subject, effect.curves)
    return f"{percent(share)} of log-odds are clipped at ±{LOGIT_LIMIT:.1f}" if share else ""


def selection_words(dataset: Dataset, selection: list[int], rule: str = "") -> str:
    words = f"{counted(len(selection), 'row')} selected"
    if dataset.is_sampled:
        drawn = int(np.isin(dataset.rows, selection).sum())
        is_all = drawn == len(selection)
        words += " from the sample alone" if is_all else f", {drawn:,} of them in the sample"
    return f"{words}: {rule}" if rule else words


def small_print(model: Hashable, notes: Iterable[str]) -> str:
    """Small print on one of several models, or on a lone one if `model` is None."""
    return " · ".join(filter(None, ["" if model is None else f"model: {model}", *notes]))


def range_words(grid: Grid, stretch: Stretch | None) -> str:
    if stretch is None:
        return ""
    if not grid.feature.is_ordered:
        named = ", ".join(map(grid.text, stretch[:3]))
        return f"at {named}" if len(stretch) <= 3 else f"at {named} and {len(stretch) - 3} more"
    first, last = grid.text(stretch[0]), grid.text(stretch[-1])
    if np.diff(stretch).max(initial=1) > 1:
        return f"at {len(stretch)} levels from {first} to {last}"
    return f"at {first}" if first == last else f"between {first} and {last}"
