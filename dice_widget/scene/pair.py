"""The two-way PDP as a heat map, with dots where the data lies."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex
from PIL import Image

from dice_widget.analysis.joint import Joint
from dice_widget.analysis.text import percent, sample_words
from dice_widget.data.dataset import Dataset
from dice_widget.data.feature import number_text
from dice_widget.data.tables.base import Floats
from dice_widget.scene.drawing.palette import GREY, Ink
from dice_widget.scene.drawing.primitives import Key, Mark, Pane, Path, Picture
from dice_widget.scene.drawing.ticks import shortened
from dice_widget.scene.drawing.x_axis import XAxis
from dice_widget.scene.feature_tab.cloud import widened
from dice_widget.scene.notes import about

_DOTS = {"few rows": 2, "some rows": 3.8, "many rows": 6}

_WIDTH, _HEIGHT = 1200, 800
# Both stop short of their darkest, so that the dots show.
_SEQUENTIAL = colormaps["YlGnBu"](np.linspace(0.02, 0.72, 256), bytes=True)
_DIVERGING = colormaps["PuOr_r"](np.linspace(0.14, 0.86, 256), bytes=True)


@dataclass(frozen=True)
class PairScene:
    pane: Pane
    sentence: str
    footer: str
    #: The colours from the low label to the high one.
    ramp: list[str]
    ramp_labels: tuple[str, str]


def pair_scene(
    joint: Joint,
    dataset: Dataset,
    *,
    interaction: bool,
    judged: bool = True,
    model: Hashable = None,
) -> PairScene:
    across, up = (XAxis(grid, with_missing=False) for grid in joint.axes)
    reach = np.abs(joint.interaction).max()
    low, high = widened(joint.pdp.min(), joint.pdp.max(), 1e-8 * np.abs(joint.pdp).max())
    if interaction:
        # Never zoom so far that a trace of interaction looks like a pattern.
        high = max(reach, (high - low) / 20)
        low = -high
    values, colors = (joint.interaction, _DIVERGING) if interaction else (joint.pdp, _SEQUENTIAL)
    render = partial(_heat_map, (values - low) / (high - low), across, up, colors)
    legend = [Key("where the data lies", Ink(GREY, 6))]
    picture = Picture(
        (joint, interaction), (across.low, across.high), (up.low, up.high), render, legend
    )
    title = f"{'Interaction alone, in' if interaction else 'Average'} {joint.quantity}"
    y = replace(up.axis, labels=tuple(shortened(text, 18) for text in up.axis.labels), slant=0)
    sentence = (
        f"H² = {joint.h2:.2f}: {percent(joint.h2)} of this pair's joint effect is interaction."
        if joint.h2
        else "H² = 0: the effects of these two features simply add up."
    )
    precision = (high - low) / 30
    return PairScene(
        Pane(title, across.axis, y, _dots(dataset, across, up), picture),
        sentence if judged else "Do these two features interact?",
        about(model, [sample_words(dataset), *(grid.note for grid in joint.axes)]),
        [to_hex(color / 255) for color in colors[::51]],
        (number_text(low, precision), number_text(high, precision)),
    )


def _heat_map(shares: Floats, across: XAxis, up: XAxis, colors: np.ndarray) -> Image.Image:
    def cells(x_axis: XAxis, pixels: int) -> np.ndarray:
        centres = x_axis.low + (np.arange(pixels) + 0.5) / pixels * (x_axis.high - x_axis.low)
        return np.searchsorted(x_axis.edges[1:-1], centres)

    levels = (shares.T * 255).round().clip(0, 255).astype(np.uint8)
    image = Image.fromarray(levels.take(cells(across, _WIDTH), axis=1)[cells(up, _HEIGHT)[::-1]])
    image.putpalette(colors[:, :3].tobytes())
    return image


def _dots(dataset: Dataset, across: XAxis, up: XAxis) -> list[Mark]:
    # Not `Joint.density`, which piles the rows beyond the axes onto the cells at the edge.
    own = np.array([x_axis.own_x(dataset.rows) for x_axis in (across, up)])
    shown = np.isfinite(own).all(axis=0)
    edges = [across.edges, up.edges]
    density = np.histogramdd(own[:, shown].T, edges, weights=dataset.weights[shown])[0]
    columns, rows = np.nonzero(density)
    if not len(rows):
        return []
    shares = density[columns, rows]
    sizes = np.digitize(shares / np.median(shares), [0.75, 2.5])
    x, y = ((x_axis.edges[:-1] + x_axis.edges[1:]) / 2 for x_axis in (across, up))
    return [
        Mark(
            name,
            Path.of_dots(x[columns[sizes == size]], y[rows[sizes == size]], across.half / 100),
            Ink("#20262c", width),
        )
        for size, (name, width) in enumerate(_DOTS.items())
    ]
