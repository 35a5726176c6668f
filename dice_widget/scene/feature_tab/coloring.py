"""Split the curves into a few coloured groups, by a grouping of the rows or by the selection."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, to_hex

from dice_widget.analysis.core.curves import Curves, normalised
from dice_widget.analysis.text import counted
from dice_widget.data.dataset import Dataset
from dice_widget.data.grouping import Grouping, grouping
from dice_widget.data.tables.base import Floats, Ints
from dice_widget.scene.drawing import palette
from dice_widget.scene.drawing.palette import Ink
from dice_widget.scene.drawing.primitives import Key
from dice_widget.scene.drawing.text_fit import shortened

_RAMP = LinearSegmentedColormap.from_list("groups", palette.RAMP)


class Group(NamedTuple):
    """`size` counts rows of X, and `pdp` ends with the mean for "missing" if there is one."""

    label: str
    size: int
    ink: Ink
    pdp: Floats

    @property
    def key(self) -> Key:
        return Key(f"{self.label} ({counted(self.size, 'row')})", self.ink)


@dataclass(frozen=True)
class Coloring:
    """`codes` indexes `colors` for each curve. The last colour is grey, for the rest."""

    codes: Ints
    colors: tuple[str, ...]
    legend: list[Key]
    groups: Sequence[Group] = ()

    @property
    def key(self) -> Hashable:
        return self.colors, self.codes.tobytes()


def color_groups(dataset: Dataset, color_by: Any) -> Grouping | None:
    """As many groups as there are colours for, from a feature or a value for each row."""
    return None if color_by is None else grouping(dataset, color_by, len(palette.LEVELS))


def coloring(by: Grouping | None, curves: Curves, selected: Ints | None) -> Coloring:
    """Curves that are not `selected`, and those that weigh nothing, are grey."""
    codes, groups, legend = np.zeros(len(curves.rows), dtype=np.intp), [], []
    colors = [palette.CLOUD if selected is None else palette.PINK]
    if by is not None:
        codes = by.codes[curves.rows].astype(np.intp)
        colors = group_colors(len(by.labels), by.n_named, by.is_ordered)
        groups = _groups(by, colors, curves)
        legend = [Key(f"{shortened(by.title, 30)}:"), *(group.key for group in groups)]
    if selected is None:
        selected = np.flatnonzero(curves.weights)
        if len(selected) < len(curves.rows):
            legend.append(Key("zero weight", Ink(palette.GREY, 1.2)))
    shown = np.full(len(codes), len(colors))
    shown[selected] = codes[selected]
    return Coloring(shown, (*colors, palette.GREY), legend, groups)


def group_colors(count: int, n_named: int, is_ordered: bool) -> list[str]:
    """After the named groups come "other" and "missing"."""
    named = list(palette.LEVELS[:n_named])
    if is_ordered and n_named > 2:
        named = [to_hex(_RAMP(share)) for share in np.linspace(0, 1, n_named)]
    return [*named, *(palette.SLATE, palette.BROWN)[: count - n_named]]


def _groups(by: Grouping, colors: list[str], curves: Curves) -> list[Group]:
    """Those that have a curve with any weight."""
    codes, sizes, groups = by.codes[curves.rows], np.bincount(by.codes), []
    for code in np.unique(codes[curves.weights > 0]):
        pdp = normalised(np.where(codes == code, curves.weights, 0)) @ curves.swept
        label = shortened(by.labels[code], 26)
        groups.append(Group(label, int(sizes[code]), Ink(colors[code], 2.4), pdp))
    return groups
