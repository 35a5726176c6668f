"""Choose the kernel for a model. The answer is the same whichever runs."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from threading import Lock
from typing import Any

from dice_widget.data.tables.base import Floats, Sweep, Table
from dice_widget.kernels.fast_path import FastPath, TreeModel
from dice_widget.kernels.parallel import Workers
from dice_widget.kernels.predict import predict_ice
from dice_widget.kernels.progress import step
from dice_widget.kernels.protocol import Query
from dice_widget.kernels.trees.tree_kernel import TreeKernel
from dice_widget.models.libraries.sklearn.readers import WITHOUT_TREES
from dice_widget.models.model import Model, Scale
from dice_widget.models.pipelines import last_estimator

_log = logging.getLogger(__name__)

# Up to this many cells, two points take predict less time than trees take to be read.
_TWO_POINT_CELLS = 10_000


class Engine:
    """ICE matrices for one model. Safe to call from several threads."""

    def __init__(self, model: Model, table: Table, n_jobs: int | None) -> None:
        self.model = model
        self.table = table
        self.workers = Workers(n_jobs)
        self._lock = Lock()
        self._is_read = False
        self._fast_path: FastPath | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy reads the model again when it needs to."""
        return Engine, (self.model, self.table, self.workers.n_jobs)

    def ice(self, table: Table, sweep: Sweep, output: int, scale: Scale) -> tuple[Floats, str]:
        """The (rows, points) matrix, and the name of the kernel that ran."""
        answer = self._fast_ice(Query(table, sweep, output, scale))
        if answer is None:
            answer = predict_ice(self.model, table, sweep, output, scale, self.workers), "predict"
        self.model.require_unchanged()
        return answer

    def predictions(self, output: int, scale: Scale) -> Floats:
        """The model's predictions for the engine's own rows."""
        with step(0, 1):  # a single point is no preview of any curve
            return self.ice(self.table, Sweep.unchanged(self.table), output, scale)[0][:, 0]

    def expect(self, sweeps: Sequence[Sweep], scale: Scale) -> None:
        """Announce sweeps of the own table, so that one predict call can check them all."""
        if not sweeps or (fast_path := self._read()) is None:
            return
        try:
            fast_path.checker.expect(sweeps, scale)
        except Exception as reason:  # each is then checked by itself
            _log.debug("The sweeps cannot be checked together: %s", reason, exc_info=True)

    def trees(self, output: int, scale: Scale) -> TreeModel | None:
        """The model as trees on the columns of X, checked against predict. None if it is not."""
        if (fast_path := self._read()) is None:
            return None
        try:
            return fast_path.trees(output, scale)
        except Exception as reason:
            _log.debug("The model is no plain set of trees: %s", reason, exc_info=True)
            return None

    @property
    def has_tree_kernel(self) -> bool:
        fast_path = self._read()
        return fast_path is not None and fast_path.name == TreeKernel.name

    def _fast_ice(self, query: Query) -> tuple[Floats, str] | None:
        if self._is_too_small_for_trees(query) or (fast_path := self._read()) is None:
            return None
        try:
            return fast_path.ice(query), fast_path.name
        except Exception as reason:  # if the fault is in X, predict says so in its own words
            _log.debug("Taking the predict path: %s", reason, exc_info=True)
            return None

    def _is_too_small_for_trees(self, query: Query) -> bool:
        n_points = query.sweep.points.n_rows
        if not query.sweep.columns or n_points > 2:
            return False
        is_quick = type(last_estimator(self.model.estimator)).__name__ in WITHOUT_TREES
        return not is_quick and n_points * query.table.n_rows <= _TWO_POINT_CELLS

    def _read(self) -> FastPath | None:
        with self._lock:
            if not self._is_read:
                try:
                    self._fast_path = FastPath(self.model, self.table)
                except Exception as reason:  # any release of a library may store its models anew
                    _log.debug("The model has no fast path: %s", reason, exc_info=True)
                self._is_read = True
            return self._fast_path
