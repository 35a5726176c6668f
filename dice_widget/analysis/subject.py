"""One model and one table, frozen together: the source of every prediction in an analysis."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from scipy.special import logit

from dice_widget.analysis.cache import CurveCache
from dice_widget.analysis.curves import Curves, normalised
from dice_widget.analysis.memory import Remembering
from dice_widget.data.dataset import Dataset
from dice_widget.data.grid import Grid
from dice_widget.data.table import Floats, Ints, Sweep, Table
from dice_widget.kernels.engine import Engine
from dice_widget.models.model import Model, ModelError, Scale, explained

MAX_CELLS = 250_000_000
#: Probabilities are kept this far from 0 and 1, whose log-odds are infinite.
LOGIT_CLIP = 1e-6


class Subject(Remembering):
    def __init__(self, model: Model, dataset: Dataset, n_jobs: int | None) -> None:
        self.model = model
        self.dataset = dataset
        self.engine = Engine(model, dataset.table, n_jobs)
        self.cache = CurveCache()

    def require_room(self, n_points: int) -> None:
        n_rows = len(self.dataset.rows)
        if n_rows * n_points > MAX_CELLS:
            raise ValueError(
                f"{n_rows:,} rows × {n_points:,} grid points is over the limit of {MAX_CELLS:,} "
                "predictions. Lower max_rows or grid_resolution."
            )

    def curves(self, grid: Grid, output: int, scale: Scale) -> Curves:
        curves = self.cache.get((grid.key, output, scale))
        if curves is not None:
            return curves
        if self._is_logit(scale):
            response = self.curves(grid, output, "response")
            curves = replace(response, swept=_log_odds(response.swept), scale=scale)
        else:
            self.require_room(len(grid))
            swept, kernel = self._sweep(self.dataset.table, grid.sweep, output, scale, grid)
            curves = self._as_curves(grid, swept, slice(None), output, scale, kernel)
        self.cache.put((grid.key, output, scale), curves)
        return curves

    def preview(
        self, grid: Grid, output: int, scale: Scale, members: Ints, swept: Floats
    ) -> Curves:
        """Curves from the rows that a kernel has finished so far."""
        _require_finite(swept, (grid,))
        swept = _log_odds(swept) if self._is_logit(scale) else swept
        return self._as_curves(grid, swept, members, output, scale, "predict")

    def sweep(self, table: Table, sweep: Sweep, output: int, scale: Scale, *grids: Grid) -> Floats:
        """Uncached predictions for any rows and settings of the features of `grids`."""
        if self._is_logit(scale):
            return _log_odds(self._sweep(table, sweep, output, "response", *grids)[0])
        return self._sweep(table, sweep, output, scale, *grids)[0]

    def spread(self, output: int, scale: Scale) -> float:
        """The standard deviation of the model's predictions for the rows as they are."""
        return self.remember(("spread", output, scale), lambda: self._spread(output, scale))

    def _spread(self, output: int, scale: Scale) -> float:
        is_logit = self._is_logit(scale)
        with _blaming("the rows of X"):
            own = self.engine.predictions(output, "response" if is_logit else scale)
        own = _log_odds(own) if is_logit else own
        finite = np.isfinite(own)
        weights = self.dataset.weights[finite]
        variance = np.cov(own[finite], aweights=weights, ddof=0) if weights.any() else 0.0
        return float(np.sqrt(variance))

    def _is_logit(self, scale: Scale) -> bool:
        return scale == "link" and not self.model.has_raw_score

    def _sweep(
        self, table: Table, sweep: Sweep, output: int, scale: Scale, *grids: Grid
    ) -> tuple[Floats, str]:
        with _blaming("some values of " + " and ".join(repr(g.feature.name) for g in grids)):
            swept, kernel = self.engine.ice(table, sweep, output, scale)
        _require_finite(swept, grids, name_point=sweep is grids[0].sweep)
        return swept, kernel

    def _as_curves(
        self,
        grid: Grid,
        swept: Floats,
        members: slice | Ints,
        output: int,
        scale: Scale,
        kernel: str,
    ) -> Curves:
        rows, weights = self.dataset.rows[members], normalised(self.dataset.weights[members])
        return Curves(grid, swept, rows, weights, output, scale, kernel, self.model.epsilon)


@contextmanager
def _blaming(what: str) -> Iterator[None]:
    try:
        yield
    except ModelError:
        raise
    except Exception as error:
        raise ModelError(f"The model failed on {what}: {explained(error)}") from error


def _require_finite(swept: Floats, grids: tuple[Grid, ...], name_point: bool = False) -> None:
    if np.isfinite(swept.sum()):
        return
    point = int(np.isfinite(swept.sum(axis=0)).argmin())
    cause = "NaN" if np.isnan(swept[:, point]).any() else "infinite values"
    where = "some values of " + " and ".join(repr(grid.feature.name) for grid in grids)
    if name_point:
        grid = grids[0]
        where = (
            f"{grid.feature.name!r} set to {grid.text(point) if point < len(grid) else 'missing'}"
        )
    raise ModelError(f"The model returned {cause} for {where}.")


def _log_odds(probabilities: Floats) -> Floats:
    clipped = np.clip(probabilities, LOGIT_CLIP, 1 - LOGIT_CLIP)
    return logit(clipped, out=clipped)
