"""Any number of curves as one image: count the curves through each pixel, and shade by that."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
from PIL import Image, ImageColor

from dice_widget.analysis.stats.derivative import bracket
from dice_widget.data.tables.base import Floats
from dice_widget.scene.drawing.palette import GREY
from dice_widget.scene.drawing.x_axis import XAxis

#: Pixels added below each stroke. The image has two for each CSS pixel.
_THICKNESS = 2
#: For each of up to nine colours, in a palette of 256.
_SHADES = 28
#: Curves that cover less than this share of the image are drawn a pixel bolder.
_SPARSE = 0.06
_BLOCK_CELLS = 1 << 16


class Canvas:
    """Pixel columns along an axis, and pixel rows from `low` to `high`. The rest is cut off."""

    def __init__(self, x_axis: XAxis, low: float, high: float, width: int, height: int) -> None:
        self.width, self.height = width, height
        self._high, self._pixels_per_unit = high, (height - _THICKNESS - 1) / (high - low)
        edges = np.linspace(x_axis.low, x_axis.high, width + 1)
        knots, points = x_axis.knots
        self._first_column, left, along = 0, points, knots
        if len(knots):
            slack = 1e-9 * x_axis.half
            self._first_column, stop = np.searchsorted(edges, knots[[0, -1]] + [-slack, slack])
            left, along = bracket(knots, edges[self._first_column : stop])
        self._before, self._after = points[left], points[left + 1]
        self._along = along.astype(np.float32)[:, None]
        lone = x_axis.lone_points
        ends = np.searchsorted(edges, x_axis.places[lone, None] + [-x_axis.half, x_axis.half])
        self._dashes = {
            point: slice(start, max(stop, start + 1))
            for point, (start, stop) in zip(lone, ends, strict=True)
        }

    @staticmethod
    def bounds(low: float, high: float, height: int) -> tuple[float, float]:
        """The extent of the image in data units, which leaves room for the strokes' width."""
        margin = (high - low) / (height - _THICKNESS - 1) * (_THICKNESS + 1) / 2
        return low - margin, high + margin

    def count(self, blocks: Iterable[Floats]) -> np.ndarray:
        """(width, height): the curves through each pixel, from blocks of curves."""
        # A curve covers a span of each column: mark where it starts and ends, then accumulate.
        steps = np.zeros((self.width, self.height + 2 * _THICKNESS + 1), dtype=np.int32)
        for values in blocks:
            pixels = (self._high - values.T) * self._pixels_per_unit + (_THICKNESS + 0.5)
            pixels = np.clip(pixels, -1e7, 1e7).astype(np.float32, "C")
            self._mark_line(steps, pixels)
            for point, columns in self._dashes.items():
                if point < len(pixels):
                    rows = self._rows(pixels[point][None])
                    steps[columns] += self._spans(rows, rows)
        return np.cumsum(steps, axis=1, dtype=np.int32)[:, _THICKNESS : _THICKNESS + self.height]

    def _mark_line(self, steps: np.ndarray, pixels: np.ndarray) -> None:
        at_once = max(4, _BLOCK_CELLS // pixels.shape[1])
        for start in range(0, len(self._before) - 1, at_once):
            edges = slice(start, start + at_once + 1)
            before, rows = pixels[self._before[edges]], pixels[self._after[edges]]
            rows -= before
            rows *= self._along[edges]
            rows += before
            rows = self._rows(rows)
            tops, bottoms = np.minimum(rows[:-1], rows[1:]), np.maximum(rows[:-1], rows[1:])
            first = self._first_column + start
            steps[first : first + len(tops)] += self._spans(tops, bottoms)

    def _rows(self, pixels: np.ndarray) -> np.ndarray:
        """Curves beyond the image run along a margin, which `count` cuts off."""
        return np.clip(pixels, 0, self.height + _THICKNESS).astype(np.int32)

    def _spans(self, tops: np.ndarray, bottoms: np.ndarray) -> np.ndarray:
        stride = self.height + 2 * _THICKNESS + 1
        offsets = np.arange(len(tops))[:, None] * stride
        steps = np.bincount((tops + offsets).ravel(), minlength=len(tops) * stride)
        steps -= np.bincount((bottoms + (offsets + _THICKNESS)).ravel(), minlength=len(steps))
        return steps.reshape(-1, stride)


def shade(counts: Iterable[np.ndarray], sizes: Sequence[int], colors: Sequence[str]) -> Image.Image:
    """A transparent image. Each pixel has the colour of the group that is densest in it."""
    layers = zip(counts, sizes, strict=True)
    total, size = next(layers)
    winner = np.zeros(total.shape, dtype=np.uint8)
    best = total * np.float32(max(size, 1) ** -0.5) if len(sizes) > 1 else total
    for group, (count, size) in enumerate(layers, start=1):
        # Halfway between counts and shares, so that a small group shows but does not dominate.
        score = count * np.float32(max(size, 1) ** -0.5)
        np.putmask(winner, score > best, group * _SHADES)
        np.maximum(best, score, out=best)
        total += count
    most = max(int(total.max()), 2)
    levels = 1 + (_SHADES - 2) * np.log(np.arange(1, most + 1)) / np.log(most)
    winner += np.append(0, levels.round()).astype(np.uint8).take(total)
    if np.count_nonzero(total) < _SPARSE * total.size:
        winner[1:] = np.maximum(winner[1:], winner[:-1])
        winner[:, 1:] = np.maximum(winner[:, 1:], winner[:, :-1])

    faintest = np.interp(np.log10(sum(sizes)), [1, 2.7, 4.5], [0.8, 0.3, 0.13])
    if len(sizes) > 1:  # hues need more ink than density does
        faintest = 0.3 + 0.7 * faintest
    alphas = np.append(0, faintest + (0.95 - faintest) * np.linspace(0, 1, _SHADES - 1) ** 1.5)
    palette = [
        (*ImageColor.getrgb(color), round(255 * alpha * (0.5 if color == GREY else 1)))
        for color in colors
        for alpha in alphas
    ]
    image = Image.fromarray(np.ascontiguousarray(winner.T))
    image.putpalette(np.array(palette, dtype=np.uint8).tobytes(), "RGBA")
    return image
