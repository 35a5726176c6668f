"""Every table gives the curves of a plain loop, in its own schema, and is left as it was."""

import numpy as np
import pytest

from dice_widget import DiceExplainer
from tests.data.cases import FRAME_CASES, OTHER_CASES
from tests.data.loop import assert_matches_loop, fingerprint, loop_ice, with_value

pytestmark = pytest.mark.usefixtures("no_warnings")


def check(model, X, keywords, feature):
    before = fingerprint(X)
    explainer = DiceExplainer(model, X, **keywords)
    effect = explainer.effect(feature, grid_resolution=12)

    assert_matches_loop(effect, model.predict, X, feature)
    assert len(set(map(repr, effect.grid))) == len(effect.grid)
    if effect.missing_ice is not None:
        np.testing.assert_allclose(
            effect.missing_ice, loop_ice(model.predict, X, feature, [None])[:, 0]
        )
    assert effect.feature in explainer.subject.dataset.varying

    given = explainer.effect(feature, grid=effect.grid[[0, -1]])
    np.testing.assert_allclose(given.ice, effect.ice[:, [0, -1]])
    np.testing.assert_array_equal(given.missing_ice, effect.missing_ice)
    assert fingerprint(X) == before


@pytest.mark.parametrize("name", [name for name in FRAME_CASES if name != "one-hot group"])
def test_frames_of_every_library(name, convert):
    check(*FRAME_CASES[name](convert))


@pytest.mark.parametrize("name", OTHER_CASES)
def test_other_tables(name):
    check(*OTHER_CASES[name]())


def test_a_group_sets_its_columns_together(convert):
    model, X, keywords, feature = FRAME_CASES["one-hot group"](convert)
    explainer = DiceExplainer(model, X, **keywords)
    effect = explainer.effect(feature)

    assert explainer.features == ["colour", "size"]
    assert list(effect.grid) == ["red", "green", "blue"]
    for point, level in enumerate(effect.grid):
        for column in effect.grid:
            X = with_value(X, column, int(column == level))
        np.testing.assert_allclose(effect.ice[:, point], model.predict(X))
