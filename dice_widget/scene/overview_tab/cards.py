"""A feature's card: what it says, and its HTML."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dice_widget.scene import html
from dice_widget.scene.drawing.palette import GREY
from dice_widget.scene.drawing.primitives import Mark
from dice_widget.scene.overview_tab.thumbnail import Thumbnail
from dice_widget.scene.svg import small_plot

TAG_KEY = "interacts or adds: whether the curves disagree more than in refits to noise alone"


class Measure(NamedTuple):
    """A number in the prediction's units. `length` is its share of the greatest importance."""

    label: str
    text: str
    length: float
    color: str

    def html(self) -> str:
        label, number = (
            html.text(self.label, "", "span"),
            html.text(self.text, "dice-number", "span"),
        )
        return f'<div class="dice-measure">{html.bar(self.length, self.color)}{label}{number}</div>'


@dataclass(frozen=True)
class Card:
    """A feature in the overview. Without a `plot`, its `note` says why."""

    title: str
    plot: Thumbnail | None = None
    marks: tuple[Mark, ...] = ()
    note: str = ""
    headline: str = ""
    #: How much the PDP hides, where that matters.
    hides: str = ""
    #: Whether the disagreement stands above the noise floor, once there are refits.
    is_real: bool | None = None
    measures: tuple[Measure, ...] = ()
    color: str = GREY

    @property
    def tag(self) -> str:
        return {None: "", True: "interacts", False: "adds"}[self.is_real]

    @property
    def y(self) -> tuple[float, float]:
        """The plot's limits, with room for the selected rows."""
        assert self.plot is not None
        heights = self.marks[-1].path.y
        return min(self.plot.y[0], np.nanmin(heights)), max(self.plot.y[1], np.nanmax(heights))

    def html(self) -> str:
        style = "dice-tag dice-real" if self.is_real else "dice-tag"
        tag = html.text(self.tag, style, "span") if self.tag else ""
        parts = [_justified(html.text(self.title, "dice-name dice-title", "span"), tag)]
        if plot := self.plot:
            parts.append(small_plot(plot.x, self.y, self.marks, plot.png, plot.y))
            parts.append(_justified(*(html.text(end, "dice-end", "span") for end in plot.labels)))
        else:
            parts.append(html.text(self.note, "dice-quiet dice-blank"))
        if self.headline:
            headline = html.text(self.headline, "dice-name dice-headline", "span")
            parts.append(_justified(headline, html.text(self.hides, "dice-hides", "span")))
        parts += [measure.html() for measure in self.measures]
        return (
            f'<div class="dice-card" style="border-top-color:{self.color}">{"".join(parts)}</div>'
        )


def _justified(*parts: str) -> str:
    return f'<div class="dice-apart">{"".join(parts)}</div>'
