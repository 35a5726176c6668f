"""The top pane: averages, above the data's distribution."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dice_widget.analysis.text import percent
from dice_widget.data.grids.default import nearest_index
from dice_widget.data.tables.base import Floats
from dice_widget.scene.drawing.limits import Limits, widened
from dice_widget.scene.drawing.palette import (
    CLOUD,
    GREEN,
    GREY,
    INKS,
    MORE_LEVELS,
    PURPLE,
    RED,
    TEAL,
    Ink,
)
from dice_widget.scene.drawing.primitives import NO_PATH, Axis, Entry, Mark, Path
from dice_widget.scene.drawing.text_fit import shortened
from dice_widget.scene.drawing.ticks import value_axis, value_text
from dice_widget.scene.feature_tab.cloud import Cloud, needs_centering, swept_pdp
from dice_widget.scene.feature_tab.coloring import Group
from dice_widget.scene.feature_tab.feature_pane import FeaturePane, entry
from dice_widget.scene.feature_tab.histogram import histogram

#: The shares of the pane's height that are kept for the distribution, and around the lines.
_FLOOR, _MARGIN = 0.28, 0.06
_VISIBLY_UNSUPPORTED = 0.05

_DATA = Ink(GREY, fill=0.38)
_UNSUPPORTED = Ink(PURPLE, 0.8, fill=0.13)
_ALE = Ink(GREEN, 2, dashed=True)
_INTERVAL = Ink(TEAL, fill=0.32)
_OBSERVED, _PREDICTED = Ink(RED, 6, is_dot=True), Ink(CLOUD, 8.5, is_dot=True)


class Line(NamedTuple):
    name: str
    values: Floats
    ink: Ink
    label: str
    in_legend: bool = True


class PdpPane(FeaturePane):
    name = "pdp"

    def height(self) -> int:
        overlays = self.overlays
        is_busy = overlays.observed or overlays.outputs or overlays.evidence or self._groups
        return 140 if is_busy else 96

    def title(self) -> str:
        effect, shown = self.effect, self.overlays.outputs
        if shown:
            outputs, curves = effect.subject.model.outputs, effect.curves
            quantity = effect.subject.scale_name(curves.output, curves.scale)
            some = f" ({len(shown)} of {len(outputs):,})" if len(shown) < len(outputs) else ""
            return f"Average {quantity}, by {'class' if outputs.are_classes else 'output'}{some}"
        title = f"Average {effect.quantity}"
        by = self.look.grouping
        return f"{title}, by {shortened(by.title, 30)}" if by else title

    @property
    def _groups(self) -> Sequence[Group]:
        """Colour can stand for outputs or for groups, and not for both."""
        return [] if self.overlays.outputs else self.scene.coloring.groups

    @cached_property
    def lines(self) -> list[Line]:
        effect, scene = self.effect, self.scene
        # The curves' own legend names the groups, if it is there.
        is_alone = "ice" not in self.look.panes
        lines = [
            Line(f"group {index}", group.pdp, group.ink, group.key.label, is_alone)
            for index, group in enumerate(self._groups)
        ][::-1]
        lines += self._output_lines() or [Line("pdp", swept_pdp(effect), INKS["pdp"], "PDP")]
        # On top of the PDP, which it often equals.
        if self.look.show_ale and np.isfinite(effect.ale).all():
            lines.append(Line("ale", effect.ale, _ALE, "ALE"))
        if scene.selected:
            pdp = swept_pdp(scene.selected)
            lines.append(Line("selected", pdp, INKS["selected"], self.selection_label))
        return lines

    def _output_lines(self) -> list[Line]:
        """The output that the other panes explain keeps the PDP's ink."""
        names = self.effect.subject.model.outputs.names
        lines: list[Line] = []
        for output, pdp in (self.overlays.outputs or {}).items():
            name, ink = f"output {output}", Ink(MORE_LEVELS[output % len(MORE_LEVELS)], 1.8)
            if output == self.effect.curves.output:
                name, ink = "pdp", INKS["pdp"]
            lines.insert(0, Line(name, pdp, ink, shortened(names[output], 24)))
        return lines

    def limits(self) -> Limits:
        effect, evidence = self.effect, self.overlays.evidence
        parts = [line.values for line in self.lines]
        if evidence:
            parts += [evidence.lower, evidence.upper]
        if observed := self.overlays.observed:
            parts += [observed.bins.observed, observed.bins.predicted]
        values = np.concatenate(parts)
        # Zooming in further would make a flat PDP look like a trend.
        height = np.ptp(Cloud(effect, self.x_axis).extent)
        least = max(2 * effect.importance, height / (100 if needs_centering([effect]) else 10))
        return widened(np.nanmin(values), np.nanmax(values), effect.curves.noise, least)

    def y_axis(self, limits: Limits, height: int) -> Axis:
        low, high = limits
        span = (high - low) / (1 - _FLOOR - 2 * _MARGIN)
        ticks = value_axis(low - _MARGIN * span, high + _MARGIN * span, count=max(3, height // 40))
        return Axis(ticks.low - _FLOOR * span, ticks.high, ticks.ticks, ticks.labels)

    def marks(self, y: Axis) -> list[Mark]:
        floor = _FLOOR * (y.high - y.low)
        bars = histogram(self.x_axis, self.effect.curves, y.low, floor)
        marks = [self.shading(y), Mark("histogram", bars, _DATA, "data"), self._support(y, floor)]
        if evidence := self.overlays.evidence:
            area = self.x_axis.area(evidence.lower, evidence.upper, share=1.5)
            marks.append(Mark("interval", area, _INTERVAL, "95% interval"))
        if observed := self.overlays.observed:
            marks += self._means("predicted", observed.bins.predicted, _PREDICTED, 1)
            marks += self._means("observed", observed.bins.observed, _OBSERVED, -1)
        for line in self.lines:
            marks += self.line(
                line.name, line.values, line.ink, line.label if line.in_legend else ""
            )
        return marks

    @cached_property
    def _bin_x(self) -> Floats:
        assert self.overlays.observed is not None
        x, x_axis = self.overlays.observed.bins.x, self.x_axis
        return x_axis.x[nearest_index(x_axis.grid.x, x)] if x_axis.slotted else x

    def _means(self, name: str, values: Floats, dot: Ink, side: int) -> list[Mark]:
        """A dot for each bin: to one `side` of its slot, or else on a line through them all."""
        x_axis, x = self.x_axis, self._bin_x
        if x_axis.slotted:
            x = x + side * min(x_axis.half / 2, len(x_axis.x) / 150)
        line = NO_PATH if x_axis.slotted or not len(x) else Path.of_pieces(x, values)
        dots = Path.of_dots(x, values, x_axis.half / 100)
        return [Mark(f"{name} line", line, Ink(dot.color, 1)), Mark(name, dots, dot, name)]

    def _bin_entries(self, point: int, y: Axis) -> list[Entry]:
        """The values of the dots nearest to a point, if any are near."""
        x_axis, observed = self.x_axis, self.overlays.observed
        if observed is None or not len(self._bin_x):
            return []
        gaps = np.abs(self._bin_x - x_axis.places[point])
        if gaps.min() > (x_axis.half if x_axis.slotted else 2 * x_axis.half):
            return []
        bins, index = observed.bins, int(gaps.argmin())
        return [
            *entry("observed", _OBSERVED, index, y, bins.observed),
            *entry("predicted", _PREDICTED, index, y, bins.predicted),
        ]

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
            label = "selected rows" if line.name == "selected" else line.label
            entries += entry(label, line.ink, point, y, line.values)
        if evidence := self.overlays.evidence:
            entries += entry("95% interval", _INTERVAL, point, y, evidence.lower, evidence.upper)
        entries += self._bin_entries(point, y)
        if point < len(effect.pdp):
            label = "rows here" if self.x_axis.slotted else "rows near here"
            if effect.subject.dataset.full_weights is not None:
                label = f"weight of the {label}"
            count = effect.counts[point]
            entries.append(Entry(label, value_text(count, min(1, count / 100) or 1), _DATA))
        if point < len(effect.pdp) and self.scene.judged:
            unlike = percent(1 - effect.support[point])
            entries.append(Entry("unlike the data", unlike, _UNSUPPORTED))
        return entries
