"""Small plots without axes, as inline SVG."""

from __future__ import annotations

import base64
from collections.abc import Iterable

import numpy as np

from dice_widget.data.tables.base import Floats
from dice_widget.scene.drawing.primitives import Axis, Mark, Path

_SIZE = 1000


def small_plot(
    x: tuple[float, float],
    y: tuple[float, float],
    marks: Iterable[Mark],
    png: bytes = b"",
    png_y: tuple[float, float] = (0, 1),
) -> str:
    """`marks` within the limits `x` and `y`, over an image that spans `x` and `png_y`."""
    across, down = Axis(*x, (), ()), Axis(y[1], y[0], (), ())
    drawn = [
        f'<path d="{_outline(across.share(path.x), down.share(path.y))}" stroke="{ink.color}" '
        f'stroke-width="{ink.width * 0.75:g}" fill="{ink.color}" fill-opacity="{ink.fill}" '
        'vector-effect="non-scaling-stroke"/>'
        for _, path, ink, _ in marks
    ]
    if png:
        bottom, top = _SIZE * down.share(np.array(png_y))
        drawn.insert(
            0,
            f'<image y="{top:.0f}" width="{_SIZE}" height="{bottom - top:.0f}" '
            'preserveAspectRatio="none" '
            f'href="data:image/png;base64,{base64.b64encode(png).decode()}"/>',
        )
    return (
        f'<svg class="dice-mini" viewBox="0 -40 {_SIZE} {_SIZE + 80}" preserveAspectRatio="none">'
        f"{''.join(drawn)}</svg>"
    )


def _outline(x: Floats, y: Floats) -> str:
    shares, starts = Path(x, y).vertices()
    points = (_SIZE * shares).round().astype(int).tolist()
    return "".join(
        f"{'M' if start else ' '}{a},{b}" for start, (a, b) in zip(starts, points, strict=True)
    )
