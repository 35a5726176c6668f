"""Every table and model that the explainer takes also draws, in every tab."""

import numpy as np
import pytest

from dice_widget import DiceExplainer
from dice_widget.ui.compute import job
from tests.data.cases import CASES as TABLES
from tests.models.cases import CASES as MODELS
from tests.ui.probes import drawn, problem

CASES = TABLES | MODELS


@pytest.mark.usefixtures("no_warnings")
@pytest.mark.parametrize("name", CASES)
def test_the_widget_draws_what_the_explainer_gives(make, monkeypatch, name):
    monkeypatch.setattr(job, "_SETTLE_SECONDS", 0)
    model, X, keywords, feature = CASES[name]()
    expected = DiceExplainer(model, X, **keywords).effect(feature, grid_resolution=12)
    w = make(
        model, X, feature=feature, grid_resolution=12, color_by=feature, show_ale=True, row=1,
        selection=[0, 2], **keywords,
    )  # fmt: skip

    assert not problem(w)
    np.testing.assert_allclose(w.effect.ice, expected.ice)
    heights = drawn(w, "pdp", "pdp")[1]
    gaps = np.abs(heights[np.isfinite(heights), None] - expected.pdp).min(axis=0)
    assert gaps.max() <= 1e-9 * np.abs(expected.ice).max()

    if name in TABLES:
        has_pair = len(w.dataset.varying) > 1
        for tab in ("overview", "pair")[: 1 + has_pair]:
            w.tab = tab
            w.wait()
            assert not problem(w)
