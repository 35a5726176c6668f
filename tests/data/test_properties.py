"""Random tables give the curves of a plain loop, or a clear error, and nothing is changed."""

import numpy as np
import pandas as pd
import pytest

from dice_widget import DiceExplainer
from tests.data.cases import COLUMNS, LIBRARIES, PANDAS_COLUMNS, CellModel
from tests.data.loop import assert_matches_loop, fingerprint

pytestmark = pytest.mark.usefixtures("no_warnings")

LABELS = ["x", "", "a b", "<b>", "$x$", "面積", 0, 1, -7, 2.5, ("a", 1), pd.Timestamp("2024")]
INDEXES = [
    pd.RangeIndex,
    lambda n: pd.Index(np.arange(n)[::-1] // 2),
    lambda n: pd.Index([f"row {k % 5}" for k in range(n)], name="x"),
    lambda n: pd.date_range("2024", periods=n, tz="Asia/Tokyo"),
    lambda n: pd.MultiIndex.from_arrays([np.arange(n) % 2, np.full(n, np.nan)]),
]


def pick(rng, options, count=1):
    options = list(options)
    return [options[index] for index in rng.choice(len(options), count, replace=False)]


def random_column(rng, build, n_rows):
    column = pd.Series(build())
    column = column.iloc[rng.integers(len(column), size=n_rows)].reset_index(drop=True)
    can_be_blank = not (isinstance(column.dtype, np.dtype) and column.dtype.kind in "biu")
    if can_be_blank and not isinstance(column.dtype, pd.SparseDtype):
        column = column.mask(rng.random(n_rows) < rng.choice([0, 0, 0.3, 1]))
    return column


def random_table(rng):
    [library], [n_rows] = pick(rng, LIBRARIES), pick(rng, [1, 2, 7, 30, 30])
    builders = pick(rng, (COLUMNS | PANDAS_COLUMNS if library == "pandas" else COLUMNS).values(), 3)
    frame = pd.DataFrame({k: random_column(rng, b, n_rows) for k, b in enumerate(builders)})
    if library != "pandas":
        frame.columns = pick(rng, [label for label in LABELS if isinstance(label, str)], 3)
        return LIBRARIES[library](frame)
    frame.columns = pd.Index(pick(rng, LABELS, 3), dtype=object, tupleize_cols=False)
    return frame.set_axis(pick(rng, INDEXES)[0](n_rows))


@pytest.mark.parametrize("seed", range(80))
def test_right_curves_or_nothing_to_vary(seed):
    rng = np.random.default_rng(seed)
    X = random_table(rng)
    model = CellModel(X)
    before = fingerprint(X), repr(vars(model))
    explainer = DiceExplainer(model, X, max_rows=20, random_state=seed)

    for feature in explainer.features:
        if feature in explainer.subject.dataset.varying:
            effect = explainer.effect(feature, grid_resolution=rng.integers(2, 9))
            assert_matches_loop(effect, model.predict, X, feature)
        else:
            with pytest.raises(ValueError, match="nothing to vary"):
                explainer.effect(feature)
    assert (fingerprint(X), repr(vars(model))) == before
