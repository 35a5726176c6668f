"""The bottom pane: how much the rows' slopes differ."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from dice_widget.analysis.effect import Effect
from dice_widget.analysis.evidence.floor import WIDE_WINDOW
from dice_widget.analysis.stats.derivative import DEFAULT_WINDOW
from dice_widget.analysis.text import percent
from dice_widget.data.tables.base import Floats
from dice_widget.scene.drawing.limits import Limits
from dice_widget.scene.drawing.palette import INKS, ORANGE, SLATE, TEXT, Ink
from dice_widget.scene.drawing.primitives import Axis, Entry, Mark, Path
from dice_widget.scene.drawing.ticks import value_axis
from dice_widget.scene.feature_tab.cloud import Cloud, needs_centering
from dice_widget.scene.feature_tab.feature_pane import FeaturePane, entry

_SPREAD, _BETWEEN = Ink(ORANGE, 1.5, fill=0.4), Ink(TEXT, 1, dashed=True)
_FLOOR, _FLOOR_EDGE = Ink(SLATE, fill=0.3), Ink(SLATE, 1.8, dashed=True)


class DicePane(FeaturePane):
    name = "dice"

    def height(self) -> int:
        return 72

    def title(self) -> str:
        over = "" if self._wide_floor is None else f", over {WIDE_WINDOW:.0%} of the axis"
        return f"How much the rows disagree{over}"

    def limits(self) -> Limits:
        effect, change = self.effect, self._widened(self.effect).change
        # At least a part of the PDP's own moves and of the cloud's height, so slight looks slight.
        height = np.ptp(Cloud(effect, self.x_axis, needs_centering([effect])).extent)
        least = max(np.abs(change.of(effect.pdp[None])).max() / 4, height / 100)
        if not self._shows_change:
            least /= np.median(change.widths)
        spreads = [*map(self._spread, self.scene.effects), self._floor()]
        return 0.0, max(least, *(spread.max() for spread in spreads if spread is not None))

    def y_axis(self, limits: Limits, height: int) -> Axis:
        return value_axis(0.0, 1.12 * limits[1], count=max(3, height // 40))

    def marks(self, y: Axis) -> list[Mark]:
        x_axis, scene = self.x_axis, self.scene
        area = x_axis.area(np.array(0.0), self._spread(self.effect))
        marks = [self.shading(y, "PDP unreliable"), Mark("spread", area, _SPREAD, self._label)]
        if (floor := self._floor()) is not None:
            behind = x_axis.area(np.array(0.0), floor, share=2)
            marks.insert(1, Mark("noise floor", behind, _FLOOR))
            marks.append(Mark("noise floor edge", x_axis.line(floor), _FLOOR_EDGE, "noise alone"))
        if scene.selected:
            own = x_axis.line(self._spread(scene.selected))
            label = self.selection_label if len(self.look.panes) == 1 else ""
            marks.append(Mark("selected", own, INKS["selected"], label))
        if self.look.stretch is not None:
            ends = x_axis.spans(self.look.stretch).reshape(-1, 1)
            marks.append(Mark("between", Path.of_pieces(ends, np.array([y.low, y.high])), _BETWEEN))
        return marks

    def entries(self, point: int, y: Axis) -> list[Entry]:
        scene = self.scene
        entries = entry(self._label, _SPREAD, point, y, self._spread(self.effect))
        if (floor := self._floor()) is not None:
            entries += entry("noise alone", _FLOOR, point, y, floor)
        if scene.selected:
            own = self._spread(scene.selected)
            entries += entry("selected rows", INKS["selected"], point, y, own)
        if point < len(self.x_axis.x):
            is_category = self.x_axis.grid.feature.is_category
            words = (
                ("above their mean", "below their mean")
                if is_category
                else ("that rise", "that fall")
            )
            for word, shares in zip(words, (self.effect.rises, self.effect.falls), strict=True):
                entries.append(Entry(f"rows {word}", percent(shares[point])))
        return entries

    @property
    def _shows_change(self) -> bool:
        return not self.scene.cloud.is_per_unit or self.effect.window == "step"

    @property
    def _label(self) -> str:
        if not self.scene.cloud.is_per_unit:
            return f"std of the {self.scene.slope_unit}"
        unit = "grid step" if self._shows_change else self.x_axis.grid.feature.unit or "unit"
        return f"std of d-ICE, per {unit}"

    @property
    def _wide_floor(self) -> Floats | None:
        """Set if the default window would hide a real interaction behind the floor."""
        evidence, is_default = self.overlays.evidence, self.effect.window == DEFAULT_WINDOW
        return evidence.floor.wide_change_std if evidence and is_default else None

    def _widened(self, effect: Effect) -> Effect:
        return effect if self._wide_floor is None else replace(effect, window=WIDE_WINDOW)

    def _floor(self) -> Floats | None:
        if (evidence := self.overlays.evidence) is None:
            return None
        floor = evidence.floor.change_std if self._wide_floor is None else self._wide_floor
        return floor if self._shows_change else floor / self._widened(self.effect).change.widths

    def _spread(self, effect: Effect) -> Floats:
        effect = self._widened(effect)
        spread = effect.change_std if self._shows_change else effect.dice_std
        return np.where(effect.change_std > self.effect.curves.noise, spread, 0.0)
