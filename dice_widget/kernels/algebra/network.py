"""Dense networks. The first layer is a term for the row plus a term for the point."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from dice_widget.data.broadcasting import unbuffered
from dice_widget.kernels.algebra.bends import broken_lines
from dice_widget.kernels.algebra.linear import PRODUCT_NS, MatrixKernel
from dice_widget.kernels.protocol import Plan
from dice_widget.kernels.trees.bits import chunks
from dice_widget.models.forms.reading import NetworkReading

_CHUNK_BYTES = 1 << 19  # of one layer's units, so that the later layers run in cache
_BLOCK_WEIGHTS = 2**25  # times rows; a cancel waits for the block under way
#: Rows that are laid end to end, as numpy is slow over short lines and over repeats of one number.
_ROWS_IN_LINE = 16
#: Broken lines pay from this many points on. They start afresh after this many, and fill so much.
_FEWEST_POINTS, _MOST_POINTS, _LINES_BYTES = 16, 128, 1 << 23


class NetworkKernel(MatrixKernel):
    name = "network"

    def __init__(self, reading: NetworkReading) -> None:
        self._reading = reading
        self.n_scores = len(reading.biases[-1])
        self._n_weights = 1 + sum(weights.size for weights in reading.weights[1:])
        self.block_rows = min(self.block_rows, max(64, _BLOCK_WEIGHTS // self._n_weights))

    def plan(self, score: int, points: Any, varied: np.ndarray, *, kept: bool) -> Plan:
        reading = self._reading
        by_point, weights = self._parted(reading.weights[0], points, varied)
        run = partial(self._point_by_point, weights, by_point.astype(weights.dtype))
        if reading.activation is None and len(reading.weights) > 1 and len(varied) == 1:
            column = self.prepare(points[:, varied])
            column = column.toarray() if sparse.issparse(column) else column
            x, places = np.unique(column.ravel().astype(np.float64), return_inverse=True)
            if len(x) >= _FEWEST_POINTS:
                run = partial(self._along_line, weights, reading.weights[0][varied[0]], x, places)
        return Plan(run, PRODUCT_NS * self._n_weights * len(by_point), gives_all=True)

    @unbuffered()
    def _point_by_point(self, weights: np.ndarray, by_point: np.ndarray, rows: Any) -> np.ndarray:
        *shifts, offsets = self._shifts(0, by_point)
        scores = np.empty((self.n_scores, len(by_point), rows.shape[0]))
        cells = _CHUNK_BYTES // max(bias.nbytes for bias in self._reading.biases)
        for across, by_row in _in_lines(rows, weights, max(cells, 128)):
            own, by_row = scores[:, :, across], by_row.astype(weights.dtype, copy=False)
            for along in chunks(len(by_point), cells // len(by_row)):
                last = self._finished(by_row[None], [shift[along] for shift in shifts])
                own[:, along] = last[:, : own.shape[2]].transpose(2, 0, 1)
        return np.add(scores, offsets.T[:, :, None], out=scores)

    @unbuffered()
    def _along_line(
        self, weights: np.ndarray, rates: np.ndarray, x: np.ndarray, places: np.ndarray, rows: Any
    ) -> np.ndarray:
        """For rectifiers, where the points are `x[places]` in one column."""
        biases, layer = self._reading.biases, self._reading.weights[1].astype(np.float64)
        *shifts, offsets = self._shifts(1, np.zeros((1, layer.shape[1])))
        scores = np.empty((self.n_scores, len(x), rows.shape[0]))
        stretches = np.array_split(np.arange(len(x)), -(-len(x) // _MOST_POINTS))
        row_bytes = 8 * (len(stretches[0]) * max(map(len, biases[1:])) + 8 * len(rates))
        for across, by_row in _in_lines(rows, weights.astype(float), _LINES_BYTES // row_bytes):
            own = scores[:, :, across]
            by_row += biases[0]
            for along in stretches:
                last = self._finished(broken_lines(by_row, rates, x[along], layer), shifts)
                own[:, along] = last[:, : own.shape[2]].transpose(2, 0, 1)
        scores += offsets.T[:, :, None]
        return scores if np.array_equal(places, np.arange(len(x))) else scores.take(places, axis=1)

    def _shifts(self, depth: int, by_point: np.ndarray) -> list[np.ndarray]:
        """From the layer at `depth` on: the (points, units) that `_finished` joins to its units.

        As max(x + b, 0) is max(x, -b) + b, a rectifier can hand its bias on to the next layer,
        which saves a pass over the units.
        """
        reading = self._reading
        shifts, bias = [], by_point + reading.biases[depth]
        is_rectifier, later = reading.activation is None, slice(depth + 1, None)
        for layer, following in zip(reading.weights[later], reading.biases[later], strict=True):
            shifts.append(-bias if is_rectifier else bias)
            bias = (bias if is_rectifier else np.zeros_like(bias)) @ layer + following
        return [*shifts, bias]

    def _finished(self, units: np.ndarray, shifts: list[np.ndarray]) -> np.ndarray:
        """From one layer's (points or 1, rows, units) to the last one's, without their biases."""
        activation, layers, n_rows = self._reading.activation, self._reading.weights, units.shape[1]
        for shift, layer in zip(shifts, layers[len(layers) - len(shifts) :], strict=True):
            line = shift[:, None].repeat(_ROWS_IN_LINE, axis=1).reshape(len(shift), 1, -1)
            lines = units.reshape(len(units), -1, line.shape[2])
            out = lines if len(lines) > 1 else None  # a single one may serve further points
            if activation is None:
                lines = np.maximum(lines, line, out=out)
            else:
                lines = activation(np.add(lines, line, out=out))
            units = (lines.reshape(-1, len(layer)) @ layer).reshape(len(lines), n_rows, -1)
        return units


def _in_lines(rows: Any, weights: np.ndarray, size: int) -> Iterator[tuple[slice, np.ndarray]]:
    """About `size` rows at a time, and their product with `weights`, padded to whole lines."""
    for across in chunks(rows.shape[0], size + -size % _ROWS_IN_LINE or _ROWS_IN_LINE):
        product = rows[across] @ weights
        padding = np.zeros((-len(product) % _ROWS_IN_LINE, product.shape[1]), product.dtype)
        yield across, np.concatenate([product, padding])
