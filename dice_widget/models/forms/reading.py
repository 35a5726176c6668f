"""What a reader makes of a fitted estimator: its scores, its link and how it sees a table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from dice_widget.data.tables.native import as_array
from dice_widget.models.forms.ensemble import Ensemble
from dice_widget.models.links import Link, identity

FLOAT64_TOLERANCE = 1e-9
FLOAT32_TOLERANCE = 1e-5


class Unreadable(Exception):
    """The model, or this input to it, has no exact form here. Its own predict must answer."""


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What every form has.

    Attributes
    ----------
    link, raw_link : Link
        From the scores to the estimator's predictions, and to its own raw scores.
    n_outputs : int or None
        How many outputs the links make, if not one for each score.
    encode : callable
        From the estimator's input to an array or CSR matrix of floats with the same columns.
    tolerance : float
        How far the estimator's own rounding may take it from the exact answer.
    """

    link: Link
    raw_link: Link = identity
    n_outputs: int | None = None
    encode: Callable[[Any], Any]
    tolerance: float = FLOAT64_TOLERANCE


@dataclass(frozen=True, kw_only=True)
class LinearReading(Reading):
    weights: np.ndarray  # (scores, columns)
    offsets: np.ndarray


@dataclass(frozen=True, kw_only=True)
class RadialReading(Reading):
    """Each score is an offset plus a weighted sum of exp(-|(x - centre) * scales|²)."""

    centres: np.ndarray  # (centres, columns)
    scales: np.ndarray | float  # by column
    weights: np.ndarray  # (scores, centres)
    offsets: np.ndarray


@dataclass(frozen=True, kw_only=True)
class NetworkReading(Reading):
    """Dense layers, with `activation` between them: a function in place, or None for ReLU."""

    weights: Sequence[np.ndarray]  # (inputs, units) of each layer
    biases: Sequence[np.ndarray]
    activation: Callable[[np.ndarray], np.ndarray] | None


@dataclass(frozen=True)
class WrapperReading:
    """An estimator that calls its members once each, and combines their answers row by row.

    Attributes
    ----------
    members : sequence of (steps, estimator)
        The steps are what the wrapper does to its input before that member sees it.
    n_columns : int
        How many columns it takes.
    reads_table : bool
        Whether it also looks at its input itself.
    is_steep, has_jumps : bool
        Whether a member's rounding could sway it: that of float32, or any at all.
    """

    members: Sequence[tuple[Sequence[Any], Any]]
    n_columns: int
    reads_table: bool = False
    is_steep: bool = False
    has_jumps: bool = False


@dataclass(frozen=True, kw_only=True)
class TreeReading(Reading):
    """Each score is the sum of an ensemble's leaves.

    Attributes
    ----------
    absent : float
        What a sparse matrix holds where it stores nothing.
    recode : callable or None
        Rewrites (columns, rows) values in place as the splits see them, given the columns.
    step_ns : float
        About how long the library's own predict takes to pass one split, in nanoseconds.
    is_symmetric : bool
        Whether every tree is full, and has one and the same split across each level.
    own_score : callable or None
        From a dense encoded matrix to the only score, where the library sums all its trees
        sooner than the kernel does.
    """

    ensembles: Sequence[Ensemble]
    step_ns: float
    is_symmetric: bool = False
    own_score: Callable[[np.ndarray], np.ndarray] | None = None
    absent: float = 0.0
    recode: Callable[[np.ndarray, np.ndarray], None] | None = None

    def split_values(self, matrix: Any, columns: np.ndarray) -> np.ndarray:
        """Some columns of an encoded matrix as the splits see them: dense, (columns, rows)."""
        if sparse.issparse(matrix):
            cells = matrix[:, columns].tocoo()
            values = np.full((len(columns), matrix.shape[0]), self.absent)
            values[cells.col, cells.row] = cells.data
        else:
            values = np.ascontiguousarray(matrix.T[columns], dtype=np.float64)
        if self.recode is not None:
            self.recode(values, columns)
        return values


@dataclass(frozen=True, kw_only=True)
class MedianReading(TreeReading):
    """The score is the weighted median of the trees' leaves, and not their sum."""

    tree_weights: np.ndarray


#: One border of a number that the split at `bit` of a leaf's number in `tree` depends on.
BORDER = np.dtype(
    [("tree", int), ("bit", int), ("column", int), ("value", np.float32), ("missing_above", bool)]
)


@dataclass(frozen=True, kw_only=True)
class LeafReading(Reading):
    """Symmetric trees, in which the estimator itself finds each row's leaves.

    Attributes
    ----------
    leaves : callable
        From its input, a first tree and a stop to the (rows, trees) numbers of the leaves.
    values : sequence of ndarray
        For each tree, the (scores, leaves) values.
    borders : ndarray of BORDER
        All that the splits ask about the columns that are not `categorical`. Those of one
        split lie together.
    """

    leaves: Callable[[Any, int, int], np.ndarray]
    values: Sequence[np.ndarray]
    offsets: np.ndarray
    borders: np.ndarray
    categorical: Sequence[int]


def tolerance_of(weights: np.ndarray) -> float:
    """For an estimator that computes in the precision of its weights."""
    return FLOAT32_TOLERANCE if weights.dtype == np.float32 else FLOAT64_TOLERANCE


def exact_type(estimator: Any) -> tuple[str, str]:
    """The library and the name of the estimator's own class."""
    return type(estimator).__module__.partition(".")[0], type(estimator).__name__


def as_floats(X: Any, dtype: type = np.float64) -> Any:
    """Any table of numbers as an array, or as a CSR matrix if it is sparse."""
    with np.errstate(over="ignore"):  # what overflows is infinite, and is checked as such
        if sparse.issparse(X):
            matrix = sparse.csr_array(X, dtype=dtype)
            if not matrix.has_canonical_format:
                matrix = _sorted_copy(matrix)
            return matrix
        array = as_array(X, dtype)
        if array is None:
            raise Unreadable("a level such as '7' of a polars or Arrow table may stand for a code")
        return array


def as_float32(X: Any) -> Any:
    return as_floats(X, np.float32)


def _sorted_copy(matrix: Any) -> Any:
    copy = matrix.copy()
    copy.sum_duplicates()
    if copy.nnz != matrix.nnz:
        raise Unreadable("libraries differ on a cell that a sparse matrix stores twice")
    return copy
