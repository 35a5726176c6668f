"""The panes in JupyterLab: the pointer at arbitrary pixels, narrow windows and what is painted."""

import io
import re

import numpy as np
import pytest
from PIL import Image, ImageColor
from playwright.sync_api import expect

from dice_widget.scene.drawing import palette

PANES = "w._screen.tabs['feature'].columns[None].panes"
_HAS_FITTED = """pane => Math.abs(
    pane.querySelector(".plotarea_background").getAttribute("width") - pane.clientWidth) < 1"""
_ARE_APART = """pane => [...pane.querySelectorAll('.tick:has(text[dy="0.71em"]) line')]
    .map(line => line.getBoundingClientRect().x).sort((a, b) => a - b)
    .every((x, index, all) => !index || x - all[index - 1] > 10.5)"""
#: Lets anywidget's wait for its script run out at once.
_STALL = """() => {
    window.usualTimeout = AbortSignal.timeout;
    AbortSignal.timeout = () => window.usualTimeout.call(AbortSignal, 0);
}"""


def shares(lab, pane, x, y):
    """Where a point in data coordinates lies in a pane."""
    view = f"{PANES}[{pane!r}]"
    return lab.value(f"(float({view}.x.axis.share({x})), float({view}.y.axis.share({y})))")


def painted(w, pane, color, opacity=1.0):
    """How many of a pane's pixels have this colour, laid over white."""
    pixels = np.asarray(Image.open(io.BytesIO(w.pane(pane).screenshot())).convert("RGB"))
    expected = 255 + opacity * (np.array(ImageColor.getrgb(color)) - 255)
    return int((np.abs(pixels - expected).max(axis=2) < 7).sum())


def test_pointing_at_any_pixel_of_a_curve_names_its_row_and_a_click_takes_it(lab):
    w = lab.show(
        "T = pd.DataFrame({'a': np.linspace(0, 1, 20), 'level': np.arange(20.)})\n"
        "w = DiceWidget(lambda T: T.level + 0.1 * T.a, T, feature='a', centered=False); w"
    )
    lab.settle()
    readout = w.root.locator(".dice-readout:visible")
    for row, x in enumerate(np.random.default_rng(0).uniform(0.01, 0.99, 20)):
        at = w.point("ice", *shares(lab, "ice", x, row + 0.1 * x))
        lab.page.mouse.move(at[0], at[1] + (-2, 2)[row % 2])
        expect(readout.locator(".dice-label").first).to_have_text(f"row {row}")
    lab.page.mouse.click(*at)
    expect(w.root.locator(".dice-caption").nth(1)).to_contain_text("row 19")
    for pane, label in [("pdp", "PDP"), ("dice", "rows that rise")]:
        lab.page.mouse.move(*w.point(pane, 0.999, 0.9))
        expect(readout).to_contain_text(re.compile(f"a = 1.*{label}"))
    lab.page.mouse.move(0, 0)
    expect(readout).to_have_count(0)


def test_a_box_that_starts_between_dashes_takes_only_the_marks_in_it(lab):
    w = lab.show(
        "T = X.assign(kind=np.resize(list('abcdefg'), 400))\n"
        "model = lambda T: 5 * (T.kind > 'a') + (T.x1 > 0)\n"
        "w = DiceWidget(model, T, 'kind', centered=False, drag_to_select=True, selection=[1]); w"
    )
    lab.settle()
    w.drag("ice", shares(lab, "ice", 0.44, -0.1), shares(lab, "ice", 1.3, 2))
    expect(w.root).not_to_contain_text("selected")
    w.drag("ice", shares(lab, "ice", 0.44, 5.5), shares(lab, "ice", 1.3, 6.1))
    expect(w.root).to_contain_text("selected rows")
    assert lab.value("w.selection == list(np.flatnonzero(X.x1 > 0))")


def test_a_drag_zooms_and_a_button_comes_back(lab):
    w = lab.show("w = DiceWidget(criss_cross, X, feature='x2'); w")
    lab.settle()
    w.drag("ice", (0.5, 0.5), (0.75, 0.5))
    ticks = w.x_axis("dice").locator(".tick text")
    expect(ticks).to_contain_text(["0.1", "0.2", "0.3", "0.4"])
    assert lab.value("w.zoom") == pytest.approx((0, 0.5), abs=0.03)
    w.press("Zoom out")
    expect(ticks).to_contain_text(["-0.5", "0", "0.5"])


def test_the_pointer_works_on_a_page_that_stalled_as_the_widget_came(lab):
    lab.page.evaluate(_STALL)
    w = lab.show("w = DiceWidget(criss_cross, X, feature='x2'); w")
    lab.settle()
    lab.page.evaluate("AbortSignal.timeout = window.usualTimeout; null")
    w.root.locator(".dice-guide").nth(2).wait_for(state="attached")
    lab.page.mouse.move(*w.point("pdp", 0.5, 0.5))
    expect(w.root.locator(".dice-readout:visible")).to_contain_text("PDP")


def test_three_models_stay_in_view_and_their_labels_apart_in_any_window(lab):
    w = lab.show(
        "T = X.assign(place=np.resize([f'Place {n}' for n in range(28)], 400))\n"
        "model = lambda T: T.place.str[6:].astype(int) * (2 + T.x1)\n"
        "w = DiceWidget(dict.fromkeys('abc', model), T, 'place'); w"
    )
    for width in (780, 480, 300):
        lab.run(f"w.layout.width = '{width}px'")
        lab.settle()
        for index in range(3):
            w.pane("dice", index).scroll_into_view_if_needed()  # bqplot fits only what is in view
            labels = w.pane("dice", index).locator('.tick text[dy="0.71em"]')
            if width > 300:
                expect(labels).to_have_count(28)
            else:
                expect(w.pane("dice", index)).to_contain_text("1 in 2 named")
            for condition in (_HAS_FITTED, _ARE_APART):
                lab.page.wait_for_function(condition, arg=w.pane("dice", index).element_handle())
            assert w.point("dice", 1, 0, index)[0] <= w.root.bounding_box()["x"] + width


def test_a_widget_in_a_hidden_tab_logs_no_error_and_fits_once_it_shows(lab):
    w = lab.show(
        "import ipywidgets\nw = DiceWidget(criss_cross, X, feature='x2'); w.wait()\n"
        "tab = ipywidgets.Tab([ipywidgets.Label('first'), w]); tab"
    )
    w.pane("ice").locator("image").wait_for(state="attached")
    lab.run("w.feature = 'x3'; w.wait(); tab.selected_index = 1")
    lab.settle()
    layer = w.root.locator(".dice-pointer").nth(1).bounding_box()
    area = w.pane("ice").locator(".plotarea_background")
    lab.page.wait_for_function(_HAS_FITTED, arg=w.pane("ice").element_handle())
    expect(area).to_have_attribute("height", "212")
    assert area.bounding_box() == pytest.approx(layer, abs=1)


def test_observed_means_groups_and_evidence_are_painted(lab):
    w = lab.show(
        "from sklearn.tree import DecisionTreeRegressor as Tree\n"
        "y = criss_cross(X) + np.random.default_rng(1).normal(0, 2, 400)\n"
        "w = DiceWidget(Tree(max_depth=5, random_state=0).fit(X, y), X, 'x2', y=y); w"
    )
    lab.settle()
    marks = [("pdp", palette.TEAL, 0.32), ("pdp", palette.RED), ("pdp", palette.LEVELS[0])]
    assert [painted(w, *mark) for mark in marks] == [0, 0, 0]
    floor = w.pane("dice").locator(f'path.line[style*="{_rgb(palette.SLATE)}"]').first
    expect(floor).to_have_count(0)

    w.press("Real or noise?")
    expect(w.root.locator(".dice-evidence")).to_contain_text("real")
    lab.run("w.show_observed = True")
    lab.settle()
    expect(w.pane("pdp").locator(".plotarea_background")).to_have_attribute("height", "140")
    assert painted(w, *marks[0]) > 500
    assert painted(w, *marks[1]) > 100
    assert floor.bounding_box()["height"] > 1

    lab.run("w.show_observed = False; w.color_by = np.where(X.x3 < 0, 'falls', 'rises')")
    expect(w.root).to_contain_text(re.compile(r"falls \(\d+ rows\)"))
    lab.settle()
    assert painted(w, *marks[2]) > 300


def test_a_model_without_skill_has_a_warning_above_its_verdict(lab):
    w = lab.show("w = DiceWidget(criss_cross, X, 'x2', y=np.sin(np.arange(400))); w")
    expect(w.verdict).to_contain_text("Misleading")
    assert w.root.locator(".dice-warning").bounding_box()["y"] < w.verdict.bounding_box()["y"]


def _rgb(color):
    return f"rgb{ImageColor.getrgb(color)}"
