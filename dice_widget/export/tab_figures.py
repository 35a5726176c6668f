"""The Overview and Pair tabs as matplotlib figures."""

from __future__ import annotations

import io
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.image import imread

from dice_widget.analysis.evidence.skill import skill_warning
from dice_widget.analysis.joint import Joint
from dice_widget.export.artists import draw_pane, legend_of, lettering
from dice_widget.export.figure import NotebookFigure
from dice_widget.export.sheet import BOLD, LINE, QUIET, Sheet
from dice_widget.export.side_figure import SIDE_INCHES, draw_ranking
from dice_widget.scene.drawing.primitives import Key
from dice_widget.scene.overview_tab.cards import Card
from dice_widget.scene.overview_tab.page import Page
from dice_widget.scene.pair_tab.heat_map import ColorBar
from dice_widget.scene.pair_tab.pair import PairScene, pair_scene
from dice_widget.scene.pair_tab.ranking import Ranking

#: In points.
_CARD_WIDTH, _CARD_HEIGHT, _GAP, _MARGIN = 148, 122, 6, 8
_PAIR_INCHES = 7.6
_PIXELS_PER_INCH = 96


def overview_figure(page: Page) -> Figure:
    n_columns = 4 if len(page.cards) <= 12 else 6
    width = n_columns * (_CARD_WIDTH + _GAP) - _GAP + 2 * _MARGIN
    figure = NotebookFigure()
    sheet, room = Sheet(figure.add_axes((0, 0, 1, 1)), width), width - 2 * _MARGIN
    y = sheet.paragraph(_MARGIN, _MARGIN, page.warning, room, size=10, **BOLD)
    y = sheet.paragraph(_MARGIN, y, page.sentence, room, size=10)
    y = _draw_keys(sheet, y + 2, page.tally)
    sheet.text(_MARGIN, y + 4, page.title, room, size=9.5, **BOLD)
    y = _draw_keys(sheet, y + 18, page.legend) + 3
    for index, card in enumerate(page.cards):
        row, column = divmod(index, n_columns)
        _draw_card(
            sheet, _MARGIN + column * (_CARD_WIDTH + _GAP), y + row * (_CARD_HEIGHT + _GAP), card
        )
    y += -(-len(page.cards) // n_columns) * (_CARD_HEIGHT + _GAP)
    height = sheet.paragraph(_MARGIN, y, page.footer, room, size=7.5, **QUIET) + _MARGIN
    sheet.finish(height)
    figure.set_size_inches(width / 72, height / 72)
    return figure


def pair_figure(scene: PairScene, ranking: Ranking | None = None) -> Figure:
    height = 1.7 + scene.pane.height / _PIXELS_PER_INCH
    widths = [_PAIR_INCHES, SIDE_INCHES] if ranking else [_PAIR_INCHES]
    figure = NotebookFigure(figsize=(sum(widths), height), layout="constrained")
    letters = int(12.5 * sum(widths))
    style = {"x": 0.01, "ha": "left", **lettering()}
    lines = [*textwrap.wrap(scene.warning, letters), *textwrap.wrap(scene.sentence, letters)]
    figure.suptitle("\n".join(lines), size=10, **style)
    figure.supxlabel(textwrap.fill(scene.footer, letters * 4 // 3), size=7.5, **QUIET, **style)
    axes = figure.subplots(1, len(widths), width_ratios=widths, squeeze=False)[0]
    _draw_pair(axes[0], scene)
    if ranking:
        draw_ranking(axes[1], ranking, scene.pane.height / _PIXELS_PER_INCH)
    return figure


def plot_joint(
    joint: Joint,
    ax: Axes | None = None,
    *,
    show_interaction: bool = False,
    pair_as_lines: bool = True,
    show_verdict: bool = True,
) -> Figure:
    """What `Joint.plot` does. On the user's own Axes there is no sentence."""
    if ax is not None and not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes, not {type(ax).__name__}.")
    width = _PAIR_INCHES * 0.8 if ax is None else ax.bbox.width / ax.figure.dpi
    scene = pair_scene(
        joint,
        interaction=show_interaction,
        as_lines=pair_as_lines,
        judged=show_verdict,
        width=width * _PIXELS_PER_INCH,
    )
    if ax is None:
        return pair_figure(replace(scene, warning=skill_warning(joint.subject, joint.output)))
    _draw_pair(ax, scene)
    return cast(Figure, ax.get_figure(root=True))


def _draw_pair(ax: Axes, scene: PairScene) -> None:
    if scene.color_bar:
        _draw_color_bar(ax, scene.color_bar)
    draw_pane(ax, scene.pane, with_x_labels=True)
    if scene.color_bar:
        ax.grid(False)


def _draw_color_bar(ax: Axes, bar: ColorBar) -> None:
    ramp = LinearSegmentedColormap.from_list("ramp", bar.colors)
    colors = ScalarMappable(Normalize(bar.axis.low, bar.axis.high), ramp)
    drawn = ax.figure.colorbar(colors, ax=ax, aspect=30, pad=0.02)
    drawn.set_ticks(bar.axis.ticks, labels=bar.axis.labels, size=8.5)
    drawn.ax.spines[:].set_visible(False)
    if bar.zero is not None:
        drawn.ax.axhline(0, color="black", linewidth=1.5, gid="zero")


def _draw_keys(sheet: Sheet, y: float, keys: Sequence[Key]) -> float:
    """A line of legend. Returns where it ends."""
    if not keys:
        return y
    legend_of(sheet.ax, keys, "upper left", (_MARGIN, y), sheet.ax.transData)
    return y + LINE


def _draw_card(sheet: Sheet, x: float, y: float, card: Card) -> None:
    sheet.box(
        x, y, _CARD_WIDTH, _CARD_HEIGHT, fill=False, edgecolor="0.6", alpha=0.4, linewidth=0.7
    )
    sheet.box(x, y, _CARD_WIDTH, 2.5, color=card.color, linewidth=0)
    left, right = x + 5, x + _CARD_WIDTH - 5
    room = right - left
    sheet.text(left, y + 4, card.title, room - 4.5 * len(card.tag), size=8.5, **BOLD)
    sheet.text(right, y + 5, card.tag, size=7, ha="right", **(BOLD if card.is_real else QUIET))
    if plot := card.plot:
        top, bottom = y + 19, y + 74
        low, high = np.interp(plot.y, card.y, (bottom, top))
        sheet.ax.imshow(
            imread(io.BytesIO(plot.png)), extent=(left, right, low, high), aspect="auto"
        )
        sheet.plot((left, right), (top, bottom), plot.x, card.y, card.marks)
        places = {"left": left, "center": left + room / 2, "right": right}
        for (side, place), label in zip(places.items(), plot.labels, strict=True):
            sheet.text(place, bottom + 1, label, size=6.5, ha=side, **QUIET)
    else:
        note = textwrap.shorten(card.note, 200, placeholder="…")
        sheet.paragraph(left, y + 20, note, room, size=7.5, **QUIET)
    y += 85
    if card.headline:
        sheet.text(left, y, card.headline, size=7.5, **BOLD)
        sheet.text(right, y, card.hides, size=7.5, ha="right")
        y += LINE
    for measure in card.measures:
        sheet.text(left, y, measure.label, size=7.5, **QUIET)
        sheet.box(
            left - 1,
            y,
            (room + 2) * measure.length,
            LINE - 1,
            color=measure.color,
            alpha=0.27,
            linewidth=0,
        )
        sheet.text(right, y, measure.text, size=7.5, ha="right", **QUIET)
        y += LINE
