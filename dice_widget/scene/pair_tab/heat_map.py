"""A pair as a map: a colour for each cell, and dots where the rows lie."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex
from PIL import Image

from dice_widget.scene.drawing.palette import TEXT, Ink
from dice_widget.scene.drawing.primitives import (
    Axis,
    Entry,
    Key,
    Mark,
    Pane,
    Path,
    Picture,
    Point,
    Readout,
)
from dice_widget.scene.drawing.text_fit import shortened
from dice_widget.scene.drawing.ticks import value_axis
from dice_widget.scene.pair_tab.surface import Surface

_WIDTH, _HEIGHT = 1200, 800
#: The last index of the image's palette is clear, for the gap before "missing".
_CLEAR = 255
# Both stop short of their darkest, so that the dots show.
_SEQUENTIAL = colormaps["YlGnBu"](np.linspace(0.02, 0.72, _CLEAR), bytes=True)
_DIVERGING = colormaps["PuOr_r"](np.linspace(0.14, 0.86, _CLEAR), bytes=True)
_ON_THE_MAP = "#20262c"
#: In pixels, on a fine map and on one of few cells.
_DOT_WIDTHS, _WIDE_DOT_WIDTHS = (2, 3.6, 5.6), (3.5, 5.5, 8)
_FEW_CELLS = 14
_ROUND_COUNTS = np.outer(10.0 ** np.arange(10), [2, 5, 10]).ravel()


class ColorBar(NamedTuple):
    """`colors` run evenly from the low end of `axis` to the high end."""

    axis: Axis
    colors: list[str]

    @property
    def zero(self) -> float | None:
        """How far along zero lies, if it is on the bar."""
        share = -self.axis.low / (self.axis.high - self.axis.low)
        return share if 0 < share < 1 else None

    def html(self, height: int) -> str:
        """Upright, and `height` pixels high."""
        ticks = [
            f'<span style="bottom:{share:.2%}">{label}</span>'
            for share, label in zip(
                self.axis.share(np.array(self.axis.ticks)), self.axis.labels, strict=True
            )
        ]
        if self.zero is not None:
            ticks.append(f'<hr class="dice-zero" style="bottom:{self.zero:.2%}">')
        gradient = f"linear-gradient(0deg,{','.join(self.colors)})"
        letters = max(map(len, self.axis.labels), default=0)
        return (
            f'<div class="dice-color-bar" style="height:{height}px;margin-right:{letters + 2}ch;'
            f'background:{gradient}">{"".join(ticks)}</div>'
        )


@dataclass(frozen=True)
class HeatMap:
    surface: Surface

    def pane(self, width: float, height: float) -> Pane:
        """For a plot of about this many pixels."""
        across, up = (cells.x_axis for cells in self.surface.cells)
        dots = self._dots()
        legend = [Key(label, replace(mark.ink, color=TEXT)) for label, mark in dots.items()]
        picture = Picture(
            (self.surface.joint, self.surface.is_interaction),
            (across.low, across.high),
            (up.low, up.high),
            self._render,
            legend,
        )
        # Upright, a label takes less of its axis than across.
        y = up.fitted(height if up.slotted else 1.5 * height)
        y = replace(y, labels=tuple(shortened(label, 18) for label in y.labels), slant=0)
        marks = list(dots.values())
        return Pane(self.surface.title, across.fitted(width), y, marks, picture, self._read)

    def color_bar(self) -> ColorBar:
        colors = self._colors[np.linspace(0, _CLEAR - 1, 17).round().astype(int)]
        return ColorBar(
            value_axis(*self.surface.limits, count=6), [to_hex(c / 255) for c in colors]
        )

    @property
    def _colors(self) -> np.ndarray:
        return _DIVERGING if self.surface.is_interaction else _SEQUENTIAL

    def _render(self) -> Image.Image:
        low, high = self.surface.limits
        levels = ((self.surface.values - low) / (high - low) * (_CLEAR - 1)).round()
        # The padding is what the point -1, which is none, finds.
        levels = np.pad(levels.clip(0, _CLEAR - 1), (0, 1), constant_values=_CLEAR)
        columns, rows = (
            cells.at(np.linspace(cells.x_axis.low, cells.x_axis.high, 2 * pixels + 1)[1::2])
            for cells, pixels in zip(self.surface.cells, (_WIDTH, _HEIGHT), strict=True)
        )
        image = Image.fromarray(levels.T.astype(np.uint8).take(columns, axis=1)[rows[::-1]])
        image.putpalette(np.vstack([self._colors, np.zeros(4, np.uint8)]).tobytes(), "RGBA")
        return image

    def _dots(self) -> dict[str, Mark]:
        """A mark for each size of dot, by the number of rows that it stands for."""
        (across, up), counts = self.surface.cells, self.surface.counts
        columns, rows = np.nonzero(counts)
        if not len(rows):
            return {}
        held = counts[columns, rows]
        first, second = np.searchsorted(_ROUND_COUNTS, np.quantile(held, [0.35, 0.75]), "right")
        some, many = _ROUND_COUNTS[[first, max(second, first + 1)]]
        sizes = np.digitize(held, [some, many])
        if self.surface.is_weighted:
            labels = [f"under {some:,.0f} weighted rows", f"under {many:,.0f}"]
        else:
            fewest = "1 row" if some == 2 else f"1–{some - 1:,.0f} rows"
            labels = [fewest, f"{some:,.0f}–{many - 1:,.0f}"]
        widths = _DOT_WIDTHS if max(counts.shape) > _FEW_CELLS else _WIDE_DOT_WIDTHS
        nudge = (across.x_axis.high - across.x_axis.low) / 10_000
        return {
            label: Mark(
                f"dots {size}",
                Path.of_dots(across.centres[columns[chosen]], up.centres[rows[chosen]], nudge),
                Ink(_ON_THE_MAP, widths[size], is_dot=True),
            )
            for size, label in enumerate([*labels, f"{many:,.0f} or more rows"])
            if (chosen := sizes == size).any()
        }

    def _read(self, point: Point) -> Readout | None:
        surface, (across, up) = self.surface, self.surface.cells
        (column,), (row,) = across.at(np.array([point.x])), up.at(np.array([point.y]))
        if column < 0 or row < 0:
            return None
        cell = column, row
        entries = [
            Entry(f"average {surface.joint.quantity}", surface.text(surface.joint.swept[cell]))
        ]
        if surface.is_interaction or surface.is_judged:
            part = surface.text(surface.joint.swept_interaction[cell], signed=True)
            entries.append(Entry("of which interaction", part))
        entries.append(Entry("rows here", surface.count_text(surface.counts[cell])))
        outline = Path.of_boxes(
            across.starts[column], across.ends[column], up.starts[row], up.ends[row]
        )
        title = f"{across.setting(column)}, {up.setting(row)}".replace(" = ", "\xa0=\xa0")
        return Readout(title, entries, [Mark("cell", outline, Ink(_ON_THE_MAP, 1.5))])
