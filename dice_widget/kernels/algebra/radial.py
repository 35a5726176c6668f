"""Sums of Gaussian bumps. Each bump is a factor for the row times a factor for the point."""

from typing import Any

import numpy as np
from scipy import sparse

from dice_widget.kernels.algebra.linear import PRODUCT_NS, MatrixKernel
from dice_widget.kernels.protocol import Plan
from dice_widget.models.forms.reading import RadialReading

_CHUNK_CELLS = 2**18  # of a row and a centre
_BLOCK_CELLS = 2**24  # likewise; a cancel waits for the block under way
_BUMP_NS = 4.0
#: Smaller factors add nothing, and their products would be subnormal, which is slow.
_LEAST_EXPONENT = -300.0


class RadialKernel(MatrixKernel):
    name = "radial"

    def __init__(self, reading: RadialReading) -> None:
        self._reading = reading
        # Distances are differences of squares, which keep their digits only near the origin.
        self._origin = reading.centres.mean(axis=0)
        self._centres = (reading.centres - self._origin) * reading.scales
        self.n_scores = len(reading.weights)
        self.block_rows = min(self.block_rows, max(64, _BLOCK_CELLS // len(self._centres)))

    def prepare(self, matrix: Any) -> np.ndarray:
        dense = matrix.toarray() if sparse.issparse(matrix) else matrix
        return super().prepare((dense - self._origin) * self._reading.scales)

    def plan(self, score: int, points: Any, varied: np.ndarray, *, kept: bool) -> Plan:
        by_point = _Bumps(self._centres[:, varied])(self.prepare(points)[:, varied])
        fixed = np.delete(np.arange(self._centres.shape[1]), varied)
        bumps = _Bumps(self._centres[:, fixed])
        size = max(32, _CHUNK_CELLS // len(self._centres))

        def run(rows: np.ndarray) -> np.ndarray:
            scores = np.empty((self.n_scores, len(by_point), len(rows)))
            for start in range(0, len(rows), size):
                by_row = bumps(rows[start : start + size, fixed])
                for own, weights in zip(scores, self._reading.weights, strict=True):
                    own[:, start : start + size] = (by_point * weights) @ by_row.T
            scores += self._reading.offsets[:, None, None]
            return scores

        centre_ns = _BUMP_NS + PRODUCT_NS * self.n_scores * len(by_point)
        return Plan(run, centre_ns * len(self._centres), gives_all=True)


class _Bumps:
    """exp(-squared distance) from each of some rows to each centre."""

    def __init__(self, centres: np.ndarray) -> None:
        squares = np.square(centres).sum(axis=1)
        self._terms = np.vstack([2 * centres.T, -squares, -np.ones(len(centres))])

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        terms = np.column_stack([rows, np.ones(len(rows)), np.square(rows).sum(axis=1)])
        exponents = terms @ self._terms
        return np.exp(np.maximum(exponents, _LEAST_EXPONENT, out=exponents), out=exponents)
