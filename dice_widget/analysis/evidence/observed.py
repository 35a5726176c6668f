"""The mean outcome and the mean prediction of the rows that lie near each value of a feature."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from dice_widget.analysis.core.curves import Curves, totals
from dice_widget.analysis.core.scales import LOG, LOGIT
from dice_widget.analysis.core.subject import Subject
from dice_widget.data.memory import remembered
from dice_widget.data.tables.base import Floats, Ints, read_only
from dice_widget.kernels.progress import step
from dice_widget.models.model import Scale

#: The rows in a bin, counting weighted ones by their effective number.
LEAST_ROWS = 20
_MOST_BINS = 20
#: With so many predictions per explained row, this costs no more than one set of curves.
_ROWS_PER_CURVE = 100
_BLOCK_BYTES = 16 << 20


@dataclass(frozen=True, eq=False)
class Bins:
    """Runs of grid points that hold enough rows. Each attribute has a value per bin.

    `x` is where the bin's rows lie on the drawn axis, on average, and `counts` is their weight.
    """

    x: Floats
    observed: Floats
    predicted: Floats
    counts: Floats


@dataclass(frozen=True, eq=False)
class Observed:
    """`observed` and `predicted` have a value per grid point, and NaN where no row is nearest."""

    observed: Floats
    predicted: Floats
    bins: Bins


@remembered
def observed_of(subject: Subject, curves: Curves) -> Observed | None:
    """None without y. Means are taken of the response, and then put on the curves' scale."""
    if subject.outcome is None:
        return None
    grid, (rows, predictions) = curves.grid, predicted_rows(subject, curves.output)
    places = grid.nearest(rows)
    if len(curves.rows) < len(subject.dataset.rows):
        places = np.where(np.isin(rows, curves.rows), places, -1)
    outcomes, weights = (
        subject.outcome.values(curves.output)[rows],
        subject.dataset.weights_of(rows),
    )

    def means(places: Ints, size: int) -> tuple[Floats, Floats]:
        observed, predicted = (
            _means(places, weights, own, size) for own in (outcomes, predictions)
        )
        if subject.model.is_raw_score:  # nothing turns an outcome into such a score
            observed = np.full(size, np.nan)
        return (
            _on_scale(subject, curves.output, curves.scale, observed),
            _on_scale(subject, curves.output, curves.scale, predicted),
        )

    by_point = means(places, len(grid))
    x = grid.own_x(rows)
    # The end points also stand for rows far beyond the axis, which a picture should leave out.
    reach = np.diff(grid.x)[[0, -1]] / 2
    places = np.where((x >= grid.x[0] - reach[0]) & (x <= grid.x[-1] + reach[1]), places, -1)
    is_apart = grid.feature.is_category or len(grid.feature.distinct[0]) <= 2 * _MOST_BINS
    bins, size = _binned(places, weights, len(grid), is_apart=is_apart)
    centres = _means(bins, weights, np.clip(x, grid.x[0], grid.x[-1]), size)
    columns = centres, *means(bins, size), totals(bins, weights, size)
    is_drawn = np.isfinite(columns).all(axis=0)
    return Observed(*by_point, Bins(*(read_only(column[is_drawn]) for column in columns)))


@remembered
def predicted_rows(subject: Subject, output: int) -> tuple[Ints, Floats]:
    """The rows of X that have an outcome, or a sample if they are many, and their predictions."""
    dataset, rows = subject.dataset, subject.outcome.rows
    if dataset.table is dataset.full:
        predictions = subject.own_predictions(output, "response")[rows]
    else:
        if len(rows) > (most := _ROWS_PER_CURVE * len(dataset.rows)):
            rows = np.sort(np.random.default_rng(dataset.seed).choice(rows, most, replace=False))
        predictions = predict_rows(subject, rows, output)
    is_finite = np.isfinite(predictions)
    return rows[is_finite], predictions[is_finite]


def predict_rows(subject: Subject, rows: Ints, output: int) -> Floats:
    full, predictions = subject.dataset.full, []
    n_blocks = (
        1 if subject.model.needs_whole_table else 1 + len(rows) * full.bytes_per_row // _BLOCK_BYTES
    )
    for index, block in enumerate(np.array_split(rows, n_blocks)):
        table = full if len(block) == full.n_rows else full.take(block)
        with step(index, n_blocks):
            predictions.append(subject.predict(table, block, output))
    return np.concatenate(predictions)


def _means(places: Ints, weights: Floats, values: Floats, size: int) -> Floats:
    with np.errstate(invalid="ignore"):
        return totals(places, weights * values, size) / totals(places, weights, size)


def _binned(places: Ints, weights: Floats, size: int, *, is_apart: bool) -> tuple[Ints, int]:
    """The bin of each row, or -1, and the number of bins. Points that are apart never share one."""
    weights = weights / weights.max()
    sums, squares = (np.append(0, totals(places, w, size).cumsum()) for w in (weights, weights**2))

    def is_enough(start: int, stop: int) -> bool:
        square = squares[stop] - squares[start]
        return square > 0 and (sums[stop] - sums[start]) ** 2 >= (LEAST_ROWS - 1e-6) * square

    edges = [0]
    for stop in range(1, size + 1):
        if is_apart or (stop - edges[-1] >= size / _MOST_BINS and is_enough(edges[-1], stop)):
            edges.append(stop)
    edges[-1] = size  # the last few rows join the bin before them
    bin_of_point = np.full(size + 1, -1)
    for index, (start, stop) in enumerate(pairwise(edges)):
        bin_of_point[start:stop] = index if is_enough(start, stop) else -1
    return bin_of_point[places], len(edges) - 1


def _on_scale(subject: Subject, output: int, scale: Scale, means: Floats) -> Floats:
    """NaN where a mean has no place on that scale, as 0 has none among logarithms."""
    if scale == "response":
        return read_only(means)
    link = subject.transform(output, scale)
    if link is None:
        own = [subject.own_predictions(output, each) for each in ("response", scale)]
        with np.errstate(over="ignore"):
            fitting = (
                t for t in (LOGIT, LOG) if np.allclose(t.inverse(own[1]), own[0], 1e-3, 1e-6)
            )
            link = next(fitting, None)
    if link is None:
        return read_only(np.full(len(means), np.nan))
    with np.errstate(divide="ignore", invalid="ignore"):
        linked = link.forward(means)
    return read_only(np.where(np.isfinite(linked), linked, np.nan))
