"""What a fast kernel offers: one raw score for a block of rows at every point of a sweep."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from dice_widget.data.tables.base import Sweep, Table
from dice_widget.models.model import Scale


@dataclass(frozen=True)
class Query:
    """One ICE matrix that is asked for."""

    table: Table
    sweep: Sweep
    output: int
    scale: Scale


@dataclass(frozen=True)
class Plan:
    """The part of the work that depends on the sweep and not on the rows.

    Attributes
    ----------
    run : callable
        From prepared rows to a new (points, rows) array.
    row_ns : float
        About how long that takes per row, in nanoseconds.
    gives_all : bool
        Whether `run` gives (scores, points, rows), as the scores share most of their work.
    """

    run: Callable[[Any], np.ndarray]
    row_ns: float = 0.0
    gives_all: bool = False


class Kernel(Protocol):
    name: str
    n_scores: int
    #: How many rows to prepare at a time.
    block_rows: int

    def prepare(self, matrix: Any) -> Any:
        """Encoded rows in the form that plans run on. It may remember results between runs."""

    def kept_bytes(self, matrix: Any) -> int:
        """How large the prepared rows can become."""

    def plan(self, score: int, points: Any, varied: np.ndarray, *, kept: bool) -> Plan:
        """For encoded `points` that set the columns `varied`; `kept` rows serve many plans."""

    def is_worthwhile(self, n_rows: int, n_points: int, row_ns: float) -> bool:
        """Whether plans that take `row_ns` per row keep up with the model's own predict."""
