"""One pane on one matplotlib Axes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np
from matplotlib import font_manager, rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path as Outline
from matplotlib.transforms import Transform, offset_copy

from dice_widget.scene.drawing.palette import PAPER, TEXT, Ink
from dice_widget.scene.drawing.primitives import Key, Mark, Pane, Path
from dice_widget.scene.drawing.text_fit import text_width

_POINTS_PER_PIXEL = 0.75
_LETTERS_PER_INCH = 16
_LINE_POINTS = 12
_LEGEND_STYLE: dict[str, Any] = {
    "frameon": False,
    "fontsize": 8,
    "borderpad": 0,
    "borderaxespad": 0,
    "columnspacing": 1.2,
    "handlelength": 1.3,
    "handletextpad": 0.5,
}
#: matplotlib's own fonts have no East Asian letters. These come with Linux, macOS and Windows.
_EAST_ASIAN = (
    "Noto Sans CJK JP",
    "Hiragino Sans",
    "Arial Unicode MS",
    "Yu Gothic",
    "Microsoft YaHei",
)


@cache
def _east_asian_fonts() -> list[str]:
    installed = set(font_manager.get_font_names())
    return [name for name in _EAST_ASIAN if name in installed][:1]


def lettering() -> dict[str, Any]:
    """Text properties under which a user's names appear as typed."""
    family = [*rcParams["font.family"], *_east_asian_fonts()]
    return {"parse_math": False, "usetex": False, "family": family}


def draw_pane(ax: Axes, pane: Pane, *, with_x_labels: bool, inches: float = 0) -> None:
    """`inches` is about how wide the Axes will be, if a layout has yet to size it."""
    if pane.picture:
        image = np.asarray(pane.picture.render().convert("RGBA"))
        ax.imshow(image, extent=(*pane.picture.x, *pane.picture.y), aspect="auto", zorder=1)
    draw_marks(ax, pane.marks)
    x, y = pane.x, pane.y
    slant: dict[str, Any] = {"rotation": x.slant, "ha": "right", "rotation_mode": "anchor"}
    slant = slant | {"va": "center"} if x.slant == 90 else slant if x.slant else {}
    ax.set_xticks(x.ticks, x.labels, size=8.5, **slant, **lettering())
    ax.set_yticks(y.ticks, y.labels, size=8.5, **lettering())
    ax.set(xlim=(x.low, x.high), ylim=(y.low, y.high), axisbelow=True)
    ax.set_xlabel(x.title if with_x_labels else "", size=9.5, **lettering())
    ax.set_ylabel(y.title, size=9, **lettering())
    ax.tick_params(length=0, labelbottom=with_x_labels)
    ax.grid(alpha=0.25, linewidth=0.6)
    ax.spines[["top", "right", "left"]].set_visible(False)
    _caption(ax, pane, inches or ax.bbox.width / ax.figure.dpi)


def draw_marks(ax: Axes, marks: Iterable[Mark]) -> None:
    for mark in marks:
        if len(mark.path.x):
            _draw_path(ax, mark.path, mark.ink, mark.name)


def legend_lines(pane: Pane, inches: float) -> list[list[Key]]:
    """The legend, wrapped to a width. A heading starts a new line."""
    lines: list[list[Key]] = []
    used = np.inf
    for key in pane.legend:
        letters = text_width(key.label) + 5
        if key.ink is None or used + letters > inches * _LETTERS_PER_INCH:
            lines.append([])
            used = 0
        lines[-1].append(key)
        used += letters
    return lines


def legend_of(
    ax: Axes, keys: Sequence[Key], corner: Any, place: tuple[float, float], transform: Transform
) -> None:
    """One line of keys, with this `corner` at `place`."""
    legend = Legend(
        ax,
        [_handle(key.ink) for key in keys],
        [key.label for key in keys],
        ncols=len(keys),
        loc=corner,
        bbox_to_anchor=place,
        bbox_transform=transform,
        **_LEGEND_STYLE,
    )
    for label in legend.get_texts():
        label.set(**lettering())
    ax.add_artist(legend).set_clip_on(False)


def _caption(ax: Axes, pane: Pane, inches: float) -> None:
    lines = legend_lines(pane, inches)
    for level, keys in enumerate(reversed(lines)):
        above = offset_copy(
            ax.transAxes, ax.get_figure(root=True), y=3 + level * _LINE_POINTS, units="points"
        )
        legend_of(ax, keys, "lower left", (0, 1), above)
    pad = 5 + len(lines) * _LINE_POINTS
    ax.set_title(pane.title, loc="left", y=1, pad=pad, size=9.5, weight="bold", **lettering())


def _color(ink: Ink) -> Any:
    themed = {TEXT: rcParams["text.color"], PAPER: rcParams["axes.facecolor"]}
    return themed.get(ink.color, ink.color)


def _stroke(ink: Ink) -> dict[str, Any]:
    return {"linewidth": ink.width * _POINTS_PER_PIXEL, "linestyle": "--" if ink.dashed else "-"}


def _area(ink: Ink) -> dict[str, Any]:
    return {"facecolor": to_rgba(_color(ink), ink.fill), "edgecolor": _color(ink), **_stroke(ink)}


def _handle(ink: Ink | None) -> Artist:
    if ink is None:
        return Patch(visible=False)
    if ink.is_dot:
        return Line2D(
            [],
            [],
            color=_color(ink),
            linestyle="",
            marker="o",
            ms=min(ink.width, 8) * _POINTS_PER_PIXEL,
            mew=0,
        )
    return Patch(**_area(ink)) if ink.fill else Line2D([], [], color=_color(ink), **_stroke(ink))


def _draw_path(ax: Axes, path: Path, ink: Ink, name: str) -> None:
    if not ink.fill:
        # Snapping to pixels would shrink the strokes that stand for dots to nothing.
        ax.plot(
            *path,
            snap=False,
            color=_color(ink),
            solid_capstyle="round",
            gid=name,
            zorder=2,
            **_stroke(ink),
        )
        return
    points, starts = path.vertices()
    outline = Outline(points, np.where(starts, Outline.MOVETO, Outline.LINETO))
    ax.add_artist(PathPatch(outline, gid=name, zorder=2, **_area(ink)))
