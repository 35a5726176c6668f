"""What the panes of the Feature tab have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from dice_widget.analysis.text import counted
from dice_widget.data.tables.base import Floats
from dice_widget.scene.drawing.limits import Limits
from dice_widget.scene.drawing.palette import VERMILION, Ink
from dice_widget.scene.drawing.primitives import (
    Axis,
    Entry,
    Mark,
    Pane,
    Path,
    Picture,
    Point,
    Readout,
)
from dice_widget.scene.drawing.text_fit import shortened
from dice_widget.scene.drawing.ticks import value_text

if TYPE_CHECKING:
    from dice_widget.scene.feature_tab.panes import Scene

_UNRELIABLE = Ink(VERMILION, fill=0.11)


class FeaturePane(ABC):
    """One pane, declared once for the widget and the figure. List a new one in `PANE_KINDS`."""

    name: ClassVar[str]

    def __init__(self, scene: Scene) -> None:
        self.scene, self.effect, self.look = scene, scene.effect, scene.look
        self.x_axis, self.overlays = scene.x_axis, scene.overlays

    @abstractmethod
    def height(self) -> int:
        """In pixels, when all panes are shown."""

    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def limits(self) -> Limits:
        """The values that the y axis must hold."""

    @abstractmethod
    def y_axis(self, limits: Limits, height: int) -> Axis:
        """The axis for `limits`, which cover those of any models that share it."""

    @abstractmethod
    def marks(self, y: Axis) -> list[Mark]:
        """From the lowest to the topmost."""

    @abstractmethod
    def entries(self, point: int, y: Axis) -> list[Entry]:
        """The values at a grid point, or at "missing", which comes after the last."""

    def picture(self, y: Axis, width: float) -> Picture | None:
        return None

    def pane(self, limits: Limits, width: float, height: int) -> Pane:
        x, y = self.x_axis.fitted(width), self.y_axis(limits, height)
        read = partial(self.read, y)
        return Pane(self.title(), x, y, self.marks(y), self.picture(y, width), read, height)

    def read(self, y: Axis, at: Point) -> Readout:
        grid, point = self.x_axis.grid, self.x_axis.point_at(at.x)
        title = f"{shortened(grid.feature.title, 30)} = {shortened(grid.text(point), 60)}"
        return Readout(title, self.entries(point, y), x=float(self.x_axis.places[point]))

    @property
    def selection_label(self) -> str:
        """With the rule that chose the rows, in the topmost pane."""
        rows, rule = counted(len(self.scene.effects[-1].rows), "selected row"), self.look.rule
        return (
            f"{rows}: {shortened(rule, 90)}" if rule and self.name == self.look.panes[0] else rows
        )

    def shading(self, y: Axis, label: str = "") -> Mark:
        left, right = self.x_axis.spans(self.scene.unreliable_points).T
        # Far beyond the axis, which may yet be widened for a plot that shares it.
        boxes = Path.of_boxes(left, right, np.array(y.at(-20)), np.array(y.at(21)))
        return Mark("unreliable", boxes, _UNRELIABLE, label)

    def line(self, name: str, values: Floats, ink: Ink, label: str = "") -> list[Mark]:
        """A curve, or dashes and the thinner lines that join them."""
        line = Mark(name, self.x_axis.line(values), ink, label)
        if not self.x_axis.is_joined:
            return [line]
        thin = Ink(ink.color, ink.width / 2, dashed=ink.dashed)
        return [Mark(f"{name} links", self.x_axis.links(values), thin), line]


def entry(label: str, ink: Ink | None, point: int, y: Axis, *ends: Floats) -> list[Entry]:
    """The value of one curve at a point, or the range between two, unless there is none."""
    if point >= len(ends[0]) or np.isnan(ends[0][point]):
        return []
    precision = (y.high - y.low) / 200
    return [Entry(label, " to ".join(value_text(end[point], precision) for end in ends), ink)]
