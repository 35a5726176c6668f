"""Scenes as a matplotlib figure."""

from __future__ import annotations

import io
import textwrap
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from dice_widget.analysis.effect import Effect
from dice_widget.analysis.evidence.result import Evidence
from dice_widget.analysis.trust.sentence import verdict_sentence
from dice_widget.export.artists import draw_pane, legend_lines, lettering
from dice_widget.export.side_figure import SIDE_INCHES, draw_causes
from dice_widget.scene.choices import checked_positions, chosen_among, selected_part
from dice_widget.scene.drawing.primitives import Pane
from dice_widget.scene.drawing.text_fit import letters_below, text_width
from dice_widget.scene.drawing.ticks import value_axis
from dice_widget.scene.feature_tab.coloring import color_groups
from dice_widget.scene.feature_tab.overlays import Overlays
from dice_widget.scene.feature_tab.panes import PANES, Look, Scene
from dice_widget.scene.notes import range_words, scope_line
from dice_widget.scene.side.causes import Causes

#: A pane's pixels on screen to an inch of the figure.
_PIXELS_PER_INCH = 85
#: In inches: a line of text, the margin around the figure, and about what the y labels take.
_LINE, _MARGIN, _LABELS = 0.19, 0.12, 0.9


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
    ax: Axes | Sequence[Axes] | np.ndarray | None = None,
    *,
    panes: Sequence[str] | None = None,
    centered: bool | None = None,
    color_by: Any = None,
    show_ale: bool = False,
    show_slopes: bool = False,
    show_observed: bool = False,
    all_outputs: bool = False,
    show_evidence: bool | Evidence = False,
    show_verdict: bool = True,
    selection: Any = (),
) -> Figure:
    """See `Effect.plot`. `show_evidence` also takes the evidence itself."""
    axes = [] if ax is None else list(np.ravel(np.asarray(ax, dtype=object)))
    lone = "pdp" if show_observed or all_outputs or show_evidence else "ice"
    panes = chosen_among(panes or ([lone] if len(axes) == 1 else PANES), PANES, "panes")
    if axes and len(axes) != len(panes):
        raise ValueError(f"ax must hold one Axes for each of the panes {panes}, not {len(axes)}.")
    # On an axis that another plot shares, a choice made for this effect alone would not fit.
    if centered is None and _others_sharing(axes, "y"):
        centered = False
    sort_levels = not _others_sharing(axes, "x")
    dataset = effect.subject.dataset
    look = Look(
        panes,
        centered,
        color_groups(dataset, color_by),
        show_ale,
        show_slopes,
        sort_levels=sort_levels,
    )
    selected = selected_part(effect, checked_positions(selection, dataset.full.index))
    overlays = Overlays.of(effect, show_observed, all_outputs, show_evidence)
    scene = Scene(effect, look, selected, judged=show_verdict, overlays=overlays)
    if not axes:
        return figure_of({None: scene})
    width = axes[0].bbox.width / axes[0].figure.dpi * _PIXELS_PER_INCH
    for target, pane in zip(axes, scene.panes(width=width).values(), strict=True):
        draw_pane(target, _holding_others(pane, target), with_x_labels=True)
    return axes[0].get_figure(root=True)


def _others_sharing(axes: Sequence[Axes], axis: str) -> list[Axes]:
    shared = (getattr(ax, f"get_shared_{axis}_axes")().get_siblings(ax) for ax in axes)
    return [other for siblings in shared for other in siblings if other not in axes]


def _holding_others(pane: Pane, ax: Axes) -> Pane:
    """The pane with a y axis that cuts off nothing of the plots that share it."""
    if not any(other.has_data() for other in _others_sharing([ax], "y")):
        return pane
    ends = (*ax.get_ylim(), pane.y.low, pane.y.high)
    return replace(pane, y=value_axis(min(ends), max(ends), pane.y.title, count=7))


def figure_of(
    scenes: Mapping[Hashable, Scene],
    *,
    with_sentences: bool = True,
    causes: Causes | None = None,
    focus: Hashable = None,
    beside: Sequence[Scene] = (),
) -> Figure:
    """One column per model, under its name unless that is None, then the `causes` of `focus`.

    The y axes are shared with those of any scenes `beside` them, in other figures.
    """
    width = 7.6 if len(scenes) == 1 else 5.2
    room = width - _LABELS
    beside = [*scenes.values(), *beside]
    pixels = room * _PIXELS_PER_INCH
    columns = [list(scene.panes(beside, pixels).values()) for scene in scenes.values()]
    headings = [
        _heading(name, scene if with_sentences else None, width - 2 * _MARGIN)
        for name, scene in scenes.items()
    ]
    plots_width = width * len(scenes)
    footer = _wrapped(scope_line(scenes), 1.3 * plots_width)
    top = _MARGIN + _LINE * max(len(heading.splitlines()) for heading in headings)
    bottom = _MARGIN + 0.75 * _LINE * len(footer.splitlines())
    height = top + _panes_inches(columns, room) + bottom
    total = plots_width + (SIDE_INCHES + 2 * _MARGIN if causes else 0)
    figure = NotebookFigure(figsize=(total, height))
    ratios = [pane.height for pane in columns[0]]
    grid = figure.subplots(len(ratios), len(columns), height_ratios=ratios, squeeze=False)
    if causes:
        height = _add_causes(figure, causes, _aside(scenes[focus], focus))
    box = (0, bottom / height, plots_width / total, 1 - (top + bottom) / height)
    figure.set_layout_engine(ConstrainedLayoutEngine(rect=box, w_pad=_MARGIN, wspace=0, hspace=0))
    for index, (column, heading) in enumerate(zip(columns, headings, strict=True)):
        start = (index * width + _MARGIN) / total
        figure.text(start, 1 - _MARGIN / height, heading, va="top", size=10, **lettering())
        for ax, pane in zip(grid[:, index], column, strict=True):
            draw_pane(ax, pane, with_x_labels=pane is column[-1], inches=room)
    figure.text(_MARGIN / total, 0.7 * _MARGIN / height, footer, size=7.5, alpha=0.7, **lettering())
    return figure


def _panes_inches(columns: list[list[Pane]], room: float) -> float:
    """About the height of the panes with their captions and labels. The layout settles it."""
    rows = zip(*columns, strict=True)
    lines = sum(1.5 + max(len(legend_lines(pane, room)) for pane in row) for row in rows)
    plots = sum(pane.height for pane in columns[0]) / _PIXELS_PER_INCH
    return plots + _LINE * (lines + 2) + 0.07 * letters_below(columns[0][0].x)


def _add_causes(figure: Figure, causes: Causes, aside: str) -> float:
    """At the right edge. Returns the figure's height, which grows if they need more."""
    total, height = figure.get_size_inches()
    ax = figure.add_axes((0, 0, 1, 1))
    height = max(height, draw_causes(ax, causes, height - 2 * _MARGIN, aside) + 2 * _MARGIN)
    figure.set_figheight(height)
    left, bottom = 1 - (SIDE_INCHES + _MARGIN) / total, _MARGIN / height
    ax.set_position((left, bottom, SIDE_INCHES / total, 1 - 2 * bottom))
    return height


def _aside(scene: Scene, model: Hashable) -> str:
    where = range_words(scene.effect.curves.grid, scene.look.stretch)
    return where if model is None else f"{where} [{model}]".strip()


def _heading(name: Hashable, scene: Scene | None, inches: float) -> str:
    lines = ["" if name is None else f"[{name}]"]
    if scene is not None:
        effect, overlays = scene.effect, scene.overlays
        if scene.judged:
            lines[0] = f"{lines[0]} {verdict_sentence(effect.subject, effect.curves)}".strip()
        if scene.judged and overlays.evidence:
            lines.append(overlays.evidence.sentence)
        lines.insert(0, overlays.warning)
    return "\n".join(_wrapped(line, inches) for line in lines if line)


def _wrapped(text: str, inches: float) -> str:
    return textwrap.fill(text, int(13 * inches * len(text) / max(text_width(text), 1)) or 1)
