"""The plain predict loop that defines the right answer, and data that is awkward for trees."""

import numpy as np
import pandas as pd
from scipy import sparse

from dice_widget.data.tables.base import Sweep
from dice_widget.data.tables.convert import copy_table
from dice_widget.kernels.engine import Engine
from dice_widget.models.libraries import read
from dice_widget.models.model import Model
from dice_widget.models.pipelines import last_estimator

LEVELS = ["oak", "ash", "elm", "fir", "yew", "box"]


def engine_for(estimator, X, n_jobs=None):
    table = copy_table(X)
    return Engine(Model(estimator, table), table, n_jobs)


def sweep_of(engine, column, values):
    return Sweep(engine.table.filled(column, values), (column,))


def with_values(X, settings):
    """A copy of X with whole columns, given by position, set to one value each."""
    if sparse.issparse(X):
        return type(X)(with_values(X.toarray(), settings))
    X = X.copy()
    for column, value in settings.items():
        if isinstance(X, pd.DataFrame):
            X.isetitem(column, pd.Series([value] * len(X), X.index, X.dtypes.iloc[column]))
        else:
            X[:, column] = value
    return X


def plain_loop(model, X, settings, scale="response"):
    """(rows, points, outputs), with one predict call for each point's settings."""
    return np.stack([model.predict(with_values(X, point), scale) for point in settings], axis=1)


def assert_matches_predict(estimator, X, grids, kernel="trees", tolerance=1e-9):
    """For each column's grid, output and scale: the named kernel runs, and is right."""
    engine = engine_for(estimator, X)
    scales = ["response", "link"] if engine.model.has_raw_score else ["response"]
    for column, values in grids.items():
        sweep = sweep_of(engine, column, values)
        for scale in scales:
            expected = plain_loop(engine.model, X, [{column: value} for value in values], scale)
            for output in range(expected.shape[2]):
                ice, ran = engine.ice(engine.table, sweep, output, scale)
                assert ran == kernel
                assert ice.dtype == np.float64
                np.testing.assert_allclose(ice, expected[..., output], tolerance, tolerance)


def near_thresholds(estimator, column, *extras, count=3):
    """Shuffled values on some of a column's thresholds and next to them, in both precisions."""
    trees = read(last_estimator(estimator)).ensembles[0].trees
    is_own = ~trees.is_leaf & (trees.columns[trees.column] == column)
    rng = np.random.default_rng(column)
    on = rng.choice(trees.threshold[is_own & (np.abs(trees.threshold) < 1e30)], count)
    beside = [
        np.nextafter(on.astype(dtype), dtype(towards))
        for dtype in (np.float32, np.float64)
        for towards in (-np.inf, np.inf)
    ]
    return rng.permutation(np.concatenate([on, on.astype(np.float32), *beside, extras]))


def numbers(seed, n_rows=300, missing=False):
    """Four columns, of which the last is mostly zero, and a positive target with interactions."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 4))
    X[:, 3] *= rng.random(n_rows) < 0.4
    y = np.exp(0.4 * (X[:, 0] * (1 + X[:, 1]) + np.sin(2 * X[:, 2]) + X[:, 3]).clip(-4, 4))
    if missing:
        X[:, :2][rng.random((n_rows, 2)) < 0.15] = np.nan
    return X, y


def mixed(seed, n_rows=300):
    """A frame of two numbers, a category and a whole number, the first three with blanks."""
    X, y = numbers(seed, n_rows, missing=True)
    rng = np.random.default_rng(seed + 1)
    codes = rng.integers(-1, len(LEVELS), n_rows)
    count = rng.integers(0, 5, n_rows)
    wood = pd.Categorical.from_codes(codes, LEVELS)
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "wood": wood, "count": count})
    return frame, y * (1 + codes % 3) + count % 2


def classes(y, count):
    """The target cut into equally large classes."""
    return np.searchsorted(np.quantile(y, np.arange(1, count) / count), y)


def target(y, task):
    """The target for "regression", "binary", "multi-class", "multi-output" or "multi-label"."""
    return {
        "regression": y,
        "binary": classes(y, 2),
        "multi-class": classes(y, 3),
        "multi-output": np.column_stack([y, np.sqrt(y)]),
        "multi-label": np.column_stack([classes(y, 2), classes(y, 3) % 2, classes(y, 4) % 2]),
    }[task]
