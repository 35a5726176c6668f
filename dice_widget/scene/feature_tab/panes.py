"""The three panes of one feature, for one model or for several on shared axes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dice_widget.analysis.effect import Effect
from dice_widget.analysis.trust.ranges import unreliable_stretches
from dice_widget.data.grids.grid import Stretch
from dice_widget.data.grouping import Grouping
from dice_widget.scene.drawing.primitives import Pane
from dice_widget.scene.drawing.x_axis import USUAL_WIDTH, XAxis
from dice_widget.scene.feature_tab.cloud import Cloud, needs_centering
from dice_widget.scene.feature_tab.coloring import Coloring, coloring
from dice_widget.scene.feature_tab.dice_pane import DicePane
from dice_widget.scene.feature_tab.feature_pane import FeaturePane
from dice_widget.scene.feature_tab.ice_pane import IcePane
from dice_widget.scene.feature_tab.overlays import Overlays
from dice_widget.scene.feature_tab.pdp_pane import PdpPane
from dice_widget.scene.level_order import level_order

#: From top to bottom.
PANE_KINDS: dict[str, type[FeaturePane]] = {
    kind.name: kind for kind in (PdpPane, IcePane, DicePane)
}
PANES = tuple(PANE_KINDS)


@dataclass(frozen=True)
class Look:
    """How effects are drawn. Nothing here calls the model."""

    panes: Sequence[str] = PANES
    #: None centres the curves if their heights would hide their shapes.
    centered: bool | None = None
    #: What colours the curves. See `color_groups`.
    grouping: Grouping | None = None
    show_ale: bool = False
    show_slopes: bool = False
    #: The rule that the selection came from, if any.
    rule: str = ""
    #: A row of X to highlight.
    row: int | None = None
    #: The grid points that the partners are ranked for.
    stretch: Stretch | None = None
    #: Whether unordered levels go from the lowest PDP to the highest.
    sort_levels: bool = True


class Scene:
    """One model's panes.

    Parameters
    ----------
    selected : Effect, optional
        The same effect for the selected rows.
    judged : bool
        Whether to draw what comes with the verdict: unreliable ranges and support.
    among : sequence of Effect, optional
        The effects of all compared models, which are centred and ordered alike.
    """

    def __init__(
        self,
        effect: Effect,
        look: Look,
        selected: Effect | None,
        *,
        judged: bool,
        among: Sequence[Effect] = (),
        overlays: Overlays | None = None,
    ) -> None:
        self.effect, self.look, self.selected, self.judged = effect, look, selected, judged
        self.overlays, among = overlays or Overlays(), among or [effect]
        order = level_order(among) if look.sort_levels else None
        self.x_axis = XAxis(effect.curves.grid, order=order)
        self.centered = needs_centering(among) if look.centered is None else look.centered
        self.cloud = Cloud(effect, self.x_axis, self.centered, look.show_slopes)
        self.effects = [effect, selected] if selected else [effect]

    def panes(self, beside: Sequence[Scene] = (), width: float = USUAL_WIDTH) -> dict[str, Pane]:
        """Each pane by name, on the same y axis as those `beside` it that show the same thing."""
        alike = {self, *(s for s in beside if s.effect.quantity == self.effect.quantity)}
        heights = {
            name: max(kind(scene).height() for scene in (self, *beside))
            for name, kind in PANE_KINDS.items()
        }
        # Fewer panes share out part of the room that the others leave.
        growth = (sum(heights.values()) / sum(heights[name] for name in self.look.panes)) ** 0.7
        panes = {}
        for name, kind in PANE_KINDS.items():
            if name in self.look.panes:
                ends = np.array([kind(scene).limits() for scene in alike])
                limits = float(ends.min()), float(ends.max())
                panes[name] = kind(self).pane(limits, width, round(growth * heights[name]))
        return panes

    @cached_property
    def coloring(self) -> Coloring:
        curves = self.effect.curves
        members = curves.members(self.selected.rows) if self.selected else None
        return coloring(self.look.grouping, curves, members)

    @cached_property
    def unreliable_points(self) -> list[int]:
        effect = self.effect
        stretches = unreliable_stretches(effect.subject, effect.curves) if self.judged else []
        return [point for first, last in stretches for point in range(first, last + 1)]

    @property
    def slope_word(self) -> str:
        return "slope" if self.cloud.is_per_unit else "change"

    @property
    def slope_unit(self) -> str:
        feature = self.x_axis.grid.feature
        if feature.is_category:
            return "difference from the row's mean"
        if self.x_axis.slotted:
            return "change between values"
        if self.cloud.is_per_unit:
            return f"slope per {feature.unit or 'unit'}"
        window = self.effect.window
        reach = "a grid step" if window == "step" else f"{100 * window:g}% of the axis"
        return f"change over {reach}"
