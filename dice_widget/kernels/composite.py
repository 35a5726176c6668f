"""Wrappers, such as calibration, voting and stacking: a cheap function of their members' ICE.

That function is the wrapper's own code. It runs on a copy of the model in which each member
that has a kernel is a stand-in, which hands over what its kernel has worked out.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from dice_widget.data.tables.base import Floats, Ints, Table
from dice_widget.kernels.member import Member
from dice_widget.kernels.protocol import Query
from dice_widget.models import links
from dice_widget.models.forms.reading import (
    FLOAT64_TOLERANCE,
    LinearReading,
    Unreadable,
    WrapperReading,
)
from dice_widget.models.isolation import hidden_warnings
from dice_widget.models.libraries import read
from dice_widget.models.model import Model
from dice_widget.models.outputs import n_rows_of
from dice_widget.models.pipelines import pipeline_steps

_CHUNK_CELLS = 2**17
_REAL_CHUNK_CELLS, _REAL_CHUNK_BYTES = 2**14, 16 << 20  # a cancel waits for the chunk under way
#: Of a member's tolerance: about how far its own rounding takes it.
_ROUNDING = 0.2


class Composite:
    """A wrapper, with any wrappers inside it.

    Attributes
    ----------
    reads_table : bool
        Whether some part, such as a member with no kernel, needs the cells themselves.
    """

    def __init__(
        self, model: Model, table: Table, steps: Sequence[Any], reading: WrapperReading
    ) -> None:
        self.model = model
        self.members: list[Member] = []
        self._table = table
        self._estimators: list[Any] = []  # by member
        self._skipped: dict[int, Any] = {}  # stand-ins for steps, by the step's id
        self._as_they_are: dict[int, Any] = {}
        self._nudge = 0.0  # how far to move the members, to find where their rounding matters
        self._width = len(table.labels)
        self.reads_table = not self._add_wrapper((), steps, reading)
        is_linear = all(isinstance(member.reading, LinearReading) for member in self.members)
        if not self.members or (is_linear and self.reads_table):
            raise Unreadable("no slow member has a kernel")
        self._own_tolerance = max(member.reading.tolerance for member in self.members)
        # A wrapper may magnify its members' rounding, as the exponential of a log target does.
        self.tolerance = 10 * self._own_tolerance

    def finisher(self, query: Query) -> Callable[[Sequence[links.Score], Ints], Floats]:
        """From the members' scores for some rows to the (points, rows) outputs."""
        answers = [_Answers(*pair) for pair in zip(self.members, self._estimators, strict=True)]
        stand_ins = {id(each.estimator): each.stand_in() for each in answers}
        model = self.model.with_stand_ins(self._as_they_are | self._skipped | stand_ins)
        n_points = query.sweep.points.n_rows
        n_cells = _CHUNK_CELLS
        if self.reads_table:
            n_cells = min(_REAL_CHUNK_CELLS, _REAL_CHUNK_BYTES // query.table.bytes_per_row)

        def outputs(rows: Ints, points: slice, nudge: float) -> Floats:
            for each in answers:
                each.points, each.nudge = points, nudge
            X = self._input(query, rows, np.arange(n_points)[points])
            with hidden_warnings():  # of a table of zeros that has no names
                return model.predict(X, query.scale)[:, query.output].reshape(-1, len(rows))

        def finish(scores: Sequence[links.Score], rows: Ints) -> Floats:
            for each, score in zip(answers, scores, strict=True):
                each.take(score)
            size = max(1, n_cells // len(rows))
            chunks = [slice(start, start + size) for start in range(0, n_points, size)]
            results = [
                np.vstack([outputs(rows, chunk, nudge) for chunk in chunks], dtype=np.float64)
                for nudge in sorted({-self._nudge, self._nudge})
            ]
            return self._settled(query, rows, *results) if self._nudge else results[0]

        return finish

    def _settled(self, query: Query, rows: Ints, low: Floats, high: Floats) -> Floats:
        """Where the members' rounding could sway the wrapper, the model itself answers."""
        middle = (low + high) / 2
        is_sure = np.abs(high - low) <= self._own_tolerance * np.abs(middle).max()
        at, points = np.nonzero(~is_sure.T)
        size = max(1, _REAL_CHUNK_BYTES // query.table.bytes_per_row)
        for start in range(0, len(at), size):
            some = slice(start, start + size)
            X = query.sweep.cells(query.table, rows[at[some]], points[some])
            middle[points[some], at[some]] = self.model.predict(X, query.scale)[:, query.output]
        return middle

    def _input(self, query: Query, rows: Ints, points: Ints) -> Any:
        if not self.reads_table:
            return _zeros(len(rows) * len(points), self._width)
        return query.sweep.cells(query.table, np.tile(rows, len(points)), points.repeat(len(rows)))

    def _add_wrapper(
        self, before: Sequence[Any], steps: Sequence[Any], reading: WrapperReading
    ) -> bool:
        """Add its members, and tell whether all of it can do without the table."""
        first = len(self.members)
        added = [self._add([*before, *steps, *own], member) for own, member in reading.members]
        is_rough = any(m.reading.tolerance > FLOAT64_TOLERANCE for m in self.members[first:])
        if reading.has_jumps and is_rough:
            raise Unreadable("several jumps may lie within a member's rounding")
        if reading.has_jumps or (reading.is_steep and is_rough):
            self._nudge = _ROUNDING
        return self._skip(steps, reading.n_columns, all(added) and not reading.reads_table)

    def _add(self, before: Sequence[Any], estimator: Any) -> bool:
        *steps, final = pipeline_steps(estimator)
        try:
            reading = read(final)
        except Unreadable:
            self._as_they_are[id(estimator)] = estimator
            return False
        if isinstance(reading, WrapperReading):
            return self._add_wrapper(before, steps, reading)
        if any(final is known for known in self._estimators):
            raise Unreadable("one estimator serves as two members")
        self.members.append(Member(self.model, self._table, [*before, *steps], reading))
        self._estimators.append(final)
        return self._skip(steps, 1, True)

    def _skip(self, steps: Sequence[Any], width: int, is_unread: bool) -> bool:
        """Steps whose result nothing reads need only give a table of the right shape."""
        for step in steps:
            if is_unread:
                self._skipped[id(step)] = _copy(
                    step, transform=lambda X: _zeros(n_rows_of(X), width)
                )
            else:
                self._as_they_are[id(step)] = step
        return is_unread


class _Answers:
    """What a member's own methods would give for the cells at hand, point after point."""

    def __init__(self, member: Member, estimator: Any) -> None:
        self.estimator = estimator
        self.points = slice(None)
        self.nudge = 0.0
        self._member = member

    def take(self, score: links.Score) -> None:
        """Turn to the block of rows that has these scores."""
        known, member = cache(score), self._member

        @cache
        def outputs(count: int, is_raw: bool) -> list[Floats]:
            return [
                member.output(lambda at: known(at).copy(), output, count, is_raw=is_raw)
                for output in range(count)
            ]

        self._outputs = outputs

    def stand_in(self) -> Any:
        names = ("predict", "predict_proba", "decision_function")
        methods = {name: getattr(self, name) for name in names if hasattr(self.estimator, name)}
        return _copy(self.estimator, **methods)

    def predict(self, X: Any) -> np.ndarray:
        if len(getattr(self.estimator, "classes_", ())):
            raise Unreadable("the wrapper counts its members' labels")
        return self._scores(is_raw=False)

    def decision_function(self, X: Any) -> np.ndarray:
        return self._scores(is_raw=True)

    def predict_proba(self, X: Any) -> np.ndarray:
        matrix = self._matrix(max(2, self._count), is_raw=False)
        return matrix * (1 + self._step) if self.nudge else matrix

    @property
    def _count(self) -> int:
        return self._member.reading.n_outputs or self._member.kernel.n_scores

    @property
    def _step(self) -> float:
        return self.nudge * self._member.reading.tolerance

    def _scores(self, *, is_raw: bool) -> np.ndarray:
        matrix = self._matrix(self._count, is_raw=is_raw)
        if self.nudge:
            matrix += self._step * (np.abs(matrix) + np.abs(matrix).mean()) / 2
        return matrix[:, 0] if self._count == 1 else matrix

    def _matrix(self, count: int, *, is_raw: bool) -> np.ndarray:
        return np.array([each[self.points].ravel() for each in self._outputs(count, is_raw)]).T


def _copy(estimator: Any, **methods: Callable[[Any], Any]) -> Any:
    """The estimator with all that it has learnt, but with other methods."""
    copy = object.__new__(type(estimator))
    vars(copy).update(vars(estimator), **methods)
    return copy


def _zeros(n_rows: int, n_columns: int) -> np.ndarray:
    return np.broadcast_to(np.int8(0), (n_rows, n_columns))
