"""The closed form of a linear model: a term for the row plus a term for the point."""

from typing import Any

import numpy as np
from scipy import sparse

from dice_widget.kernels.protocol import Plan
from dice_widget.models.forms.reading import LinearReading


class LinearKernel:
    name = "linear"
    block_rows = 2**14

    def __init__(self, reading: LinearReading) -> None:
        self._reading = reading
        self.n_scores = len(reading.weights)

    def prepare(self, matrix: Any) -> Any:
        # NaN or infinity in a varied column must not spoil the row. Elsewhere the check finds it.
        if sparse.issparse(matrix):
            return sparse.csr_array(
                (_finite(matrix.data), matrix.indices, matrix.indptr), matrix.shape
            )
        return _finite(matrix)

    def kept_bytes(self, matrix: Any) -> int:
        return 12 * matrix.nnz if sparse.issparse(matrix) else matrix.nbytes

    def plan(self, score: int, points: Any, varied: np.ndarray, *, kept: bool) -> Plan:
        weights = self._reading.weights[score]
        by_point = self.prepare(points[:, varied]) @ weights[varied] + self._reading.offsets[score]
        # Subtracting the varied columns' part from a row's total would lose digits.
        fixed_weights = weights.copy()
        fixed_weights[varied] = 0
        return Plan(lambda rows: np.add.outer(by_point, rows @ fixed_weights))

    def is_worthwhile(self, n_rows: int, n_points: int, row_ns: float) -> bool:
        return True  # predict does all that this does, once for every point


def _finite(values: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(values), values, 0.0)
