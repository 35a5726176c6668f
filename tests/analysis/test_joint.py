import copy
import pickle
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import HistGradientBoostingRegressor

from dice_widget import DiceExplainer
from dice_widget.analysis import joint as joint_module
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.whole_model import interactions_of
from dice_widget.analysis.whole_model.dependence import dependence_of
from dice_widget.kernels.trees import means
from dice_widget.models.forms import ensemble
from tests.analysis import truths
from tests.analysis.truths import each_seed, explained, looped, uniform
from tests.kernels.oracle import mixed


def product(X):
    return X.x1 * X.x2


@cache
def mixed_booster():
    X, y = mixed(0)
    return X[:150], HistGradientBoostingRegressor(max_iter=6, min_samples_leaf=5).fit(X, y)


def pair_by_loop(predict, X, joint, weights=None):
    (first, second), (across, down) = joint.features, joint.grids
    return [
        np.average(looped(predict, X.assign(**{first: value}), second, down), 0, weights)
        for value in across
    ]


@each_seed
@pytest.mark.parametrize(("form", "tolerance"), [("function", 0.01), ("booster", 0.05)])
@pytest.mark.parametrize(("truth", "h2"), [(truths.additive, 0), (product, 1)])
def test_h2_is_0_for_a_sum_and_1_for_a_product(truth, h2, form, tolerance, seed):
    joint = explained(truth, form, seed).joint("x1", "x2", grid_resolution=5)
    assert joint.h2 == pytest.approx(h2, abs=tolerance)


def test_rounding_is_no_interaction():
    joint = explained(truths.additive).joint("x1", "x2", grid_resolution=5)
    assert joint.h2 == 0
    assert not joint.interaction.any()


def test_the_interaction_of_a_product_is_the_product():
    joint = explained(product).joint("x1", "x2", grid_resolution=9)
    assert_allclose(joint.interaction, np.outer(*joint.grids), atol=0.05)


def test_h2_follows_its_definition_with_weights():
    X, weights = uniform(40), np.random.default_rng(0).exponential(size=40)

    def model(X):
        return X.x1 + X.x1 * X.x2 * (1 + X.x3)

    def dependence(*names):
        rows = X[list(names)].to_dict("records")
        means = np.array([np.average(model(X.assign(**row)), weights=weights) for row in rows])
        return means - np.average(means, weights=weights)

    both = dependence("x1", "x2")
    excess = both - dependence("x1") - dependence("x2")
    joint = DiceExplainer(model, X, sample_weight=weights).joint("x1", "x2", grid_resolution=3)
    assert joint.h2 == pytest.approx((weights @ excess**2) / (weights @ both**2))


def test_a_pair_equals_a_predict_loop_on_the_tree_kernel():
    X = uniform(150)
    model = truths.fitted(truths.criss_cross, X, "booster", 0)
    explainer = DiceExplainer(model, X)
    assert explainer.effect("x2").kernel == "trees"
    joint = explainer.joint("x2", "x3", grid_resolution=5)
    assert_allclose(joint.pdp, pair_by_loop(model.predict, X, joint), atol=1e-9)


def test_a_pair_takes_levels_missing_values_and_weights_in_parts(monkeypatch):
    monkeypatch.setattr(joint_module, "_CELLS_AT_ONCE", 200)
    X = uniform(90).assign(kind=list("abc") * 30, x1=lambda X: X.x1.where(X.x3 < 0.8))
    weights = np.arange(90.0)

    def model(X):
        return X.x1.fillna(3) * (X.kind == "b") * (X.x2 + 1)

    joint = DiceExplainer(model, X, sample_weight=weights).joint("kind", "x1", grid_resolution=4)
    assert joint.grids[0].tolist() == ["a", "b", "c"]
    assert_allclose(joint.pdp, pair_by_loop(model, X, joint, weights))
    placed = [weights[(X.kind == level) & X.x1.notna()].sum() for level in "abc"]
    assert_allclose(joint.density.sum(axis=1), placed / weights.sum())


@pytest.mark.parametrize("shallow_nodes", [0, np.inf], ids=["deep", "shallow"])
@pytest.mark.parametrize("pair", [("a", "b"), ("wood", "a"), ("count", "wood")])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_a_map_summed_by_leaf_equals_one_from_predict(
    is_weighted, pair, shallow_nodes, monkeypatch
):
    monkeypatch.setattr(ensemble, "MAX_SHALLOW_NODES", shallow_nodes)
    monkeypatch.setattr(means, "_BLOCK_CELLS", 16 * 100)
    X, model = mixed_booster()
    weights = np.arange(len(X)) % 5 if is_weighted else None
    predicted = DiceExplainer(lambda X: model.predict(X), X, sample_weight=weights)
    expected = predicted.joint(*pair, grid_resolution=5)
    monkeypatch.delattr(Subject, "sweep")
    joint = DiceExplainer(model, X, sample_weight=weights).joint(*pair, grid_resolution=5)
    assert_allclose(joint.swept, expected.swept, atol=1e-9)
    assert_allclose(joint.swept_interaction, expected.swept_interaction, atol=1e-9)
    assert_allclose([joint.strength, joint.h2], [expected.strength, expected.h2])


def test_the_last_row_of_swept_is_for_a_missing_value():
    X, model = mixed_booster()
    joint = DiceExplainer(model, X).joint("a", "count", grid_resolution=5)
    blank = looped(model.predict, X.assign(a=np.nan), "count", joint.grids[1]).mean(axis=0)
    assert joint.swept.shape == (len(joint.pdp) + 1, len(blank))
    assert_allclose(joint.swept[-1], blank)


def test_a_pair_has_the_strength_of_its_place_in_the_ranking():
    explainer = explained(truths.criss_cross)
    joint = explainer.joint("x3", "x2", grid_resolution=3)
    top = interactions_of(explainer.subject, 0, "response").frame.iloc[0]
    assert_allclose([joint.strength, joint.h2], top)
    assert joint.strength == pytest.approx(5 / 3**0.5, rel=0.05)
    assert f"'x3' and 'x2' on prediction: strength {joint.strength:.3g}" in repr(joint)


def test_a_pair_survives_a_pickle_and_a_copy():
    X, model = mixed_booster()
    joint = DiceExplainer(model, X).joint("a", "wood", grid_resolution=4)
    for twin in (pickle.loads(pickle.dumps(joint)), copy.deepcopy(joint)):
        assert repr(twin) == repr(joint)
        assert_allclose(twin.interaction, joint.interaction)
        assert not twin.pdp.flags.writeable
        assert not dependence_of.is_known(twin.subject, 0, "response")


def test_a_pair_follows_the_scale():
    pair = {"feature": "worst radius", "other": "worst texture", "grid_resolution": 4}
    explainer = truths.reference("linear")
    assert explainer.joint(**pair).h2 > 0
    assert explainer.joint(**pair, scale="link").h2 == 0


@pytest.mark.parametrize(
    ("other", "resolution", "cause"), [("x1", 5, "two features"), ("x2", 201, "grid_resolution")]
)
def test_a_bad_pair_is_refused(other, resolution, cause):
    with pytest.raises(ValueError, match=cause):
        explained(product).joint("x1", other, grid_resolution=resolution)
