"""Split the curves into a few coloured groups, by a column or by the selection."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from dice_widget.analysis.core.curves import Curves, normalised
from dice_widget.data.feature import Feature, rounded
from dice_widget.data.tables.base import Floats, Ints
from dice_widget.scene.drawing import palette
from dice_widget.scene.drawing.palette import Ink
from dice_widget.scene.drawing.primitives import Key
from dice_widget.scene.drawing.ticks import shortened


@dataclass(frozen=True)
class Coloring:
    """
    Attributes
    ----------
    groups : ndarray of shape (n,)
        Each curve's index into `colors`. The last colour is grey, for the rest.
    members : list of ndarray
        The curves of each named group, selected or not.
    """

    groups: Ints
    colors: tuple[str, ...]
    legend: list[Key]
    title: str = ""
    members: Sequence[Ints] = ()

    @property
    def key(self) -> Hashable:
        return self.colors, self.groups.tobytes()


def coloring(feature: Feature | None, curves: Curves, selected: Ints | None) -> Coloring:
    """Curves that are not `selected`, and those that weigh nothing, are grey."""
    if feature is None:
        color = palette.CLOUD if selected is None else palette.PINK
        result = Coloring(np.zeros(len(curves.rows), dtype=np.intp), (color, palette.GREY), [])
    else:
        result = _by_feature(feature, feature.at(curves.rows))
    if selected is None:
        selected = np.flatnonzero(curves.weights)
        if len(selected) < len(curves.rows):
            result.legend.append(Key("zero weight", Ink(palette.GREY, 1.2)))
    groups = np.full(len(curves.rows), len(result.colors) - 1)
    groups[selected] = result.groups[selected]
    return replace(result, groups=groups)


def group_pdps(coloring: Coloring, curves: Curves) -> list[tuple[Key, Floats]]:
    return [
        (key, normalised(curves.weights[rows]) @ curves.swept[rows])
        for key, rows in zip(coloring.legend[1:], coloring.members, strict=False)
        if len(rows)
    ]


def _by_feature(feature: Feature, values: Floats) -> Coloring:
    present = ~np.isnan(values)
    distinct, counts = np.unique(values[present], return_counts=True)
    if feature.is_category or len(distinct) <= len(palette.LEVELS):
        shown = distinct[np.sort(np.argsort(-counts, kind="stable")[: len(palette.LEVELS)])]
        groups = np.where(np.isin(values, shown), np.searchsorted(shown, values), len(shown))
        labels, colors = [feature.text(value) for value in shown], palette.LEVELS[: len(shown)]
    else:
        cuts, labels = _quartile_bins(feature, values[np.isfinite(values)])
        groups = np.where(present, np.searchsorted(cuts, values, side="right"), len(labels))
        colors = tuple(palette.RAMP[k] for k in np.linspace(0, 3, len(labels)).round().astype(int))
    legend = [Key(f"{shortened(feature.title, 30)}:")]
    legend += [Key(shortened(text, 26), Ink(c, 3)) for text, c in zip(labels, colors, strict=True)]
    if (groups == len(labels)).any():
        legend.append(Key("other" if feature.is_category else "missing", Ink(palette.GREY, 3)))
    return Coloring(
        groups,
        (*colors, palette.GREY),
        legend,
        feature.title,
        [np.flatnonzero(groups == g) for g in range(len(labels))],
    )


def _quartile_bins(feature: Feature, values: Floats) -> tuple[Floats, list[str]]:
    shares = [0.25, 0.5, 0.75]
    cuts = np.unique(np.quantile(values, shares, method="higher"))
    if cuts[-1] == values.min() or len(cuts) == 1:  # one value holds most rows
        cuts = np.unique(np.quantile(np.unique(values), shares, method="higher"))
    cuts = cuts[cuts > values.min()]
    precision = float(np.diff([values.min(), *cuts]).min()) / 3
    if feature.kind == "number":
        # Cut where the legend says, and not a hidden digit away.
        cuts = np.array([rounded(cut, precision) for cut in cuts])
    texts = [feature.text(cut, precision) for cut in cuts]
    inner = [f"{low} to <{high}" for low, high in pairwise(texts)]
    return cuts, [f"<{texts[0]}", *inner, f"≥{texts[-1]}"]
