"""The closed form of a linear model: a term for the row plus a term for the point."""

from typing import Any

import numpy as np
from scipy import sparse

from dice_widget.kernels.protocol import Plan
from dice_widget.models.forms.reading import LinearReading

#: About how long one term of a matrix product takes.
PRODUCT_NS = 0.05


class MatrixKernel:
    """What the kernels that work on the encoded matrix itself have in common."""

    block_rows = 2**14

    def prepare(self, matrix: Any) -> Any:
        # NaN or infinity in a varied column must not spoil the row. Elsewhere the check finds it.
        if sparse.issparse(matrix):
            return sparse.csr_array(
                (_finite(matrix.data), matrix.indices, matrix.indptr), matrix.shape
            )
        return _finite(matrix)

    def kept_bytes(self, matrix: Any) -> int:
        return 12 * matrix.nnz if sparse.issparse(matrix) else matrix.nbytes

    def is_worthwhile(self, n_rows: int, n_points: int, row_ns: float) -> bool:
        return True  # predict does all that this does, once for every point

    def _parted(
        self, weights: np.ndarray, points: Any, varied: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The points' share of a product with `weights`, and the weights left for the rows."""
        # Subtracting the varied columns' part from a row's total would lose digits.
        fixed = weights.copy()
        fixed[varied] = 0
        return self.prepare(points[:, varied]) @ weights[varied], fixed


class LinearKernel(MatrixKernel):
    name = "linear"

    def __init__(self, reading: LinearReading) -> None:
        self._reading = reading
        self.n_scores = len(reading.weights)

    def plan(self, score: int, points: Any, varied: np.ndarray, *, kept: bool) -> Plan:
        by_point, weights = self._parted(self._reading.weights[score], points, varied)
        by_point += self._reading.offsets[score]
        return Plan(lambda rows: np.add.outer(by_point, rows @ weights))


def _finite(values: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(values), values, 0.0)
