"""From a table to ICE through a fast kernel: transform, encode, sum the scores, link, check."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from math import ceil
from typing import Any

import numpy as np
from scipy import sparse

from dice_widget.data.tables.base import Floats, Sweep, Table
from dice_widget.data.tables.pandas import renumbered
from dice_widget.kernels.check import Checker, Oddities, Query, oddities_in, witnesses
from dice_widget.kernels.linear import LinearKernel
from dice_widget.kernels.progress import report
from dice_widget.kernels.protocol import Kernel, Plan
from dice_widget.kernels.trees.tree_kernel import TreeKernel
from dice_widget.models import links
from dice_widget.models.forms.reading import LinearReading, TreeReading, Unreadable
from dice_widget.models.libraries import read
from dice_widget.models.libraries.sklearn.transformers import column_sources
from dice_widget.models.model import Model, Scale
from dice_widget.models.pipelines import steps_of, transformed

KEPT_BYTES = 96 << 20
BLOCK_BYTES = 64 << 20


@dataclass(frozen=True)
class _Block:
    where: slice
    rows: Any  # as the kernel prepared them
    oddities: Oddities


@dataclass(frozen=True)
class TreeModel:
    """One output of a tree model, for work that reads the trees themselves.

    Attributes
    ----------
    sources : ndarray of shape (encoded columns,)
        The position in X of the one column that each encoded column is made from.
    encode : callable
        From a `Table` to its (rows, encoded columns) matrix, for `reading.split_values`.
    score : int
        Which of `reading.ensembles` speaks for the output.
    link : Link
        The output is `link(scores, score, len(reading.ensembles))`.
    """

    reading: TreeReading
    sources: np.ndarray
    encode: Callable[[Table], Any]
    score: int
    link: links.Link

    @property
    def factor(self) -> float | None:
        """The output over its ensemble's sum. None where the link is not linear."""
        link, factor = self.link, 1.0
        while isinstance(link, links.Scaled):
            link, factor = link.link, factor * link.factor
        return factor if link in (links.identity, links.share) else None


class FastPath:
    """Raises, when made or when asked, wherever the model's predict must answer."""

    def __init__(self, model: Model, table: Table) -> None:
        self._model = model
        self._table = table
        *steps, final = steps_of(model.estimator)
        self._transform = partial(transformed, steps)
        self._sources = column_sources(steps, table)
        self._reading = read(final)
        self.kernel: Kernel = (
            LinearKernel(self._reading)
            if isinstance(self._reading, LinearReading)
            else TreeKernel(self._reading)
        )
        self._checker = Checker(model, self._reading.tolerance)
        self._kept: dict[tuple[int, int], _Block] = {}  # of the own table, by their bounds
        # Two classes share one score, which speaks for the second.
        self._is_binary = self.kernel.n_scores == 1 and len(model.outputs) == 2
        if not self._is_binary and self.kernel.n_scores != len(model.outputs):
            raise Unreadable("the scores are not the model's outputs")

    def ice(self, query: Query) -> Floats:
        self._checker.require_trusted()
        if query.table.labels != self._table.labels:
            raise Unreadable("a table with other columns")
        self._require_worthwhile(query, row_ns=0)
        points = self._encode(query.sweep.points.native())
        is_varied = np.isin(self._sources, query.sweep.columns)
        varied, kept = np.flatnonzero(is_varied), query.table is self._table
        plan = cache(lambda score: self.kernel.plan(score, points, varied, kept=kept))
        self._require_worthwhile(query, plan(0 if self._is_binary else query.output).row_ns)

        ice, oddities = self._run(plan, query, self._block_rows(query.table, points))
        odd_points = witnesses([oddities_in(points)], is_varied)
        self._checker.require_right(ice, query, witnesses(oddities, ~is_varied), odd_points)
        return ice

    def trees(self, output: int, scale: Scale) -> TreeModel:
        if not isinstance(self._reading, TreeReading):
            raise Unreadable("the model has no trees")
        rows = self._table.take(np.arange(min(self._table.n_rows, 256)))
        self.ice(Query(rows, Sweep(rows.take(np.arange(1)), ()), output, scale))
        link = self._link(scale)
        if self._is_binary:
            link, output = link if output == 1 else links.Scaled(link, -1.0), 0
        return TreeModel(
            self._reading, self._sources, lambda table: self._encode(table.native()), output, link
        )

    def _run(
        self, plan: Callable[[int], Plan], query: Query, block_rows: int
    ) -> tuple[Floats, list[Oddities]]:
        n_rows = query.table.n_rows
        by_point, oddities = np.empty((query.sweep.points.n_rows, n_rows)), []
        for block in self._blocks(query.table, block_rows):
            if block_rows >= n_rows:
                by_point = self._output(plan, block, query)  # saves a copy
            else:
                by_point[:, block.where] = self._output(plan, block, query)
            oddities.append(block.oddities)
            report(block.where.stop / n_rows)
        return by_point.T, oddities

    def _require_worthwhile(self, query: Query, row_ns: float) -> None:
        if not query.sweep.columns and query.table is not self._table:
            return
        if self._link(query.scale) in (links.softmax, links.normalised_logistic):
            row_ns *= self.kernel.n_scores
        if not self.kernel.is_worthwhile(query.table.n_rows, query.sweep.points.n_rows, row_ns):
            raise Unreadable("predict is quicker for so few cells")

    def _link(self, scale: Scale) -> links.Link:
        shows_score = self._model.scoring.quantity in ("decision score", "raw score")
        is_raw = shows_score or (scale == "link" and self._model.has_raw_score)
        return links.identity if is_raw else self._reading.link

    def _output(self, plan: Callable[[int], Plan], block: _Block, query: Query) -> Floats:
        """(points, rows) of the block."""

        def score(index: int) -> Floats:
            report(block.where.start / query.table.n_rows)
            return plan(index).run(block.rows)

        link = self._link(query.scale)
        if not self._is_binary:
            return link(score, query.output, self.kernel.n_scores)
        # Negating the score gives the first class, as a score or through the logistic function.
        return (link if query.output == 1 else links.Scaled(link, -1.0))(score, 0, 1)

    def _block_rows(self, table: Table, points: Any) -> int:
        """As many as the kernel likes and as fit in memory, before and after encoding."""
        encoded_bytes = 0 if sparse.issparse(points) else 8 * points.shape[1]
        fitting = max(1, BLOCK_BYTES // max(table.bytes_per_row, encoded_bytes))
        n_blocks = ceil(table.n_rows / min(self.kernel.block_rows, fitting))
        return ceil(table.n_rows / n_blocks)

    def _blocks(self, table: Table, size: int) -> Iterator[_Block]:
        is_own = table is self._table
        for start in range(0, table.n_rows, size):
            stop = min(start + size, table.n_rows)
            if is_own and (start, stop) in self._kept:
                yield self._kept[start, stop]
                continue
            matrix = self._encode(table.build(np.arange(start, stop)))
            rows = self.kernel.prepare(matrix)
            block = _Block(slice(start, stop), rows, oddities_in(matrix, start))
            if is_own and (len(self._kept) + 1) * self.kernel.kept_bytes(matrix) <= KEPT_BYTES:
                self._kept[start, stop] = block
            yield block

    def _encode(self, X: Any) -> Any:
        matrix = self._reading.encode(self._model.conditions.call(self._transform, renumbered(X)))
        if matrix.shape[1:] != self._sources.shape:
            raise Unreadable("the steps made other columns than expected")
        return matrix
