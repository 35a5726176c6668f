"""The three panes of one feature, for one model or for several on shared axes."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from dice_widget.analysis.effect import Effect
from dice_widget.analysis.text import percent
from dice_widget.analysis.trust.ranges import unreliable_stretches
from dice_widget.data.tables.base import Floats
from dice_widget.scene.drawing.palette import CLOUD, INKS, Ink
from dice_widget.scene.drawing.primitives import Axis, Key, Pane, Path
from dice_widget.scene.drawing.ticks import value_axis
from dice_widget.scene.drawing.x_axis import XAxis
from dice_widget.scene.feature_tab.cloud import Cloud, swept_pdp, widened
from dice_widget.scene.feature_tab.coloring import coloring
from dice_widget.scene.feature_tab.histogram import histogram

PANES = ("pdp", "ice", "dice")

#: The share of the top pane's height that is kept for the data's distribution.
_FLOOR = 0.28
_VISIBLY_UNSUPPORTED = 0.05


@dataclass(frozen=True)
class Look:
    """How effects are drawn. Nothing here calls the model."""

    panes: Sequence[str] = PANES
    centered: bool = False
    color_by: Hashable = None
    show_ale: bool = False
    show_slopes: bool = False
    #: A row of X to highlight.
    row: int | None = None
    #: Whether it was chosen, and is not just under the pointer.
    is_row_pinned: bool = False
    #: The grid points that the partners are ranked for.
    stretch: slice | None = None


class Scene:
    """One model's panes.

    Parameters
    ----------
    selected : Effect, optional
        The same effect for the selected rows.
    judged : bool
        Whether to draw what comes with the verdict: unreliable ranges and support.
    """

    def __init__(
        self, effect: Effect, look: Look, selected: Effect | None, *, judged: bool, across: int = 1
    ) -> None:
        self.effect, self.look, self.selected, self.judged = effect, look, selected, judged
        self.x_axis = XAxis(effect.curves.grid, across=across)
        self.cloud = Cloud(effect, self.x_axis, look.centered, look.show_slopes)
        self._both = [effect, selected] if selected else [effect]

    def panes(self, beside: Sequence[Scene] = ()) -> dict[str, Pane]:
        """Each pane by name, on the same y axis as those `beside` it that show the same thing."""
        alike = [self, *(s for s in beside if s.effect.quantity == self.effect.quantity)]
        makers = {
            "pdp": (Scene._pdp_range, self._pdp_pane),
            "ice": (Scene._cloud_range, self._cloud_pane),
            "dice": (Scene._spread_range, self._spread_pane),
        }
        panes = {}
        for name, (range_of, make) in makers.items():
            if name in self.look.panes:
                ends = np.array([range_of(scene) for scene in dict.fromkeys(alike)])
                panes[name] = make(ends.min(), ends.max())
        return panes

    def _pdp_range(self) -> tuple[float, float]:
        effect = self.effect
        lines = [swept_pdp(each) for each in self._both] + ([effect.ale] if self._has_ale else [])
        values = np.concatenate(lines)
        # Zooming in further would make a flat PDP look like a trend.
        least = max(2 * effect.importance, self._height / 10)
        return widened(values.min(), values.max(), effect.curves.noise, least)

    @property
    def _height(self) -> float:
        return float(np.ptp(Cloud(self.effect, self.x_axis).extent))

    @property
    def _has_ale(self) -> bool:
        return self.look.show_ale and bool(np.isfinite(self.effect.ale).all())

    def _pdp_pane(self, low: float, high: float) -> Pane:
        effect, x_axis = self.effect, self.x_axis
        span = (high - low) / (1 - _FLOOR - 0.12)
        bottom, top = low - (_FLOOR + 0.06) * span, high + 0.06 * span
        ticks = value_axis(low - 0.06 * span, top, count=3)
        y = Axis(bottom, top, ticks.ticks, ticks.labels)
        paths = self._shading(y) | {
            "histogram": histogram(x_axis, effect.curves, bottom, _FLOOR * span),
            "pdp": x_axis.line(swept_pdp(effect)),
        }
        legend = [Key("PDP", INKS["pdp"]), Key("data", INKS["histogram"])]
        if self.selected:
            paths["selected"] = x_axis.line(swept_pdp(self.selected))
            legend.insert(1, Key("selected rows", INKS["selected"]))
        if self._has_ale:
            paths["ale"] = x_axis.line(effect.ale)
            legend.append(Key("ALE", INKS["ale"]))
        if self.judged and (worst := 1 - effect.support.min()) >= _VISIBLY_UNSUPPORTED:
            heights = bottom + (1 - effect.support) * _FLOOR * span
            paths["unsupported"] = x_axis.area(np.array(bottom), heights)
            legend.append(Key(f"unlike the data, up to {percent(worst)}", INKS["unsupported"]))
        return Pane(f"Average {effect.quantity}", x_axis.axis, y, paths, legend)

    def _cloud_range(self) -> tuple[float, float]:
        values = np.concatenate(
            [self.cloud.extent, *(edge for each in self._both for edge in self.cloud.band(each))]
        )
        margin = 0.04 * np.ptp(values)
        return values.min() - margin, values.max() + margin

    def _cloud_pane(self, low: float, high: float) -> Pane:
        effect, x_axis, cloud, look = self.effect, self.x_axis, self.cloud, self.look
        if look.show_slopes:
            title, quantity = f"Each row's {self._slope_word} (d-ICE)", self._slope_unit
        else:
            title = "One curve per row (ICE)" if not x_axis.slotted else "One dash per row (ICE)"
            quantity = f"{effect.quantity}, centred" if look.centered else effect.quantity
        y = value_axis(low, high, quantity, count=7)
        paths = self._shading(y) | self._highlight()
        for each, line, band in zip(
            self._both, ("pdp", "selected"), ("band", "selected band"), strict=False
        ):
            paths[line], paths[band] = x_axis.line(cloud.mean(each)), x_axis.area(*cloud.band(each))
        by = None if look.color_by is None else effect.subject.dataset.feature(look.color_by)
        members = effect.curves.members(self.selected.rows) if self.selected else None
        colors = coloring(by, effect.curves, members)
        legend = [
            Key("average", INKS["pdp"]),
            Key(f"disagreement on the {self._slope_word} (±{effect.sigma:g} std)", INKS["band"]),
        ]
        if self.selected:
            legend.append(Key("selected rows", INKS["selected"]))
        elif by is None:
            legend.insert(0, Key("rows", Ink(CLOUD, 1.2)))
        if "row" in paths and look.is_row_pinned:
            legend.append(Key(f"row {look.row}", INKS["row"]))
        return Pane(title, x_axis.axis, y, paths, legend + colors.legend, cloud.picture(colors))

    def _highlight(self) -> dict[str, Path]:
        curves, x_axis = self.effect.curves, self.x_axis
        if self.look.row is None or not len(members := curves.members(np.array([self.look.row]))):
            return {}
        curve = self.cloud.shown(curves.swept[members])
        paths = {"row": x_axis.line(curve[0])}
        own = x_axis.own_x(curves.rows[members])
        if np.isfinite(own[0]) and (own[0] <= x_axis.x[-1] or curve.shape[1] > len(x_axis.x)):
            paths["own value"] = Path.of_dots(own, x_axis.read(curve, own[0]), x_axis.half / 100)
        return paths

    @property
    def _shows_change(self) -> bool:
        return self.x_axis.slotted or self.effect.window == "step"

    @property
    def _slope_word(self) -> str:
        return "change" if self.x_axis.slotted else "slope"

    @property
    def _slope_unit(self) -> str:
        feature = self.x_axis.grid.feature
        if feature.is_category:
            return "difference from the row's mean"
        return (
            "change between values"
            if self.x_axis.slotted
            else f"slope per {feature.unit or 'unit'}"
        )

    def _spread(self, effect: Effect) -> Floats:
        spread = effect.change_std if self._shows_change else effect.dice_std
        return np.where(effect.change_std > self.effect.curves.noise, spread, 0.0)

    def _spread_range(self) -> tuple[float, float]:
        effect, change = self.effect, self.effect.change
        # At least a part of the PDP's own moves and of the cloud's height, so slight looks slight.
        least = np.maximum(np.abs(change.of(effect.pdp[None])[0]) / 4, self._height / 100)
        least = (least if self._shows_change else least / np.median(change.widths)).max()
        return 0.0, 1.12 * max(least, *(self._spread(each).max() for each in self._both))

    def _spread_pane(self, low: float, high: float) -> Pane:
        x_axis = self.x_axis
        y = value_axis(low, high, count=3)
        paths = self._shading(y) | {"spread": x_axis.area(np.array(0.0), self._spread(self.effect))}
        if self.selected:
            paths["selected"] = x_axis.line(self._spread(self.selected))
        if x_axis.slotted:
            label = f"std of the {self._slope_unit}"
        elif self._shows_change:
            label = "std of d-ICE, per grid step"
        else:
            label = f"std of d-ICE, per {x_axis.grid.feature.unit or 'unit'}"
        legend = [Key(label, INKS["spread"])]
        if "unreliable" in paths:
            legend.append(Key("PDP unreliable", INKS["unreliable"]))
        if (stretch := self.look.stretch) is not None:
            ends = np.array(x_axis.span(stretch.start, stretch.stop - 1))
            paths["between"] = Path.of_pieces(ends[:, None], np.array([low, high]))
        return Pane("How much the rows disagree", x_axis.axis, y, paths, legend)

    def _shading(self, y: Axis) -> dict[str, Path]:
        effect = self.effect
        stretches = unreliable_stretches(effect.subject, effect.curves) if self.judged else []
        if not stretches:
            return {}
        left, right = np.transpose([self.x_axis.span(*stretch) for stretch in stretches])
        return {"unreliable": Path.of_boxes(left, right, np.array(y.low), np.array(y.high))}
