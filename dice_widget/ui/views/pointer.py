"""The layer over a pane that reports the pointer. Its other half is pointer.js."""

from __future__ import annotations

from importlib.resources import files
from typing import Any

import anywidget
import numpy as np
import traitlets

from dice_widget.scene.drawing.primitives import Mark, Pane, Path, Point, Readout


class Pointer(anywidget.AnyWidget):
    """Moves and readouts go as messages, so pointing changes no state and redraws nothing."""

    _esm = traitlets.Unicode(files(__package__).joinpath("pointer.js").read_text("utf-8")).tag(
        sync=True
    )
    channel = traitlets.Unicode(help="The id of the widget that carries them.").tag(sync=True)


def point_in(pane: Pane, place: dict[str, float]) -> Point:
    """A place that the browser gave, in the pane's coordinates."""
    x, y = pane.x, pane.y
    per_pixel = (x.high - x.low) / place["width"], (y.high - y.low) / place["height"]
    return Point(x.at(place["x"]), y.at(place["y"]), *per_pixel)


def as_message(pane: Pane, reading: Readout, hint: str) -> dict[str, Any]:
    return {
        "title": reading.title,
        "hint": hint,
        "entries": [
            {"label": label, "value": value, "color": ink.color if ink else "none"}
            for label, value, ink in reading.entries
        ],
        "paths": [_svg_attributes(pane, mark) for mark in reading.marks],
        "x": None if reading.x is None else float(pane.x.share(np.array(reading.x))),
    }


def _svg_attributes(pane: Pane, mark: Mark) -> dict[str, Any]:
    x, y = pane.x.share(mark.path.x), 1 - pane.y.share(mark.path.y)
    points, starts = Path(x, y).vertices()
    steps = zip(np.where(starts, "M", "L"), *points.T, strict=True)
    return {
        "d": "".join(f"{command}{across:.5f},{down:.5f}" for command, across, down in steps),
        "stroke": mark.ink.color,
        "stroke-width": mark.ink.width,
        "fill": mark.ink.color,
        "fill-opacity": mark.ink.fill,
    }
