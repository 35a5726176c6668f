"""One estimator that has a kernel: from rows of X, through its steps, to its raw scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from dice_widget.data.tables.base import Floats, Ints, Table, flags_at
from dice_widget.data.tables.convert import copy_table
from dice_widget.data.tables.native import are_equal
from dice_widget.data.tables.pandas import renumbered
from dice_widget.kernels.algebra.linear import LinearKernel
from dice_widget.kernels.algebra.network import NetworkKernel
from dice_widget.kernels.algebra.radial import RadialKernel
from dice_widget.kernels.leaves.median import MedianKernel
from dice_widget.kernels.leaves.splicing import SplicingKernel
from dice_widget.kernels.oddities import Oddities, Witnesses, add_witnesses, oddities_in
from dice_widget.kernels.protocol import Kernel, Plan, Query
from dice_widget.kernels.tracing import cross, moved_columns, traced
from dice_widget.kernels.trees.tree_kernel import TreeKernel
from dice_widget.models import links
from dice_widget.models.forms import reading as forms
from dice_widget.models.forms.reading import Reading, Unreadable
from dice_widget.models.libraries.sklearn.transformers import column_sources
from dice_widget.models.model import Model
from dice_widget.models.pipelines import transformed

_KERNELS: dict[type, Callable[[Any], Kernel]] = {
    forms.LeafReading: SplicingKernel,
    forms.MedianReading: MedianKernel,
    forms.LinearReading: LinearKernel,
    forms.NetworkReading: NetworkKernel,
    forms.RadialReading: RadialKernel,
    forms.TreeReading: TreeKernel,
}


@dataclass(frozen=True)
class _Block:
    rows: Any  # as the kernel prepared them
    oddities: Oddities


class Member:
    """The whole model, or one of those inside a wrapper.

    Attributes
    ----------
    sources : ndarray or None
        For each encoded column, the one column of X that it is from. Without them, each sweep
        is traced through the steps.
    kept_bytes : int
        How much of the own table may stay prepared between sweeps.
    """

    def __init__(self, model: Model, table: Table, steps: Sequence[Any], reading: Reading) -> None:
        self.table = table
        self.reading = reading
        self.kernel = _KERNELS[type(reading)](reading)
        self.sources = column_sources(steps, table)
        self.kept_bytes = 0
        self._steps = steps
        self._call, self._input_from = model.conditions.call, model.input_from
        self._kept: dict[tuple[int, int], _Block] = {}  # by their bounds

    def link(self, output: int, n_outputs: int, *, is_raw: bool) -> tuple[links.Link, int]:
        """What makes an output of the scores, and the number to give it."""
        link = self.reading.raw_link if is_raw else self.reading.link
        if (self.kernel.n_scores, n_outputs) != (1, 2):
            return link, output
        if output == 1:  # two classes share one score, which speaks for the second
            return link, 0
        return links.Scaled(link, -1.0) if is_raw else links.Complement(link), 0

    def output(self, score: links.Score, output: int, n_outputs: int, *, is_raw: bool) -> Floats:
        link, index = self.link(output, n_outputs, is_raw=is_raw)
        return link(score, index, self.kernel.n_scores)

    def encode(self, table: Table) -> Any:
        return self._encoded(self._transformed(self._input_from(table).native()))

    def block(self, table: Table, rows: Ints) -> _Block:
        """The prepared `rows`, which ascend."""
        bounds = int(rows[0]), int(rows[-1]) + 1
        may_keep = table is self.table and bounds[1] - bounds[0] == len(rows)
        if may_keep and bounds in self._kept:
            return self._kept[bounds]
        X = self._transformed(self._input_from(table).build(rows))
        matrix = self._encoded(X)
        block = self._prepared(X, matrix)
        if may_keep and (len(self._kept) + 1) * self.kernel.kept_bytes(matrix) <= self.kept_bytes:
            self._kept[bounds] = block
        return block

    def traced_block(self, query: Query, rows: Ints) -> tuple[_Block, Any, np.ndarray]:
        """The prepared `rows`, the encoded points, and flags for the columns that these set."""
        # To try every cell costs about as much as to predict it with a linear model.
        may_try_all = not isinstance(self.kernel, LinearKernel)
        trace = partial(traced, self._steps, len(rows), may_try_all=may_try_all)
        X = self._call(trace, cross(query.table, rows, query.sweep))
        encoded = self._encoded(X)
        if encoded.shape[0] != len(rows) + query.sweep.points.n_rows:
            raise Unreadable("the steps drop rows")
        matrix, points = encoded[: len(rows)], encoded[len(rows) :]
        return self._prepared(X, matrix), points, moved_columns(matrix, points)

    def _transformed(self, X: Any) -> Any:
        return self._call(partial(transformed, self._steps), renumbered(X)) if self._steps else X

    def _encoded(self, X: Any) -> Any:
        matrix = self.reading.encode(X)
        if self.sources is not None and matrix.shape[1:] != self.sources.shape:
            raise Unreadable("the steps made other columns than expected")
        return matrix

    def _prepared(self, X: Any, matrix: Any) -> _Block:
        """Of the first rows of the estimator's input, which `matrix` encodes."""
        asks_estimator = isinstance(self.reading, forms.LeafReading)
        rows = copy_table(X).take(np.arange(matrix.shape[0])) if asks_estimator else matrix
        return _Block(self.kernel.prepare(rows), oddities_in(matrix))


class Run:
    """One member's work on one query. It notes the oddities that the member meets."""

    def __init__(
        self, member: Member, query: Query, odd_rows: Witnesses, odd_points: Witnesses
    ) -> None:
        self._member, self._query = member, query
        self._odd_rows, self._odd_points = odd_rows, odd_points
        self._is_varied = np.empty(0, dtype=bool)
        #: The encoded points. Of a traced sweep, they are known only after the first block.
        self.points: Any = None
        if member.sources is not None:
            is_swept = flags_at(list(query.sweep.columns), len(query.table.labels))
            self._set_points(member.encode(query.sweep.points), is_swept[member.sources])

    def row_ns(self, scores: Sequence[int]) -> float:
        """About how long the scores take per row, or 0 if that is not known."""
        if self.points is None:
            return 0.0
        plan = self._plan(scores[0])
        return plan.row_ns if plan.gives_all else plan.row_ns * len(scores)

    def scores(self, rows: Ints) -> links.Score:
        """Gives each score as a (points, rows) array."""
        if self._member.sources is not None:
            block = self._member.block(self._query.table, rows)
        else:
            block, points, is_varied = self._member.traced_block(self._query, rows)
            if not self._has_points(points, is_varied):
                self._set_points(points, is_varied)
        add_witnesses(self._odd_rows, block.oddities, ~self._is_varied, rows)
        together: list[np.ndarray] = []

        def score(index: int) -> Floats:
            if not together:
                plan = self._plan(index)
                scores = plan.run(block.rows)
                if not plan.gives_all:
                    return scores
                if len(scores) == 1:
                    return scores[0]
                together.extend(scores)
            return together[index].copy()

        return score

    def _has_points(self, points: Any, is_varied: np.ndarray) -> bool:
        varied = np.flatnonzero(is_varied)
        is_alike = np.array_equal(is_varied, self._is_varied)
        return is_alike and are_equal(points[:, varied], self.points[:, varied])

    def _set_points(self, points: Any, is_varied: np.ndarray) -> None:
        member = self._member
        kept = member.sources is not None and self._query.table is member.table
        self.points, self._is_varied = points, is_varied
        self._plan: Callable[[int], Plan] = cache(
            lambda score: member.kernel.plan(score, points, np.flatnonzero(is_varied), kept=kept)
        )
        every = np.arange(points.shape[0])
        add_witnesses(self._odd_points, oddities_in(points), is_varied, every)
