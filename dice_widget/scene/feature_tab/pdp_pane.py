"""The top pane: averages, above the data's distribution."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from dice_widget.analysis.text import percent
from dice_widget.data.tables.base import Floats
from dice_widget.scene.drawing.palette import GREEN, GREY, INKS, PURPLE, Ink
from dice_widget.scene.drawing.primitives import NO_PATH, Axis, Entry, Mark
from dice_widget.scene.drawing.ticks import shortened, value_axis
from dice_widget.scene.feature_tab.base import FeaturePane, entry
from dice_widget.scene.feature_tab.cloud import Cloud, Limits, swept_pdp, widened
from dice_widget.scene.feature_tab.histogram import histogram

#: The shares of the pane's height that are kept for the distribution, and around the lines.
_FLOOR, _MARGIN = 0.28, 0.06
_VISIBLY_UNSUPPORTED = 0.05

_DATA = Ink(GREY, fill=0.38)
_UNSUPPORTED = Ink(PURPLE, 0.8, fill=0.13)
_ALE = Ink(GREEN, 2, dashed=True)


class Line(NamedTuple):
    name: str
    values: Floats
    ink: Ink
    label: str
    in_legend: bool = True


class PdpPane(FeaturePane):
    name, height = "pdp", 96

    def title(self) -> str:
        title, coloring = f"Average {self.effect.quantity}", self.scene.coloring
        return f"{title}, by {shortened(coloring.title, 30)}" if coloring.members else title

    @cached_property
    def lines(self) -> list[Line]:
        effect, scene, lines = self.effect, self.scene, []
        # The curves' own legend names the groups, if it is there.
        is_alone = "ice" not in self.look.panes
        for index, (key, pdp) in enumerate(scene.group_pdps):
            lines.insert(0, Line(f"group {index}", pdp, key.ink, key.label, is_alone))
        if self.look.show_ale and np.isfinite(effect.ale).all():
            lines.append(Line("ale", effect.ale, _ALE, "ALE"))
        lines.append(Line("pdp", swept_pdp(effect), INKS["pdp"], "PDP"))
        if scene.selected:
            pdp = swept_pdp(scene.selected)
            lines.append(Line("selected", pdp, INKS["selected"], scene.selection_label))
        return lines

    def limits(self) -> Limits:
        effect = self.effect
        values = np.concatenate([line.values for line in self.lines])
        # Zooming in further would make a flat PDP look like a trend.
        height = np.ptp(Cloud(effect, self.x_axis).extent)
        least = max(2 * effect.importance, height / (100 if self.scene.centered else 10))
        return widened(np.nanmin(values), np.nanmax(values), effect.curves.noise, least)

    def y_axis(self, limits: Limits) -> Axis:
        low, high = limits
        span = (high - low) / (1 - _FLOOR - 2 * _MARGIN)
        ticks = value_axis(low - _MARGIN * span, high + _MARGIN * span, count=3)
        return Axis(ticks.low - _FLOOR * span, ticks.high, ticks.ticks, ticks.labels)

    def marks(self, y: Axis) -> list[Mark]:
        floor = _FLOOR * (y.high - y.low)
        bars = histogram(self.x_axis, self.effect.curves, y.low, floor)
        marks = [self.shading(y), Mark("histogram", bars, _DATA, "data"), self._support(y, floor)]
        for line in self.lines:
            marks += self.line(
                line.name, line.values, line.ink, line.label if line.in_legend else ""
            )
        return marks

    def _support(self, y: Axis, floor: float) -> Mark:
        unlike = 1 - self.effect.support if self.scene.judged else np.zeros(1)
        if unlike.max() < _VISIBLY_UNSUPPORTED:
            return Mark("unsupported", NO_PATH, _UNSUPPORTED)
        area = self.x_axis.area(np.array(y.low), y.low + unlike * floor)
        label = f"unlike the data, up to {percent(unlike.max())}"
        return Mark("unsupported", area, _UNSUPPORTED, label)

    def entries(self, point: int, y: Axis) -> list[Entry]:
        effect, entries = self.effect, []
        for line in reversed(self.lines):
            entries += entry(line.label, line.ink, point, y, line.values)
        if point < len(effect.pdp) and self.scene.judged:
            unlike = percent(1 - effect.support[point])
            entries.append(Entry("unlike the data", unlike, _UNSUPPORTED))
        return entries
