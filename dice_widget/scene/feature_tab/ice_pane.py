"""The middle pane: every row's curve, under their average and the band."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from dice_widget.analysis.effect import Effect
from dice_widget.analysis.text import counted
from dice_widget.data.tables.base import Floats
from dice_widget.scene.drawing.limits import Limits
from dice_widget.scene.drawing.palette import CLOUD, INKS, PAPER, PINK, VERMILION, Ink
from dice_widget.scene.drawing.primitives import (
    NO_PATH,
    Axis,
    Entry,
    Key,
    Mark,
    Path,
    Picture,
    Point,
    Readout,
)
from dice_widget.scene.drawing.text_fit import shortened
from dice_widget.scene.drawing.ticks import value_axis
from dice_widget.scene.feature_tab.cloud import PIXELS, shows_probabilities
from dice_widget.scene.feature_tab.feature_pane import FeaturePane, entry

_ROW, _OWN_VALUE = Ink(VERMILION, 2), Ink(VERMILION, 9, is_dot=True)
_OFF_THE_AXIS = Ink(VERMILION, 1, fill=0.85)
_SELECTED_BAND = Ink(PINK, 0.8, fill=0.3)
_COINCIDING, _HALO = Ink(CLOUD, 5.5), Ink(PAPER, 4.2)
#: Curves within this share of the axis of each other would all hide under their average.
_HIDDEN = 0.015


class IcePane(FeaturePane):
    name = "ice"

    def height(self) -> int:
        return 212

    def title(self) -> str:
        x_axis = self.x_axis
        if self.look.show_slopes:
            return f"Each row's {self.scene.slope_word} (d-ICE)"
        shape = "dash" if x_axis.slotted and not x_axis.is_joined else "curve"
        title = f"One {shape} per row (ICE)"
        if not self.scene.centered:
            return title
        how = "on its mean" if x_axis.grid.feature.is_category else "to start at 0"
        return f"{title}, centred {how}"

    def limits(self) -> Limits:
        cloud, scene = self.scene.cloud, self.scene
        lines = [cloud.mean(each) for each in scene.effects] + self._group_means()
        if (row := self._curve(self.look.row)) is not None:
            lines.append(row)
        values = np.concatenate([cloud.extent, *lines])
        # One wild curve can widen the band without end, so that too may leave the axis.
        is_bounded = shows_probabilities(self.effect) and not self.look.show_slopes
        reach = np.ptp(values) * (0.12 if is_bounded else 0.5)
        bands = np.concatenate([edge for each in scene.effects for edge in cloud.band(each)])
        values = np.append(values, bands.clip(values.min() - reach, values.max() + reach))
        return values.min(), values.max()

    def y_axis(self, limits: Limits, height: int) -> Axis:
        (low, high), quantity = limits, self.effect.quantity
        if self.look.show_slopes:
            quantity = self.scene.slope_unit
        elif self.scene.centered:
            quantity = f"change in {quantity}"
        margin = 0.04 * (high - low)
        return value_axis(low - margin, high + margin, quantity, count=height // 30)

    def picture(self, y: Axis, width: float) -> Picture:
        cloud, scene = self.scene.cloud, self.scene
        # Steep curves would fade if a narrow pane had to squeeze a wide image.
        size = PIXELS if width > PIXELS[0] / 3 else (PIXELS[0] // 2, PIXELS[1])
        picture = cloud.picture(scene.coloring, size, (y.low, y.high))
        is_plain = not (scene.coloring.groups or scene.selected or self._coincide(y))
        keys = [Key("rows", Ink(CLOUD, 1.2))] if is_plain else []
        if beyond := cloud.count_beyond((y.low, y.high)):
            label = f"rows, {beyond:,} cut off" if is_plain else f"{counted(beyond, 'row')} cut off"
            keys = [Key(label, Ink(CLOUD, 1.2 if is_plain else 0))]
        return replace(picture, legend=[*keys, *picture.legend])

    def marks(self, y: Axis) -> list[Mark]:
        cloud, scene, x_axis = self.scene.cloud, self.scene, self.x_axis
        mean, sigma = cloud.mean(self.effect), self.effect.sigma
        label = f"disagreement on the {scene.slope_word} (±{sigma:g} std)"
        marks = [self.shading(y), Mark("band", self._band(self.effect), INKS["band"], label)]
        if scene.selected:
            marks.append(Mark("selected band", self._band(scene.selected), _SELECTED_BAND))
        if self._coincide(y):
            marks += self.line("coinciding", mean, _COINCIDING, "all rows, on one line")
        if means := self._group_means():
            marks.append(Mark("halo", NO_PATH.joined(*map(x_axis.line, means)), _HALO))
        for index, (group, values) in enumerate(zip(scene.coloring.groups, means, strict=True)):
            marks += self.line(f"group {index}", values, group.ink)
        marks += self.line("pdp", mean, INKS["pdp"], "average")
        if scene.selected:
            own = cloud.mean(scene.selected)
            marks += self.line("selected", own, INKS["selected"], self.selection_label)
        return marks + self._row_marks(self.look.row, y)

    def entries(self, point: int, y: Axis) -> list[Entry]:
        cloud, scene = self.scene.cloud, self.scene
        entries = entry("average", INKS["pdp"], point, y, cloud.mean(self.effect))
        entries += entry("band", INKS["band"], point, y, *cloud.band(self.effect))
        if scene.selected:
            own = cloud.mean(scene.selected)
            entries += entry("selected rows", INKS["selected"], point, y, own)
        for group, values in zip(scene.coloring.groups, self._group_means(), strict=True):
            entries += entry(group.label, group.ink, point, y, values)
        return entries

    def read(self, y: Axis, at: Point) -> Readout:
        reading, row = super().read(y, at), self.scene.cloud.nearest(at)
        if row is None or (curve := self._curve(row)) is None:
            return reading
        own = entry(f"row {row}", _ROW, self.x_axis.point_at(at.x), y, curve)
        own.append(Entry("its own value", self._own_value(row)))
        if (label := str(self.effect.subject.dataset.full.index[row])) != str(row):
            own.append(Entry("its index", shortened(label, 30)))
        return reading._replace(entries=[*own, *reading.entries], marks=self._row_marks(row, y))

    def _band(self, effect: Effect) -> Path:
        return self.x_axis.area(*self.scene.cloud.band(effect))

    def _group_means(self) -> list[Floats]:
        return [self.scene.cloud.shown(group.pdp[None])[0] for group in self.scene.coloring.groups]

    def _coincide(self, y: Axis) -> bool:
        return self.scene.cloud.thickness < _HIDDEN * (y.high - y.low)

    def _curve(self, row: int | None) -> Floats | None:
        """A row's curve as it is drawn, if it is among those drawn."""
        curves = self.effect.curves
        if row is None or not len(members := curves.members(np.array([row]))):
            return None
        return self.scene.cloud.shown(curves.swept[members])[0]

    def _own_value(self, row: int) -> str:
        feature = self.x_axis.grid.feature
        return shortened(feature.text(feature.at(np.array([row]))[0]), 30)

    def _row_marks(self, row: int | None, y: Axis) -> list[Mark]:
        x_axis, curve = self.x_axis, self._curve(row)
        if row is None or curve is None:
            return []
        path = x_axis.curve(curve)
        halo, line = Mark("row halo", path, _HALO), Mark("row", path, _ROW, f"row {row}")
        own = x_axis.own_x(np.array([row]))
        if own[0] <= x_axis.places[: len(curve)].max():
            dot = Path.of_dots(own, x_axis.read(curve[None], own[0]), x_axis.half / 100)
            return [halo, Mark("own value", dot, _OWN_VALUE), line]
        label = f"its own value, {self._own_value(row)}, is not on the axis"
        return [halo, Mark("off the axis", self._arrow(row, curve, y), _OFF_THE_AXIS, label), line]

    def _arrow(self, row: int, curve: Floats, y: Axis) -> Path:
        """At the end of a row's curve, pointing to where its own value lies."""
        x_axis = self.x_axis
        is_below = x_axis.grid.own_x(np.array([row]))[0] < x_axis.grid.x[0]
        tip, inward = (x_axis.edges[0], 1) if is_below else (x_axis.edges[-1], -1)
        x = tip + inward * 0.022 * (x_axis.high - x_axis.low) * np.array([0, 1, 1, 0])
        level = curve[x_axis.order[0 if is_below else -1]]
        return Path.of_pieces(x, level + 0.03 * (y.high - y.low) * np.array([0, 1, -1, 0]))
