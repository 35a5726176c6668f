"""The overview and the pair as matplotlib figures."""

from __future__ import annotations

import io
import textwrap
from collections.abc import Sequence

from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.image import imread

from dice_widget.export.artists import draw_pane, draw_paths, lettering
from dice_widget.scene.cards import Card
from dice_widget.scene.drawing.ticks import shortened
from dice_widget.scene.pair import PairScene

_COLUMNS = 4


def overview_figure(cards: Sequence[Card], footer: str) -> Figure:
    n_rows = max(1, -(-len(cards) // _COLUMNS))
    figure = Figure(figsize=(7.6, 1.6 * n_rows + 0.25), layout="constrained")
    figure.supxlabel(footer, size=7.5, alpha=0.7, **lettering())
    for index, card in enumerate(cards):
        ax = figure.add_subplot(n_rows, _COLUMNS, index + 1, xticks=[], yticks=[])
        ax.spines[:].set_color("0.85")
        ax.spines["top"].set(color=card.color, linewidth=2.5)
        ax.set_title(shortened(card.title, 22), loc="left", size=9, weight="bold", **lettering())
        lines = (textwrap.fill(line, 30, max_lines=2) for line in card.lines)
        ax.set_xlabel("\n".join(lines), loc="left", size=8, **lettering())
        if plot := card.plot:
            x, y = (plot.x.low, plot.x.high), (plot.y.low, plot.y.high)
            ax.imshow(imread(io.BytesIO(plot.png)), extent=(*x, *y), aspect="auto")
            draw_paths(ax, card.paths)
            ax.set(xlim=x, ylim=y)
    return figure


def pair_figure(scene: PairScene) -> Figure:
    figure = Figure(
        figsize=(7.6, max(5.6, 1.4 + 0.13 * len(scene.pane.y.labels))), layout="constrained"
    )
    figure.suptitle(scene.sentence, size=10, **lettering())
    figure.supxlabel(scene.footer, size=7.5, alpha=0.7, **lettering())
    ax = figure.add_subplot()
    draw_pane(ax, scene.pane, with_x_labels=True)
    colors = ScalarMappable(cmap=LinearSegmentedColormap.from_list("ramp", scene.ramp))
    figure.colorbar(colors, ax=ax, shrink=0.6).set_ticks([0, 1], labels=scene.ramp_labels, size=8.5)
    return figure
