"""One model and one table, frozen together: the source of every prediction in an analysis."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from scipy.special import logit

from dice_widget.analysis.core.cache import CurveCache
from dice_widget.analysis.core.curves import Curves, normalised
from dice_widget.data.dataset import Dataset
from dice_widget.data.grids.grid import Grid
from dice_widget.data.memory import Remembering, remembered
from dice_widget.data.tables.base import Floats, Ints, Sweep, Table
from dice_widget.kernels.engine import Engine
from dice_widget.models.model import Model, ModelError, Scale, explained

MAX_CELLS = 250_000_000
#: Probabilities are kept this far from 0 and 1, whose log-odds are infinite.
LOGIT_CLIP = 1e-6
#: A prediction this many spans beyond the middle 98% would dwarf every feature's effect.
_STRAY_SPANS = 50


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
        _require_finite(swept, (grid,), self.dataset.rows[members])
        swept = _log_odds(swept) if self._is_logit(scale) else swept
        return self._as_curves(grid, swept, members, output, scale, "predict")

    def sweep(self, table: Table, sweep: Sweep, output: int, scale: Scale, *grids: Grid) -> Floats:
        """Uncached predictions for any rows and settings of the features of `grids`."""
        if self._is_logit(scale):
            return _log_odds(self._sweep(table, sweep, output, "response", *grids)[0])
        return self._sweep(table, sweep, output, scale, *grids)[0]

    def quantity(self, output: int, scale: Scale) -> str:
        """What an axis shows, such as "log-odds of benign"."""
        return self.model.quantity(output, scale)

    @remembered
    def spread(self, output: int, scale: Scale) -> float:
        """The standard deviation of the model's predictions for the rows as they are."""
        is_logit = self._is_logit(scale)
        with _as_model_error("the rows of X"):
            own = self.engine.predictions(output, "response" if is_logit else scale)
        own = _log_odds(own) if is_logit else own
        counts = np.isfinite(own) & (self.dataset.weights > 0)
        if not counts.any():
            return 0.0
        own, weights = own[counts], self.dataset.weights[counts]
        # The few high probabilities of a rare event are what the model is for.
        if self.model.scoring.quantity != "probability":
            weights = weights * _is_typical(own, weights)
        return float(np.sqrt(np.cov(own, aweights=weights, ddof=0)))

    def _is_logit(self, scale: Scale) -> bool:
        return scale == "link" and not self.model.has_raw_score

    def _sweep(
        self, table: Table, sweep: Sweep, output: int, scale: Scale, *grids: Grid
    ) -> tuple[Floats, str]:
        with _as_model_error(_some_values(grids)):
            swept, kernel = self.engine.ice(table, sweep, output, scale)
        is_own = table is self.dataset.table and sweep is grids[0].sweep
        _require_finite(swept, grids, self.dataset.rows if is_own else None)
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
def _as_model_error(what: str) -> Iterator[None]:
    try:
        yield
    except ModelError:
        raise
    except Exception as error:
        raise ModelError(f"The model failed on {what}: {explained(error)}") from error


def _require_finite(swept: Floats, grids: tuple[Grid, ...], rows: Ints | None) -> None:
    """Given the positions of its `rows` in X, `swept` holds the curves of the only grid."""
    if np.isfinite(swept.sum()):
        return
    cause = "NaN" if np.isnan(swept).any() else "infinite values"
    where = _some_values(grids) if rows is None else _first_fault(swept, grids[0], rows)
    raise ModelError(f"The model returned {cause} for {where}.")


def _first_fault(swept: Floats, grid: Grid, rows: Ints) -> str:
    is_bad, name = ~np.isfinite(swept), repr(grid.feature.name)
    # Where whole curves fail, the cause lies in another column of those rows.
    if is_bad.all(axis=1).any() and not is_bad.all():
        return f"row {rows[is_bad.all(axis=1).argmax()]} of X, whatever {name} is set to"
    point = int(is_bad.any(axis=0).argmax())
    return f"{name} set to {grid.text(point) if point < len(grid) else 'missing'}"


def _some_values(grids: tuple[Grid, ...]) -> str:
    return "some values of " + " and ".join(repr(grid.feature.name) for grid in grids)


def _is_typical(predictions: Floats, weights: Floats) -> np.ndarray:
    tail = np.clip(1.5 / len(predictions), 0.01, 0.25)  # at least one row, even of a short table
    low, high = np.quantile(predictions, (tail, 1 - tail), weights=weights, method="inverted_cdf")
    reach = _STRAY_SPANS * (high - low) or np.inf
    return (predictions >= low - reach) & (predictions <= high + reach)


def _log_odds(probabilities: Floats) -> Floats:
    clipped = np.clip(probabilities, LOGIT_CLIP, 1 - LOGIT_CLIP)
    return logit(clipped, out=clipped)
