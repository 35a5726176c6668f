"""Dense networks. The first layer is a term for the row plus a term for the point."""

from typing import Any

import numpy as np

from dice_widget.kernels.algebra.linear import PRODUCT_NS, MatrixKernel
from dice_widget.kernels.protocol import Plan
from dice_widget.models.forms.reading import NetworkReading

_CHUNK_BYTES = 1 << 18  # of one layer's units, so that the later layers run in cache
_BLOCK_WEIGHTS = 2**25  # times rows; a cancel waits for the block under way


class NetworkKernel(MatrixKernel):
    name = "network"

    def __init__(self, reading: NetworkReading) -> None:
        self._reading = reading
        self._first, *later = reading.weights
        self._later = [np.ascontiguousarray(weights.T) for weights in later]
        widest = max(bias.nbytes for bias in reading.biases)
        self._chunk_cells = max(128, _CHUNK_BYTES // widest)
        self.n_scores = len(reading.biases[-1])
        self._n_weights = 1 + sum(weights.size for weights in later)
        self.block_rows = min(self.block_rows, max(64, _BLOCK_WEIGHTS // self._n_weights))

    def plan(self, score: int, points: Any, varied: np.ndarray, *, kept: bool) -> Plan:
        by_point, weights = self._parted(self._first, points, varied)
        *shifts, offsets = self._shifts(by_point.astype(weights.dtype))

        def run(rows: Any) -> np.ndarray:
            n_rows, n_points = rows.shape[0], len(by_point)
            scores = np.empty((self.n_scores, n_points, n_rows))
            some_rows = min(n_rows, self._chunk_cells)
            some_points = self._chunk_cells // some_rows
            for row in range(0, n_rows, some_rows):
                across = slice(row, row + some_rows)
                by_row = np.ascontiguousarray((rows[across] @ weights).T, weights.dtype)
                for point in range(0, n_points, some_points):
                    along = slice(point, point + some_points)
                    units = by_row
                    for shift, layer in zip(shifts, self._later, strict=True):
                        units = layer @ self._activated(units, shift[along])
                    scores.swapaxes(0, 1)[along, :, across] = units
            scores += offsets.swapaxes(0, 1)
            return scores

        return Plan(run, PRODUCT_NS * self._n_weights * len(by_point), gives_all=True)

    def _shifts(self, by_point: np.ndarray) -> list[np.ndarray]:
        """For each layer, what `_activated` takes at each point: (points, units, 1).

        As max(x + b, 0) is max(x, -b) + b, a rectifier can hand its bias on to the next layer,
        which saves a pass over the units.
        """
        shifts, bias = [], by_point + self._reading.biases[0]
        is_rectifier = self._reading.activation is None
        for layer, following in zip(self._later, self._reading.biases[1:], strict=True):
            shifts.append(-bias if is_rectifier else bias)
            bias = (bias if is_rectifier else np.zeros_like(bias)) @ layer.T + following
        return [shift[:, :, None] for shift in (*shifts, bias)]

    def _activated(self, units: np.ndarray, shift: np.ndarray) -> np.ndarray:
        activation = self._reading.activation
        return np.maximum(units, shift) if activation is None else activation(units + shift)
