"""One model and one table, frozen together: the source of every prediction in an analysis."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from dice_widget.analysis.core.cache import CurveCache
from dice_widget.analysis.core.curves import Curves, normalised
from dice_widget.analysis.core.scales import LOG, LOGIT, Transform
from dice_widget.data.dataset import Dataset
from dice_widget.data.grids.grid import Grid
from dice_widget.data.memory import Remembering, remembered
from dice_widget.data.tables.base import Floats, Ints, Sweep, Table, read_only
from dice_widget.kernels.engine import Engine
from dice_widget.kernels.progress import step
from dice_widget.models.model import Model, ModelError, Scale, error_text

MAX_CELLS = 250_000_000
#: A prediction this many spans beyond the middle 98% would dwarf every feature's effect.
_STRAY_SPANS = 50
_CLEAR_OF_ZERO = 0.1


class Subject(Remembering):
    """
    Attributes
    ----------
    offset : ndarray with a value for each row of X, or None
        Added to the model's raw score.
    outcome : Outcome or None
        The observed y.
    fit : callable or None
        The user's way from (X, y) to a model.
    """

    def __init__(
        self,
        model: Model,
        dataset: Dataset,
        n_jobs: int | None = None,
        *,
        offset: Floats | None = None,
        outcome: Any = None,
        fit: Callable[..., Any] | None = None,
    ) -> None:
        self.model, self.dataset, self.n_jobs = model, dataset, n_jobs
        self.offset, self.outcome, self.fit = offset, outcome, fit
        self.engine = Engine(model, dataset.table, n_jobs)
        self.cache = CurveCache()

    def scales(self, output: int) -> dict[Scale, str]:
        """The scales worth offering for this output, each with a short name."""
        model = self.model
        names: dict[Scale, str] = {"response": model.scoring.quantity}
        if self.transform(output, "link"):
            names["link"] = LOGIT.name
        elif model.has_link:
            names["link"] = model.scoring.raw_quantity
        some = self._some_predictions(output)
        # A sum that comes this near to 0 on a few rows is likely to cross it on others.
        least = _CLEAR_OF_ZERO * abs(some.mean()) if model.has_known_link else 0
        if not model.has_link and some.min() > least:
            names["log"] = LOG.name
        return names

    def scale_name(self, output: int, scale: Scale) -> str:
        """The log can be asked for where it is not offered."""
        return LOG.name if scale == "log" else self.scales(output)[scale]

    def checked_scale(self, output: int, scale: Any) -> Scale:
        """ "link" is "response" for a model without a link, and "log" if its members have that."""
        if not isinstance(scale, str) or scale not in ("response", "link", "log"):
            raise ValueError(f'scale must be "response", "link" or "log", not {scale!r}.')
        if scale == "log" or (scale == "link" and self.model.scoring.has_log_members):
            LOG(self._some_predictions(output))
            return "log"
        return "link" if scale == "link" and "link" in self.scales(output) else "response"

    def transform(self, output: int, scale: Scale) -> Transform | None:
        """What takes the response to this scale, unless the model gives the scale itself."""
        model = self.model
        if scale == "log":
            return LOG
        if scale == "response" or model.has_raw_score:
            return None
        if model.has_link:
            return LOGIT
        some = self._some_predictions(output)
        is_unknown = not (model.has_known_link or model.scoring.has_log_members)
        return LOGIT if is_unknown and LOGIT.fits(some) and (some % 1).any() else None

    def possible_links(self, output: int) -> dict[Scale, Transform | None]:
        """The scales on which the model may be a sum, each with its `transform`."""
        if self.model.has_raw_score:
            return {"link": None}
        links: dict[Scale, Transform | None] = {}
        if self.transform(output, "link"):
            links["link"] = LOGIT
        if not self.model.has_known_link:
            links["log"] = LOG
        return links

    def quantity(self, output: int, scale: Scale) -> str:
        """What an axis shows, such as "log-odds of benign"."""
        model = self.model
        if scale == "log":
            return f"log {model.quantity(output, 'response')}"
        if scale == "link" and not model.has_link:
            return f"{LOGIT.name} of the {model.quantity(output, 'response')}"
        return model.quantity(output, scale)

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
        dataset = self.dataset
        if transform := self.transform(output, scale):
            response = self.curves(grid, output, "response")
            curves = replace(response, swept=transform(response.swept), scale=scale)
        else:
            self.require_room(len(grid))
            with _as_model_error(_some_values((grid,))):
                swept, kernel = self._ice(dataset.table, grid.sweep, output, scale, dataset.rows)
            curves = self._as_curves(grid, swept, slice(None), output, scale, kernel)
            if not np.isfinite(curves.noise):  # which follows from the largest prediction
                _require_finite(swept, (grid,), dataset.rows)
        self.cache.put((grid.key, output, scale), curves)
        return curves

    def expect(self, grids: list[Grid], output: int, scale: Scale) -> None:
        """Announce that these curves will be asked for, which makes them quicker to check."""
        scale = "response" if self.transform(output, scale) else scale
        lacking = [grid for grid in grids if self.cache.get((grid.key, output, scale)) is None]
        self.engine.expect([grid.sweep for grid in lacking], self._scored_on(scale))

    def preview(
        self, grid: Grid, output: int, scale: Scale, members: Ints, scores: Floats
    ) -> Curves:
        """Curves from the rows that a kernel has finished so far."""
        rows, transform = self.dataset.rows[members], self.transform(output, scale)
        swept = self._with_offset(scores, output, "response" if transform else scale, rows)
        _require_finite(swept, (grid,), rows)
        swept = transform(swept) if transform else swept
        return self._as_curves(grid, swept, members, output, scale, "predict")

    def sweep(
        self,
        table: Table,
        sweep: Sweep,
        output: int,
        scale: Scale,
        *grids: Grid,
        rows: Ints | None = None,
    ) -> Floats:
        """Uncached predictions for any settings of the features of `grids`.

        The rows of `table` take the offsets of those of X at the positions `rows`, by default
        the explained rows.
        """
        rows = self.dataset.rows if rows is None else rows
        if transform := self.transform(output, scale):
            return transform(self.sweep(table, sweep, output, "response", *grids, rows=rows))
        with _as_model_error(_some_values(grids)):
            swept = self._ice(table, sweep, output, scale, rows)[0]
        _require_finite(swept, grids, None)
        return swept

    def predict(self, table: Table, rows: Ints, output: int, scale: Scale = "response") -> Floats:
        """Uncached predictions for a table, with the offsets of the `rows` of X."""
        with step(0, 1):  # a single point is no preview of any curve
            return self.sweep(table, Sweep.unchanged(table), output, scale, rows=rows)[:, 0]

    @remembered
    def own_predictions(self, output: int, scale: Scale) -> Floats:
        """The predictions for the explained rows as they are. They need not be finite."""
        if transform := self.transform(output, scale):
            return read_only(transform(self.own_predictions(output, "response")))
        with _as_model_error("the rows of X"):
            scores = self.engine.predictions(output, self._scored_on(scale))
        return read_only(self._with_offset(scores[:, None], output, scale, self.dataset.rows)[:, 0])

    @remembered
    def spread(self, output: int, scale: Scale) -> float:
        """The standard deviation of the model's predictions for the rows as they are."""
        own = self.own_predictions(output, scale)
        counts = np.isfinite(own) & (self.dataset.weights > 0)
        if not counts.any():
            return 0.0
        own, weights = own[counts], self.dataset.weights[counts]
        # The few high probabilities of a rare event are what the model is for.
        if not self.model.is_probability:
            weights = weights * _is_typical(own, weights)
        return float(np.sqrt(np.cov(own, aweights=weights, ddof=0)))

    def _some_predictions(self, output: int) -> Floats:
        return self.model.sample_predictions[:, output]

    def _scored_on(self, scale: Scale) -> Scale:
        """An offset is added before the link, whichever scale is asked for."""
        return "link" if self.offset is not None and self.model.has_raw_score else scale

    def _ice(
        self, table: Table, sweep: Sweep, output: int, scale: Scale, rows: Ints
    ) -> tuple[Floats, str]:
        scores, kernel = self.engine.ice(table, sweep, output, self._scored_on(scale))
        return self._with_offset(scores, output, scale, rows), kernel

    def _with_offset(self, scores: Floats, output: int, scale: Scale, rows: Ints) -> Floats:
        if self.offset is None:
            return scores
        # Two classes share one score, which speaks for the second.
        sign = -1 if self.model.outputs.are_classes and output == 0 else 1
        shifted = scores + sign * self.offset[rows, None]
        return shifted if scale == self._scored_on(scale) else self.model.response_of(shifted)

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
        counts = self.dataset.counts(grid)
        return Curves(grid, swept, rows, weights, counts, output, scale, kernel, self.model.epsilon)


@contextmanager
def _as_model_error(what: str) -> Iterator[None]:
    try:
        yield
    except ModelError:
        raise
    except Exception as error:
        raise ModelError(f"The model failed on {what}: {error_text(error)}") from error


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
    return f"{name} set to {grid.text(point)}"


def _some_values(grids: tuple[Grid, ...]) -> str:
    names = " and ".join(repr(grid.feature.name) for grid in grids)
    return f"some values of {names}" if grids else "rows of X with some columns shuffled"


def _is_typical(predictions: Floats, weights: Floats) -> np.ndarray:
    tail = np.clip(1.5 / len(predictions), 0.01, 0.25)  # at least one row, even of a short table
    low, high = np.quantile(predictions, (tail, 1 - tail), weights=weights, method="inverted_cdf")
    reach = _STRAY_SPANS * (high - low) or np.inf
    return (predictions >= low - reach) & (predictions <= high + reach)
