"""The widget in JupyterLab, used with the pointer."""

import re
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

from tests.browser.driver import Session

FIRST_NOTEBOOK = Path(__file__).parents[2] / "notebooks" / "01_pdp_ice_dice.ipynb"


def test_every_control_of_the_first_notebook(browser, lab_server):
    session = Session(browser, lab_server, nbformat.read(FIRST_NOTEBOOK, 4))
    session.run_all()
    w = session.widget()
    expect(w.verdict).to_contain_text("Partly reliable")
    expect(session.widget(1).verdict.first).to_contain_text("link")
    expect(w.root.locator(".bqplot")).to_have_count(3)
    assert w.root.bounding_box()["height"] <= 640  # what a 1280 × 800 window leaves a notebook
    w.root.scroll_into_view_if_needed()
    edges = {tuple(w.point(pane, side, 0)[0] for side in (0, 1)) for pane in ("pdp", "ice", "dice")}
    assert len(edges) == 1

    w.press("More")
    steps = [
        (lambda: w.choose("feature", "worst texture"), "feature", "worst texture", "pdp ice dice"),
        (lambda: w.choose("target", "malignant"), "target", "malignant", "pdp ice"),
        (lambda: w.press("log-odds"), "scale", "link", "pdp ice dice"),
        (lambda: w.slide("grid_resolution", 1 / 3), "grid_resolution", 50, "pdp ice dice"),
        (lambda: w.slide("percentiles", 0.2), "percentiles", (0.2, 1), "pdp ice dice"),
        (lambda: w.slide("window", 1), "window", 0.5, "ice dice"),
        (lambda: w.slide("window", 0), "window", "step", "ice dice"),
        (lambda: w.slide("sigma", 1), "sigma", 3, "ice"),
        (lambda: w.tick("centered"), "centered", True, "ice"),
        (lambda: w.choose("color_by", "worst radius"), "color_by", "worst radius", "pdp ice"),
        (lambda: w.tick("show_ale"), "show_ale", True, "pdp"),
        (lambda: w.tick("show_slopes"), "show_slopes", True, "ice"),
    ]
    for act, trait, value, panes in steps:
        before = w.drawings()
        act()
        for pane in panes.split():
            w.await_change(pane, before[pane])
        assert session.value(f"w.{trait}") == pytest.approx(value, abs=0.04)
        session.settle()
        if "pdp" not in panes:
            assert w.drawings()["pdp"] == before["pdp"]
    assert session.errors == []
    session.close()


def test_brushing_a_range_ranks_the_partners_for_it(lab):
    w = lab.show(
        "w = DiceWidget(lambda X: X.x1.clip(upper=0) * X.x2 + X.x1.clip(0) * X.x3, X, 0); w"
    )
    partners = w.root.locator(".dice-partner .dice-name")
    expect(partners).to_have_count(2)
    w.drag("dice", (0.6, 0.5), (0.95, 0.5))
    expect(partners).to_have_text(["x3"])
    assert lab.value("w.between") == pytest.approx((0.18, 0.81), abs=0.08)

    w.press("Use the whole axis")
    expect(partners).to_have_count(2)
    w.press("More")
    w.slide("between", 0.4, handle=1)
    expect(partners).to_have_text(["x2"])


def test_a_partner_colours_and_a_subgroup_selects(lab):
    w = lab.show("w = DiceWidget(criss_cross, X, feature='x2'); w")
    expect(w.root.locator(".dice-subgroup")).to_have_count(2)
    before = w.drawings()
    w.root.get_by_title("Colour the curves by x3").click()
    w.await_change("ice", before["ice"])
    expect(w.root.locator(".dice-caption").nth(1)).to_contain_text("x3:")

    w.root.get_by_title(re.compile("Select the rows where x3 <")).click()
    expect(w.root).to_contain_text("rows selected")
    assert lab.value("w.selection == list(np.flatnonzero(X.x3 < 0))")
    w.press("Clear")
    expect(w.root).not_to_contain_text("rows selected")


def test_hovering_and_clicking_show_a_row(lab):
    w = lab.show("w = DiceWidget(lambda X: X.x1 * X.x2, X, feature='x1'); w")
    expect(w.verdict).to_contain_text("Misleading")
    lab.page.mouse.move(*w.point("ice", 0.7, 0.6))
    lab.page.mouse.move(*w.point("ice", 0.9, 0.75), steps=12)
    hovered = w.root.get_by_text(re.compile(r"^row \d+$"))
    expect(hovered).to_be_visible()
    lab.page.mouse.move(0, 0)
    expect(hovered).to_be_hidden()

    lab.page.mouse.click(*w.point("ice", 0.9, 0.25))
    expect(w.root.locator(".dice-record")).to_contain_text("x2")
    assert -0.9 < lab.value("float(X.x2[w.row])") < -0.4
    w.press("Close")
    expect(w.root.locator(".dice-record")).to_have_count(0)


def test_a_dragged_selection_follows_to_the_overview_and_back(lab):
    w = lab.show("w = DiceWidget(criss_cross, X, feature='x2'); w")
    expect(w.verdict).to_contain_text("Misleading")
    w.press("Drag to select")
    lab.settle()
    w.drag("ice", (0.85, 0.7), (0.95, 0.98))
    expect(w.root).to_contain_text("rows selected")
    assert lab.value("w.selection == list(np.flatnonzero(X.x3 >= 0))")

    w.press("Overview")
    cards = w.root.locator(".dice-card")
    expect(cards).to_have_count(3)
    expect(cards.first.locator("path")).to_have_count(3)  # band, PDP and the selection's PDP
    w.control("search").locator("input").fill("3")
    expect(cards).to_have_count(1)
    w.root.get_by_title("Open x3").click()
    expect(w.x_axis("dice").locator(".axislabel")).to_have_text("x3")
    expect(w.root).to_contain_text("selected rows")


def test_the_pair_tab(lab):
    w = lab.show("w = DiceWidget(lambda X: X.x1 * X.x3 + X.x2 + X.x1, X, 0); w")
    w.press("Pair")
    expect(w.x_axis("pair").locator(".axislabel")).to_have_text("x1")
    expect(w.pane("pair")).to_contain_text("x3")
    before = w.drawings()
    w.tick("show_interaction")
    w.await_change("pair", before["pair"])
    w.choose("other", "x2")
    expect(w.verdict).to_contain_text("No interaction")


def test_two_models_stand_side_by_side(lab):
    w = lab.show("w = DiceWidget({'crossed': criss_cross, 'plain': lambda X: X.x2}, X); w")
    w.choose("feature", "x2")
    expect(w.verdict).to_have_text([re.compile("crossed Misleading"), re.compile("plain Reliable")])
    left, right = w.point("ice", 1, 0), w.point("ice", 0, 0, index=1)
    assert left[0] < right[0]
    assert left[1] == right[1]


def test_names_and_levels_appear_as_typed(lab):
    names = ["<b>bold</b>", "$x^2$ & $y$", "年齢"]
    levels = ["$a$", "<img src=x>", "東京"]
    w = lab.show(
        f"names, levels = {names}, {levels}\n"
        "T = pd.DataFrame(dict(zip(names, [levels * 60, X.x1[:180], X.x2[:180]])))\n"
        "model = lambda T: (T[names[0]] == levels[1]) * T[names[1]] + T[names[2]] / 9\n"
        "w = DiceWidget({'<i>m</i>': model}, T, 0, color_by=names[2]); w"
    )
    expect(w.root.locator(".dice-partner .dice-name")).to_have_text([names[1]])
    assert sorted(w.x_axis("dice").locator(".tick text").all_text_contents()) == levels
    expect(w.x_axis("dice").locator(".axislabel")).to_contain_text(names[0])
    expect(w.root).to_contain_text("年齢:")
    expect(w.verdict).to_contain_text("<i>m</i>")
    w.choose("feature", names[1])
    expect(w.root.locator(".dice-rule").filter(has_text=levels[1]).first).to_contain_text(names[0])
    w.press("Overview")
    expect(w.root.locator(".dice-card")).to_have_count(3)
    assert sorted(w.root.locator(".dice-card > :first-child").all_text_contents()) == sorted(names)
    expect(w.root.locator("img, mjx-container, .dice-name b")).to_have_count(0)


def test_a_slow_model_is_provisional_and_can_be_cancelled(lab):
    w = lab.show("w = DiceWidget(lambda X: time.sleep(len(X) / 1000) or X.x1 * X.x2, X); w")
    expect(w.verdict).to_contain_text("Provisional")
    expect(w.root.locator(".progress")).to_be_visible()
    w.press("Cancel")
    expect(w.root.get_by_role("button", name="Resume")).to_be_visible()
    assert lab.value("w.wait(20)")


def test_a_narrow_window_drops_the_side_column_below(lab):
    w = lab.show("w = DiceWidget(criss_cross, X, feature='x2', layout={'width': '520px'}); w")
    expect(w.root.locator(".dice-subgroup")).to_have_count(2)
    assert w.root.locator(".dice-side").bounding_box()["y"] > w.point("dice", 0, 0)[1]
    assert w.root.evaluate("root => root.scrollWidth <= root.clientWidth")
