import base64
import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image
from sklearn.ensemble import RandomForestRegressor

from dice_widget import DiceExplainer, DiceWidget
from tests.ui.probes import criss_cross, table

X = table()
EFFECT = DiceExplainer(criss_cross, X).effect("x2")


def line(ax, name):
    return next(each for each in ax.lines if each.get_gid() == name).get_ydata()[:100]


def test_the_figure_draws_the_effect_under_its_verdict():
    figure = EFFECT.plot(show_ale=True, selection=[0, 1])
    top, middle, bottom = figure.axes
    np.testing.assert_array_equal(line(top, "pdp"), EFFECT.pdp)
    np.testing.assert_array_equal(line(top, "ale"), EFFECT.ale)
    np.testing.assert_allclose(line(middle, "selected"), EFFECT.ice[:2].mean(axis=0))
    assert top.get_xlim() == middle.get_xlim() == bottom.get_xlim()
    assert " ".join(figure.texts[0].get_text().split()) == EFFECT.summary()


@pytest.mark.parametrize("count", [1, 3])
def test_it_draws_on_the_users_axes(count):
    figure = Figure()
    axes = figure.subplots(count)
    assert EFFECT.plot(axes) is figure
    assert len(figure.axes) == count
    assert len(figure.axes[count // 2].images) == 1


def test_too_few_axes_are_an_error():
    with pytest.raises(ValueError, match="one Axes for each"):
        EFFECT.plot(Figure().subplots(2))


def test_all_text_lies_inside_the_figure():
    long = X.assign(kind=[f"$a^b$ a rather long level, number {n % 9}" for n in range(400)])
    explainer = DiceExplainer(lambda X: 1e5 * X["x1"] * X["kind"].str[-1].astype(int), long)
    for feature in ("kind", "x1"):
        figure = explainer.effect(feature).plot(color_by="kind", show_ale=True, selection=[1, 2])
        figure.draw_without_rendering()
        box = figure.get_tightbbox()
        assert (
            min(box.x0, box.y0, figure.get_figwidth() - box.x1, figure.get_figheight() - box.y1)
            >= 0
        )


def test_the_cell_carries_a_picture_beside_the_live_view():
    w = DiceWidget({"a": criss_cross, "b": criss_cross}, X)
    w.wait()
    bundle = w._repr_mimebundle_()
    assert bundle["application/vnd.jupyter.widget-view+json"]["model_id"] == w.model_id
    w.close()
    picture = Image.open(io.BytesIO(base64.b64decode(bundle["image/png"])))
    assert picture.width > picture.height > 400
    assert len(picture.getcolors(10**6)) > 100


def test_the_live_view_outlasts_a_picture_that_fails(monkeypatch):
    w = DiceWidget(criss_cross, X)
    w.wait()
    monkeypatch.setattr(Figure, "savefig", None)
    bundle = w._repr_mimebundle_()
    assert "application/vnd.jupyter.widget-view+json" in bundle
    assert "has no picture. TypeError" in bundle["text/html"]
    w.close()


def test_a_gradual_interaction_is_drawn_above_its_noise_floor():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(-1, 1, (1200, 3)), columns=["sun", "water", "feed"])
    y = 5 * X.sun + 5 * X.water * X.feed + rng.normal(0, 2.5, len(X))
    forest = RandomForestRegressor(25, random_state=0).fit(X, y)
    evidence = DiceExplainer(forest, X, y=y).evidence("water", refits=4)
    assert evidence.interacts
    narrow = np.mean(evidence.effect.dice_std > evidence.noise_floor)
    ax = evidence.plot().axes[2]
    [floor] = [line.get_ydata() for line in ax.lines if line.get_gid() == "noise floor edge"]
    [area] = [patch for patch in ax.patches if patch.get_gid() == "spread"]
    assert np.mean(area.get_path().vertices[:100, 1] > floor[:100]) > narrow + 0.1
    assert "over 40% of the axis" in ax.get_title("left")
