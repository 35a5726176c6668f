import io

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image
from scipy import ndimage

from dice_widget import DiceExplainer, DiceWidget
from dice_widget.export.figure import rendered
from tests.ui.probes import criss_cross, table, words

X = table()


def test_every_dot_of_a_pair_is_drawn():
    joint = DiceExplainer(lambda X: 0 * X["x1"], X).joint("x1", "x2", grid_resolution=15)
    figure = joint.plot(show_interaction=True)
    grey = np.asarray(Image.open(io.BytesIO(rendered(figure, "png", 200))).convert("L"))
    left, bottom, right, top = (2 * figure.axes[0].bbox.extents).astype(int)
    plot = grey[len(grey) - top + 3 : len(grey) - bottom - 3, left + 3 : right - 3]
    assert ndimage.label(plot < 120)[1] == np.count_nonzero(joint.density)


def test_a_pair_is_drawn_on_the_users_axes_with_its_colour_bar():
    joint = DiceExplainer(criss_cross, X).joint("x2", "x3", grid_resolution=8)
    figure = Figure()
    ax = figure.add_subplot()
    assert joint.plot(ax) is figure
    assert (ax.get_xlabel(), ax.get_ylabel(), len(ax.images)) == ("x2", "x3", 1)
    bar = figure.axes[1]
    assert bar.get_ylim() == pytest.approx((joint.pdp.min(), joint.pdp.max()))
    assert [line.get_ydata()[0] for line in bar.lines] == [0]
    with pytest.raises(TypeError, match="one matplotlib Axes"):
        joint.plot([ax, ax])


def test_a_pair_is_drawn_as_lines():
    flagged = X.assign(x3=X["x3"] > 0)
    joint = DiceExplainer(lambda X: X.x1 * X.x3, flagged).joint("x1", "x3", grid_resolution=8)
    lines = {line.get_gid(): line.get_ydata()[:8] for line in joint.plot().axes[0].lines}
    np.testing.assert_allclose([lines["level 0"], lines["level 1"]], joint.pdp.T)
    assert joint.plot(pair_as_lines=False).axes[0].images


@pytest.mark.parametrize(
    ("tab", "phrases"),
    [
        ("overview", ["PDPs together explain", "Misleading", "hidden pattern", "selected rows"]),
        ("pair", ["Strong interaction", "Strongest pairs", "x2 × x3", "strongest partner", "rows"]),
    ],
)
def test_a_figure_says_what_the_screen_does(tmp_path, tab, phrases):
    w = DiceWidget(criss_cross, X, feature="x2", tab=tab, selection=range(50))
    svg = w.save(tmp_path / "a.svg").read_text(encoding="utf-8")
    assert [each for each in phrases if each not in svg or each not in words(w)] == []
    w.close()
