"""A forest whose leaves are pure is counted, and gives what predict gives."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from dice_widget.kernels.trees import masks
from tests.kernels.oracle import engine_for, numbers, plain_loop, sweep_of, target

X, y = numbers(0, 120, missing=True)
GRID = [*np.linspace(-2, 2, 8), np.nan]


# With 300 trees, more agree on a row than a byte can count.
@pytest.mark.parametrize(("n_trees", "n_rows"), [(300, 70), (5, 1_700)])
def test_votes_are_counted_for_a_feature_and_a_pair(monkeypatch, n_trees, n_rows):
    monkeypatch.setattr(masks, "_Tables", None)
    forest = RandomForestClassifier(n_trees, random_state=0).fit(X, target(y, "binary"))
    table = numbers(1, n_rows, missing=True)[0]
    engine = engine_for(forest, table)
    first, second = sweep_of(engine, 0, GRID), sweep_of(engine, 1, GRID[-3:])
    for sweep, settings in (
        (first, [{0: a} for a in GRID]),
        (first.crossed(second), [{0: a, 1: b} for a in GRID for b in GRID[-3:]]),
    ):
        ice, kernel = engine.ice(engine.table, sweep, 1, "response")
        assert kernel == "trees"
        expected = plain_loop(engine.model, table, settings)[..., 1]
        np.testing.assert_allclose(ice, expected, atol=1e-12)
