import numpy as np
import pytest

from dice_widget import DiceExplainer
from dice_widget.kernels.progress import watching
from tests.analysis import truths
from tests.analysis.truths import each_form, explained, uniform


@each_form
def test_the_overview_ranks_features_and_agrees_with_each_effect(form):
    explainer = explained(truths.additive, form, 0)
    overview = explainer.overview(grid_resolution=30)
    assert list(overview.index) == ["x2", "x1", "x3"]
    assert list(overview.verdict) == ["reliable", "reliable", "negligible"]
    for name, row in overview.iterrows():
        effect = explainer.effect(name, grid_resolution=30)
        assert (row.importance, row.missed_share) == (effect.importance, effect.missed_share)


def test_columns_with_nothing_to_vary_are_listed():
    overview = DiceExplainer(truths.additive, uniform(50).assign(one=1, blank=np.nan)).overview()
    assert overview.note[["one", "blank"]].tolist() == ["nothing to vary"] * 2


def test_a_table_with_nothing_to_vary_has_an_overview():
    assert set(DiceExplainer(truths.additive, uniform(1)).overview().verdict) == {"negligible"}


def test_a_failure_on_one_feature_spares_the_others():
    X = uniform(200)
    overview = DiceExplainer(lambda rows: rows.x1.where(rows.x2.isin(X.x2)), X).overview()
    assert overview.verdict["x1"] == "reliable"
    assert overview.index[-1] == "x2"
    assert "NaN for 'x2'" in overview.note["x2"]


def test_the_overview_reports_progress():
    seen = []
    with watching(lambda fraction, _: seen.append(fraction)):
        DiceExplainer(truths.additive, uniform(50)).overview()
    assert {0, 1 / 3, 2 / 3, 1} <= set(seen)


@pytest.mark.parametrize("options", [{"grid": [0, 1]}, {"sigma": -1}, {"colour": 1}])
def test_a_bad_option_is_an_error_and_not_a_note(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        explained(truths.additive).overview(**options)
