"""From a table to ICE through the fast kernels, a block of rows at a time, and then checked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from math import ceil
from typing import Any

import numpy as np
from scipy import sparse

from dice_widget.data.tables.base import Floats, Ints, Swap, Sweep, Table
from dice_widget.kernels.check import N_CELLS, Checker
from dice_widget.kernels.composite import Composite
from dice_widget.kernels.member import Member, Run
from dice_widget.kernels.oddities import Witnesses
from dice_widget.kernels.progress import Preview, report, span, step, wants_previews
from dice_widget.kernels.protocol import Query
from dice_widget.models import links
from dice_widget.models.forms.reading import TreeReading, Unreadable, WrapperReading
from dice_widget.models.libraries import read
from dice_widget.models.model import Model, Scale
from dice_widget.models.pipelines import pipeline_steps

KEPT_BYTES = 96 << 20
BLOCK_BYTES = 64 << 20
#: Work that would take longer than the first starts with a sample that takes about the second.
SLOW_NS, _PREVIEW_NS = 2.5e8, 2e7
_FEWEST_PREVIEW_ROWS = 200
_UNKNOWN_CELL_NS = 2e3  # a member that has no kernel is taken to be slow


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
            factor *= link.factor
            link = link.link
        return factor if link in (links.identity, links.share) else None


class FastPath:
    """Raises, when made or when asked, wherever the model's predict must answer."""

    def __init__(self, model: Model, table: Table) -> None:
        if model.is_noisy or model.needs_whole_table or model.keeps_labels:
            raise Unreadable("a row's prediction depends on more than its cells")
        self._model = model
        self._table = table
        *steps, final = pipeline_steps(model.estimator)
        reading = read(final)
        self._composite = None
        if isinstance(reading, WrapperReading):
            self._composite = Composite(model, table, steps, reading)
            self._members, tolerance = self._composite.members, self._composite.tolerance
        else:
            self._members, tolerance = [Member(model, table, steps, reading)], reading.tolerance
            made = reading.n_outputs or self._members[0].kernel.n_scores
            if made != len(model.outputs) and (made, len(model.outputs)) != (1, 2):
                raise Unreadable("the scores are not the model's outputs")
        for member in self._members:
            member.kept_bytes = KEPT_BYTES // len(self._members)
        self.name = "+".join(sorted({member.kernel.name for member in self._members}))
        self.checker = Checker(model, table, tolerance)

    def ice(self, query: Query) -> Floats:
        self.checker.require_trusted()
        if query.table.labels != self._table.labels:
            raise Unreadable("a table with other columns")
        self._require_worthwhile(query, row_ns=0)
        odd_rows: Witnesses = {}
        odd_points: Witnesses = {}
        runs = [Run(member, query, odd_rows, odd_points) for member in self._members]
        asked = zip(runs, self._asked_scores(query), strict=True)
        row_ns = sum(run.row_ns(scores) for run, scores in asked)
        self._require_worthwhile(query, row_ns)
        if self._composite and self._composite.reads_table:
            row_ns += _UNKNOWN_CELL_NS * query.sweep.points.n_rows
        ice = self._run(query, runs, row_ns)
        self.checker.require_right(ice, query, odd_rows, odd_points)
        return ice

    def trees(self, output: int, scale: Scale) -> TreeModel:
        member = self._members[0]
        if self._composite or member.sources is None or type(member.reading) is not TreeReading:
            raise Unreadable("the model is not trees on the columns of X")
        rows = _scrambled(self._table)
        self.ice(Query(rows, Sweep.unchanged(rows), output, scale))
        link, score = member.link(output, len(self._model.outputs), is_raw=self._is_raw(scale))
        return TreeModel(member.reading, member.sources, member.encode, score, link)

    def _run(self, query: Query, runs: Sequence[Run], row_ns: float) -> Floats:
        n_rows = query.table.n_rows
        finish = self._composite.finisher(query) if self._composite else partial(self._link, query)
        n_scores = sum(map(len, self._asked_scores(query)))

        def curves(rows: Ints) -> Floats:
            turns = count()

            def in_turn(score: links.Score, index: int) -> Floats:
                with step(min(next(turns), n_scores - 1), n_scores):
                    return score(index)

            with span(0, 0):  # the bar rests, but a cancel gets through
                scores = [partial(in_turn, run.scores(rows)) for run in runs]
            return finish(scores, rows)

        preview = None
        if wants_previews() and n_rows * row_ns > SLOW_NS:
            preview = self._preview(query, curves, int(_PREVIEW_NS / row_ns))
        blocks = np.array_split(np.arange(n_rows), ceil(n_rows / self._block_rows(query, runs)))
        by_point = np.empty((query.sweep.points.n_rows, n_rows))
        for rows in blocks:
            start, stop = rows[0], rows[-1] + 1
            with span(start / n_rows, stop / n_rows, preview=preview):
                if len(blocks) == 1:
                    by_point = curves(rows)  # saves a copy
                else:
                    by_point[:, start:stop] = curves(rows)
        report(1.0)
        return by_point.T

    def _preview(self, query: Query, curves: Callable[[Ints], Floats], size: int) -> Preview | None:
        size, n_rows = max(size, _FEWEST_PREVIEW_ROWS), query.table.n_rows
        if 4 * size > n_rows:
            return None
        rows = np.sort(np.random.default_rng(0).choice(n_rows, size, replace=False))
        with span(0, 0):
            ice = curves(rows).T
        sample = Query(query.table.take(rows), query.sweep, query.output, query.scale)
        self.checker.require_right(ice, sample, {}, {})
        return lambda: (rows, ice.copy())

    def _link(self, query: Query, scores: Sequence[links.Score], rows: Any = None) -> Floats:
        n_outputs, is_raw = len(self._model.outputs), self._is_raw(query.scale)
        return self._members[0].output(scores[0], query.output, n_outputs, is_raw=is_raw)

    def _is_raw(self, scale: Scale) -> bool:
        return self._model.is_raw_score or (scale == "link" and self._model.has_raw_score)

    def _asked_scores(self, query: Query) -> list[Sequence[int]]:
        """By member, the scores that the query needs. Some links ask for every one."""
        if self._composite:
            return [range(member.kernel.n_scores) for member in self._members]
        asked: list[int] = []

        def noted(index: int) -> Floats:
            asked.append(index)
            return np.zeros((1, 1))

        self._link(query, [noted])
        return [asked]

    def _require_worthwhile(self, query: Query, row_ns: float) -> None:
        n_rows, n_points = query.table.n_rows, query.sweep.points.n_rows
        is_plain = not self._composite and self._members[0].sources is not None
        if not is_plain:  # the steps and the wrappers cost as much as in predict
            is_worthwhile = n_points > 2
        elif query.sweep.columns or query.table is self._table:
            is_worthwhile = self._members[0].kernel.is_worthwhile(n_rows, n_points, row_ns)
        else:
            is_worthwhile = True  # the trees are being checked
        if not is_worthwhile:
            raise Unreadable("predict is quicker for so few cells")

    def _block_rows(self, query: Query, runs: Sequence[Run]) -> int:
        """As many as the kernels like and as fit in memory, before and after encoding."""
        dense = (run.points for run in runs if run.points is not None)
        widths = [8 * points.shape[1] for points in dense if not sparse.issparse(points)]
        row_bytes = max(query.table.bytes_per_row, sum(widths))
        if self._composite or not isinstance(self._members[0].reading, TreeReading):
            n_scores = sum(member.kernel.n_scores + 2 for member in self._members)
            # A power of two, so that grids of about one size find the same blocks kept.
            held = 1 << (8 * n_scores * query.sweep.points.n_rows).bit_length()
            row_bytes = max(row_bytes, held // 2)
        liked = min(member.kernel.block_rows for member in self._members)
        return max(1, min(liked, BLOCK_BYTES // row_bytes))


def _scrambled(table: Table) -> Table:
    """Rows that take their columns from two rows of the table, as those of a sweep do."""
    rng = np.random.default_rng(0)
    rows, donors = rng.integers(table.n_rows, size=(2, N_CELLS))
    donors[::2] = rows[::2]
    columns = np.flatnonzero(rng.random(len(table.labels)) < 0.5)
    return table.take(rows, [Swap(table, tuple(columns.tolist()), donors)])
