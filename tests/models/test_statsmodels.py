"""statsmodels' results: their stored names, links, classes, exposures and blanks."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import logit, ndtri
from statsmodels.miscmodels.ordinal_model import OrderedModel

from dice_widget import DiceExplainer
from tests.data.loop import assert_matches_loop, loop_ice
from tests.models.cases import suggested

pytestmark = pytest.mark.usefixtures("no_warnings")

rng = np.random.default_rng(0)
FRAME = pd.DataFrame({"a": rng.uniform(0, 2, 150), "b": rng.uniform(0, 2, 150)})
EXOG = sm.add_constant(FRAME)
FRAME["kind"] = rng.choice(["u", "v", "w"], 150)
FRAME["years"] = rng.uniform(0.5, 3, 150)
FRAME["claims"] = rng.poisson(FRAME["years"] * np.exp(0.5 * FRAME["a"] - 0.3 * FRAME["b"]))
FRAME["flag"] = (FRAME["a"] + rng.normal(size=150) > 1).astype(int)
FRAME["grade"] = pd.cut(FRAME["a"] + rng.normal(size=150), 3, labels=["low", "mid", "high"])


@pytest.mark.parametrize("is_slimmed", [False, True])
def test_swapped_columns_are_refused(is_slimmed):
    fit = sm.OLS(FRAME["claims"], EXOG).fit()
    if is_slimmed:
        fit.summary()
        fit.remove_data()
    assert_matches_loop(DiceExplainer(fit, EXOG).effect("a"), fit.predict, EXOG, "a")
    assert DiceExplainer(fit, EXOG.to_numpy()).features == ["const", "a", "b"]
    with pytest.raises(ValueError, match="in another order"):
        DiceExplainer(fit.predict, EXOG[["const", "b", "a"]])


def test_a_model_is_not_its_results():
    with pytest.raises(ValueError, match="OLS is not fitted yet"):
        DiceExplainer(sm.OLS(FRAME["claims"], EXOG), EXOG)


@pytest.mark.parametrize(
    ("model", "quantity", "link"),
    [
        (smf.glm("claims ~ a + b", FRAME, family=sm.families.Poisson()), "log mean", np.log),
        (smf.glm("flag ~ a + b", FRAME, family=sm.families.Binomial()), "log-odds", logit),
        (smf.gee("claims ~ a", "kind", FRAME, family=sm.families.Poisson()), "log mean", np.log),
        (smf.poisson("claims ~ a + kind", FRAME), "log mean", np.log),
        (smf.logit("flag ~ a + b", FRAME), "log-odds", logit),
        (smf.probit("flag ~ a + b", FRAME), "probit", ndtri),
        (smf.glm("claims ~ a + b", FRAME), "prediction", np.asarray),
        (smf.ols("claims ~ a + b", FRAME), "prediction", np.asarray),
    ],
)
def test_the_link_scale(model, quantity, link):
    fit = model.fit()
    effect = DiceExplainer(fit, FRAME).effect("a", scale="link", grid_resolution=3)
    assert effect.quantity == quantity
    assert_matches_loop(effect, lambda X: link(fit.predict(X)), FRAME, "a", tolerance=1e-7)


@pytest.mark.parametrize(
    "build",
    [
        lambda y: (sm.MNLogit(y, EXOG), EXOG),
        lambda y: (sm.MNLogit(y.astype(str), EXOG), EXOG),
        lambda y: (sm.MNLogit(pd.get_dummies(y, dtype=float), EXOG), EXOG),
        lambda y: (OrderedModel(y, EXOG[["a", "b"]]), EXOG[["a", "b"]]),
    ],
)
def test_classes_go_by_their_names(build):
    model, X = build(FRAME["grade"])
    effect = DiceExplainer(model.fit(disp=0, method="bfgs"), X).effect("a", target="high")
    assert effect.quantity == "probability of high"
    assert effect.pdp[-1] > 3 * effect.pdp[0]


def test_the_axis_says_what_is_left_out():
    counts = smf.glm("claims ~ a", FRAME, family=sm.families.Poisson(), exposure=FRAME["years"])
    shifted = FRAME.assign(y=FRAME["claims"] + 3 * (FRAME["kind"] == "u"))
    mixed = smf.mixedlm("y ~ a", shifted, groups="kind")
    quantities = [DiceExplainer(m.fit(), FRAME).effect("a").quantity for m in (counts, mixed)]
    assert quantities == ["prediction per unit of exposure", "prediction without random effects"]


def test_an_offset_brings_the_exposure_back():
    years = FRAME["years"]
    fit = smf.glm("claims ~ a", FRAME, family=sm.families.Poisson(), exposure=years).fit()
    effect = DiceExplainer(fit, FRAME, offset=np.log(years)).effect("a", grid_resolution=3)
    assert effect.quantity == "prediction"
    assert_matches_loop(effect, lambda X: fit.predict(X, exposure=years), FRAME, "a")


@pytest.mark.parametrize("feature", ["a", "kind"])
def test_a_formula_on_its_own_frame_leaves_out_the_rows_that_its_fit_did(feature):
    frame = FRAME.set_axis([f"row {at}" for at in range(150)])
    for column, rows in {"a": [0, 7], "b": [149], "kind": [20], "years": [30]}.items():
        frame.loc[frame.index[rows], column] = None
    fit = smf.ols("claims ~ a * b + kind", frame).fit()
    explainer = DiceExplainer(fit, frame, y=frame["claims"])
    effect = explainer.effect(feature, grid_resolution=3)

    assert frame.index[effect.rows].equals(fit.fittedvalues.index)
    expected = loop_ice(fit.predict, frame.iloc[effect.rows], feature, effect.grid)
    np.testing.assert_allclose(effect.ice, expected)
    assert explainer.subject.dataset.counts(effect.curves.grid).sum() == 146
    assert "4 rows with blanks" in effect.summary()
    assert explainer.partners("a").index.tolist() == ["b"]


def test_a_cox_model_is_shown_a_wrapper_that_works():
    fit = smf.phreg("years ~ a + b", FRAME).fit()
    with pytest.raises(ValueError, match="Pass this instead") as caught:
        DiceExplainer(fit, FRAME)
    effect = DiceExplainer(suggested(caught, fit), FRAME).effect("a", grid=[0, 1])
    np.testing.assert_allclose(
        effect.ice[:, 1] / effect.ice[:, 0], np.exp(np.asarray(fit.params)[0])
    )
