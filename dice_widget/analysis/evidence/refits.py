"""One set of refits of the user's learner, which serves every feature."""

from __future__ import annotations

import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from enum import IntEnum
from functools import partial
from numbers import Integral
from threading import Lock
from typing import Any, NamedTuple, TypeVar

import numpy as np

from dice_widget.analysis.core.curves import Curves
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.evidence.halves import Halves
from dice_widget.analysis.evidence.learner import Learner, RefitError
from dice_widget.analysis.evidence.model_store import ModelStore
from dice_widget.analysis.evidence.simulation import Simulation, additive_link
from dice_widget.data.dataset import Dataset
from dice_widget.data.labels import Lookup
from dice_widget.data.memory import remembered
from dice_widget.data.tables.base import Floats, Ints
from dice_widget.data.tables.pandas import fittable
from dice_widget.kernels.parallel import Map
from dice_widget.kernels.progress import span, step
from dice_widget.models.model import Model, Scale, error_text
from dice_widget.models.pipelines import last_estimator

T = TypeVar("T")

_LEAST_ROWS = 10
#: The refits' curves are those of at most this many rows.
_CURVES = 1000
#: Up to this size a linear model refits in no time, so its interval can be a precise one.
_CHEAP_CELLS = 1_000_000


class Data(IntEnum):
    """What a refit is fitted to."""

    OBSERVED = 0
    ADDITIVE = 1
    HALF = 2
    #: Simulated outcomes that add up on the log scale, for a learner that does not work there.
    MULTIPLICATIVE = 3


class Counts(NamedTuple):
    """How many refits there are to simulated outcomes, and to halves of the rows."""

    simulated: int
    halves: int


Key = tuple[Data, int]


class Refits:
    """Fits nothing until `complete` is called. What a cancelled call has fitted is kept.

    Attributes
    ----------
    counts : Counts or None
        Of the set that was completed last.
    features : dict
        Its keys are the features whose evidence has been asked for.
    """

    def __init__(self, subject: Subject) -> None:
        if subject.outcome is None:
            raise ValueError("Evidence needs the observed outcomes. Pass them as y=.")
        if len(subject.outcome.rows) < _LEAST_ROWS:
            raise RefitError(f"Refits need at least {_LEAST_ROWS} rows that have an outcome.")
        if not any(np.ptp(t.values[subject.outcome.rows]) for t in subject.outcome.targets):
            raise RefitError("y has the same value in every row, so there is nothing to refit to.")
        self._subject, self._outcome = subject, subject.outcome
        self._learner = Learner(subject.model, subject.fit)
        dataset = subject.dataset
        thin = dataset if subject.model.needs_whole_table else dataset.thinned(_CURVES)
        is_private = (
            subject.fit is None and subject.offset is None and not subject.model.runs_own_code
        )
        self._prepare = partial(_as_subject, thin, subject.offset, is_private)
        self._store = ModelStore(self._prepare)
        self._halves = Halves(subject.dataset, subject.outcome)
        self._simulations: dict[Data, list[Simulation]] = {}
        self._needs_bounds = False
        self._lock = Lock()
        self.counts: Counts | None = None
        self.features: dict[Hashable, None] = {}

    def has(self, counts: Counts, simulated: Data = Data.ADDITIVE) -> bool:
        return self.counts is not None and all(k in self._store for k in _keys(counts, simulated))

    def complete(self, counts: Counts, simulated: Data = Data.ADDITIVE) -> None:
        with self._lock:
            if not self.has(counts, simulated):
                self._fit_all(_keys(counts, simulated))
                self._require_learning()
            self.counts = counts

    def map(self, data: Data, count: int, function: Callable[[Subject], T]) -> list[T]:
        """The result of `function` for each of the first `count` refits to such data."""
        results = []
        for index in range(count):
            with step(index, count):
                results.append(self._store.apply((data, index), function))
        return results

    def left_out(self, index: int) -> Ints:
        """The positions in X of the rows that a refit to a half has not seen."""
        return np.setdiff1d(self._outcome.rows, self._halves.draw(self._rng((Data.HALF, index))))

    def output_of(self, refit: Subject, output: int) -> int:
        """The refit's output that stands for one of the user's model."""
        own, theirs = self._subject.model.outputs, refit.model.outputs
        if own.are_classes and theirs.are_classes and set(theirs.labels) <= set(own.labels):
            if (found := Lookup(theirs.labels).get(own.labels[output])) is None:
                raise RefitError(f"y has no row of the class {own.labels[output]!r} to refit to.")
            return found
        if len(own) == len(theirs):
            return output
        if {len(own), len(theirs)} == {1, 2} and (own.are_classes or theirs.are_classes):
            return theirs.index(None)
        raise RefitError(f"A refit has {len(theirs)} outputs, but the model has {len(own)}.")

    def curves_like(self, curves: Curves, refit: Subject) -> Curves:
        """A refit's curves on the same grid and scale. They are not cached."""
        grid, dataset, output = curves.grid, refit.dataset, self.output_of(refit, curves.output)
        scale: Scale = "response" if curves.scale == "log" else curves.scale
        swept = refit.sweep(dataset.table, grid.sweep, output, scale, grid)
        if curves.scale == "log":  # a refit may fall to 0 or below, where the model does not
            swept = np.log(np.maximum(swept, np.exp(curves.swept.min()) / 2))
        rows, weights, epsilon = dataset.rows, dataset.weights, refit.model.epsilon
        return replace(
            curves, swept=swept, rows=rows, weights=weights, output=output, epsilon=epsilon
        )

    def _fit_all(self, keys: Sequence[Key]) -> None:
        """In waves of one fit for each worker, so that few fitted models are in memory at once."""
        total, keys = len(keys), [key for key in keys if key not in self._store]
        work = np.cumsum([0, *(0.5 if data == Data.HALF else 1 for data, _ in keys)])
        done, started = 0, time.monotonic()
        while done < len(keys):
            with self._subject.engine.workers.started() as (run, count):
                wave = keys[done : done + count]
                label = f"Refit {total - len(keys) + done + 1} of {total}"
                if done:
                    left = (time.monotonic() - started) * (work[-1] / work[done] - 1)
                    label += f", about {_duration(left)} left"
                with span(work[done] / work[-1], work[done + len(wave)] / work[-1], label):
                    models = self._fit_wave(run, wave)
            for key in wave:
                self._store.put(key, models.pop(0))
            done += len(wave)

    def _fit_wave(self, run: Map, wave: Sequence[Key]) -> list[Any]:
        with span(0, 0):
            tasks = [self._task(key) for key in wave]
        try:
            return run(self._learner.fit, tasks)
        except RefitError:
            if self._needs_bounds or all(data != Data.ADDITIVE for data, _ in wave):
                raise
        # A sum of effects can be negative where y never is, and this learner may refuse that.
        self._needs_bounds = True
        return self._fit_wave(run, wave)

    def _rng(self, key: Key) -> np.random.Generator:
        return np.random.default_rng([self._subject.dataset.seed, *key])

    def _task(self, key: Key) -> tuple[Any, ...]:
        outcome, rng = self._outcome, self._rng(key)
        rows = self._halves.draw(rng) if key[0] == Data.HALF else outcome.rows
        if key[0] in (Data.OBSERVED, Data.HALF):
            return self._arguments(rows, [target.values[rows] for target in outcome.targets], rng)
        if key[0] not in self._simulations:
            scale: Scale = "log" if key[0] == Data.MULTIPLICATIVE else "response"
            self._simulations[key[0]] = [
                Simulation(self._subject, target, scale) for target in outcome.targets
            ]
        values = [own.draw(rng, self._needs_bounds) for own in self._simulations[key[0]]]
        return self._arguments(rows, values, rng)

    def _arguments(
        self, rows: Ints, values: list[Floats], rng: np.random.Generator
    ) -> tuple[Any, ...]:
        subject = self._subject
        weights, offset = (
            None if column is None else column[rows]
            for column in (subject.dataset.full_weights, subject.offset)
        )
        X, y = fittable(subject.dataset.full.build(rows)), self._outcome.native(values, rows)
        return X, y, weights, offset, int(rng.integers(2**31))

    def _require_learning(self) -> None:
        """A `fit` that hands back a frozen model would give an interval of no width."""
        first, second = self.map(Data.HALF, 2, lambda refit: refit.model.sample_predictions)
        if not np.array_equal(first, second):
            return
        # Outcomes without noise can give the same fit twice, but shuffled ones give another.
        rows, rng = self._outcome.rows, self._rng((Data.OBSERVED, 1))
        values = [rng.permutation(target.values[rows]) for target in self._outcome.targets]
        task = self._arguments(rows, values, rng)
        shuffled = self._prepare(self._learner.fit(*task))
        [latest] = self.map(Data.HALF, 1, _predictions)
        if np.array_equal(latest, _predictions(shuffled)):
            raise RefitError(
                "Every refit predicts the same, even one to shuffled outcomes, so the model is "
                "frozen or learns nothing. Pass fit=, a function that fits a new model to (X, y)."
            )


def refits_of(
    subject: Subject, refits: Any = None, scale: Scale = "response"
) -> tuple[Refits, Counts]:
    """The subject's refits, made now if they are not at hand."""
    counts, own = wanted_counts(subject, refits), made_refits(subject)
    own.complete(counts, simulated_data(subject, scale))
    return own, counts


def has_refits(subject: Subject, refits: int | None = None, scale: Scale | None = None) -> bool:
    """Whether evidence can be had without fitting anything: on this scale, or else on any."""
    own = made_refits.peek(subject)
    if own is None:
        return False
    kinds = [simulated_data(subject, scale)] if scale else [Data.ADDITIVE, Data.MULTIPLICATIVE]
    return any(own.has(wanted_counts(subject, refits), kind) for kind in kinds)


@remembered
def simulated_data(subject: Subject, scale: Scale) -> Data:
    """The outcomes that have no interaction on this scale."""
    is_own = all(
        additive_link(subject, target, scale) == additive_link(subject, target, "response")
        for target in subject.outcome.targets
    )
    return Data.ADDITIVE if is_own else Data.MULTIPLICATIVE


def wanted_counts(subject: Subject, refits: Any) -> Counts:
    """`refits` of each kind. None means those at hand, or else the default."""
    if refits is not None:
        if not isinstance(refits, Integral) or int(refits) < 2:
            raise ValueError(f"refits must be None or a whole number from 2 up, not {refits!r}.")
        return Counts(int(refits), int(refits))
    own, full = made_refits.peek(subject), subject.dataset.full
    if own is not None and own.counts is not None:
        return own.counts
    is_linear = ".linear_model." in type(last_estimator(subject.model.estimator)).__module__
    is_cheap = is_linear and full.n_rows * len(full.labels) <= _CHEAP_CELLS
    return Counts(8, 48 if is_cheap else 12)


@remembered
def made_refits(subject: Subject) -> Refits:
    return Refits(subject)


def _keys(counts: Counts, simulated: Data) -> list[Key]:
    sizes = {Data.OBSERVED: 1, simulated: counts.simulated, Data.HALF: counts.halves}
    return [(data, index) for data, size in sizes.items() for index in range(size)]


def _as_subject(dataset: Dataset, offset: Floats | None, is_private: bool, fitted: Any) -> Subject:
    try:
        model = Model(fitted, dataset.table, takes_offset=offset is not None, is_private=is_private)
    except (TypeError, ValueError) as error:
        raise RefitError(f"A refit cannot be used. {error_text(error)}") from error
    return Subject(model, dataset, offset=offset)


def _predictions(refit: Subject) -> Floats:
    return refit.own_predictions(refit.model.outputs.index(None), "response")


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
