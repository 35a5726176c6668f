"""From a table to ICE through a fast kernel: transform, encode, sum the scores, link, check."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from dice_widget.data.table import Floats, Table
from dice_widget.kernels.check import Checker, Oddities, Request, oddities_in, witnesses
from dice_widget.kernels.kernel import Kernel, Plan
from dice_widget.kernels.linear import LinearKernel
from dice_widget.kernels.progress import report
from dice_widget.kernels.trees.kernel import TreeKernel
from dice_widget.models import links
from dice_widget.models.columnwise import split_pipeline
from dice_widget.models.model import Model, Scale
from dice_widget.models.readers import read
from dice_widget.models.reading import LinearReading, Unreadable

KEPT_BYTES = 96 << 20
BLOCK_BYTES = 64 << 20
_PREDICT_CALL_NS = 1e6


@dataclass(frozen=True)
class _Block:
    where: slice
    rows: Any  # as the kernel prepared them
    oddities: Oddities


class FastPath:
    """Raises Unreadable, when made or when asked, wherever the model's predict must answer."""

    def __init__(self, model: Model, table: Table) -> None:
        self._model = model
        self._table = table
        self._preprocessing, final = split_pipeline(model.estimator)
        self._sources = self._preprocessing.sources(table.labels, table.named)
        self._reading = read(final)
        self.kernel: Kernel = (
            LinearKernel(self._reading)
            if isinstance(self._reading, LinearReading)
            else TreeKernel(self._reading)
        )
        self._checker = Checker(model, self._reading.tolerance)
        self._kept: dict[int, _Block] = {}  # of the own table, by first row
        # Two classes share one score, which speaks for the second.
        self._is_binary = self.kernel.n_scores == 1 and len(model.outputs) == 2
        if not self._is_binary and self.kernel.n_scores != len(model.outputs):
            raise Unreadable("the scores are not the model's outputs")

    def ice(self, request: Request) -> Floats:
        table, n_points = request.table, request.sweep.points.n_rows
        if table.labels != self._table.labels:
            raise Unreadable("a table with other columns")
        points = self._encode(request.sweep.points.native())
        is_varied = np.isin(self._sources, request.sweep.columns)
        varied, kept = np.flatnonzero(is_varied), table is self._table
        plan = cache(lambda score: self.kernel.plan(score, points, varied, kept=kept))
        self._require_quicker(plan(0 if self._is_binary else request.output), request)

        ice, found = np.empty((0, 0)), []
        for block in self._blocks(table):
            values = self._output(plan, block, request)
            if values.shape[1] == table.n_rows:
                ice = values
            else:
                ice = ice if ice.size else np.empty((n_points, table.n_rows))
                ice[:, block.where] = values
            found.append(block.oddities)
            report(block.where.stop / table.n_rows)
        odd_points = witnesses([oddities_in(points)], is_varied)
        self._checker.require_right(ice.T, request, witnesses(found, ~is_varied), odd_points)
        return ice.T

    def _require_quicker(self, plan: Plan, request: Request) -> None:
        is_joint = self._link(request.scale) in (links.softmax, links.normalised_logistic)
        own_ns = plan.row_ns * (self.kernel.n_scores if is_joint else 1)
        predict_ns = self.kernel.predict_ns * request.sweep.points.n_rows
        if (own_ns - predict_ns) * request.table.n_rows > _PREDICT_CALL_NS:
            raise Unreadable("predict is quicker for so few points")

    def _link(self, scale: Scale) -> links.Link:
        shows_score = self._model.scoring.quantity in ("decision score", "raw score")
        is_raw = shows_score or (scale == "link" and self._model.has_raw_score)
        return links.identity if is_raw else self._reading.link

    def _output(self, plan: Callable[[int], Plan], block: _Block, request: Request) -> Floats:
        """(points, rows) of the block."""

        def score(index: int) -> Floats:
            report(block.where.start / request.table.n_rows)
            return plan(index).run(block.rows)

        link = self._link(request.scale)
        if not self._is_binary:
            return link(score, request.output, self.kernel.n_scores)
        # Negating the score gives the first class, as a score or through the logistic function.
        return (link if request.output == 1 else links.Scaled(link, -1.0))(score, 0, 1)

    def _blocks(self, table: Table) -> Iterator[_Block]:
        size = max(1, min(self.kernel.block_rows, BLOCK_BYTES // table.bytes_per_row))
        size = -(-table.n_rows // -(-table.n_rows // size))  # as many blocks, but even ones
        kept = self._kept if table is self._table else {}
        for start in range(0, table.n_rows, size):
            if start in kept:
                yield kept[start]
                continue
            stop = min(start + size, table.n_rows)
            matrix = self._encode(table.build(np.arange(start, stop)))
            block = _Block(
                slice(start, stop), self.kernel.prepare(matrix), oddities_in(matrix, start)
            )
            if (
                table is self._table
                and (len(kept) + 1) * self.kernel.kept_bytes(matrix) <= KEPT_BYTES
            ):
                kept[start] = block
            yield block

    def _encode(self, X: Any) -> Any:
        try:
            matrix = self._reading.encode(self._preprocessing.transform(X))
        except Exception as error:  # if the fault is in X, predict will say so in its own words
            raise Unreadable(f"the table cannot be encoded: {error}") from error
        if matrix.shape[1:] != self._sources.shape:
            raise Unreadable("the steps made other columns than expected")
        return matrix
