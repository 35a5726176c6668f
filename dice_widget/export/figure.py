"""Scenes as a matplotlib figure."""

from __future__ import annotations

import io
import textwrap
from collections.abc import Hashable, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dice_widget.analysis.effect import Effect
from dice_widget.analysis.text import verdict_sentence
from dice_widget.export.artists import draw_pane, legend_lines, lettering
from dice_widget.scene.choices import checked_positions, chosen_among, selected_part
from dice_widget.scene.drawing.ticks import letters_below, letters_left, text_width
from dice_widget.scene.feature_tab.panes import PANES, Look, Scene
from dice_widget.scene.notes import scope_line

_INCHES = {"pdp": 1.15, "ice": 2.5, "dice": 0.95}
_LINE = 0.19


class NotebookFigure(Figure):
    """A figure that shows in a notebook without pyplot, whose registry would keep it alive."""

    def _repr_png_(self) -> bytes:
        return rendered(self, "png", dpi=100)


def rendered(figure: Figure, kind: str, dpi: int = 200) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, dpi=dpi)
    return buffer.getvalue()


def plot_effect(
    effect: Effect,
    ax: Axes | Sequence[Axes] | None = None,
    *,
    panes: Sequence[str] | None = None,
    centered: bool | None = None,
    color_by: Hashable = None,
    show_ale: bool = False,
    show_slopes: bool = False,
    show_verdict: bool = True,
    selection: Sequence[int] = (),
) -> Figure:
    axes = [] if ax is None else list(np.ravel(np.asarray(ax, dtype=object)))
    panes = chosen_among(panes or (["ice"] if len(axes) == 1 else PANES), PANES, "panes")
    if axes and len(axes) != len(panes):
        raise ValueError(f"ax must hold one Axes for each of the panes {panes}, not {len(axes)}.")
    look = Look(panes, centered, color_by, show_ale, show_slopes)
    positions = checked_positions(selection, effect.subject.dataset.full.index)
    scene = Scene(effect, look, selected_part(effect, positions), judged=show_verdict)
    if not axes:
        return figure_of({None: scene})
    for target, pane in zip(axes, scene.panes().values(), strict=True):
        draw_pane(target, pane, with_x_labels=True)
    return axes[0].get_figure(root=True)


def figure_of(scenes: Mapping[Hashable, Scene], *, with_sentences: bool = True) -> Figure:
    """One column per model, under its name unless that is None."""
    columns = [scene.panes(list(scenes.values())) for scene in scenes.values()]
    panes = [pane for column in columns for pane in column.values()]
    width = 7.6 if len(scenes) == 1 else 5.6
    # Laid out by hand: matplotlib's own layout engines draw the whole figure twice.
    left, slanted = 0.45 + 0.075 * letters_left(panes), 0.07 * letters_below(panes[0].x)
    room = width - left - 0.25
    headings = [
        _heading(name, scene if with_sentences else None, room) for name, scene in scenes.items()
    ]
    gaps = [
        0.12 + _LINE * max(1 + len(legend_lines(column[name], room)) for column in columns)
        for name in columns[0]
    ]
    top = 0.1 + _LINE * max(len(heading.splitlines()) for heading in headings)
    height = top + sum(gaps) + sum(_INCHES[name] for name in columns[0]) + 0.72 + slanted
    total = width * len(scenes)
    figure = NotebookFigure(figsize=(total, height))
    for index, (column, heading) in enumerate(zip(columns, headings, strict=True)):
        start, level = (index * width + left) / total, height - top
        figure.text(start, 1 - 0.1 / height, heading, va="top", size=10, **lettering())
        for gap, (name, pane) in zip(gaps, column.items(), strict=True):
            level -= gap + _INCHES[name]
            box = (start, level / height, room / total, _INCHES[name] / height)
            draw_pane(figure.add_axes(box), pane, with_x_labels=name == list(column)[-1])
    scope = scope_line(scenes)
    figure.text(left / total, 0.07 / height, scope, size=7.5, alpha=0.7, **lettering())
    return figure


def _heading(name: Hashable, scene: Scene | None, inches: float) -> str:
    parts = [] if name is None else [f"[{name}]"]
    if scene is not None and scene.judged:
        parts.append(verdict_sentence(scene.effect.subject, scene.effect.curves))
    heading = " ".join(parts)
    return textwrap.fill(
        heading, int(13 * inches * len(heading) / max(text_width(heading), 1)) or 1
    )
