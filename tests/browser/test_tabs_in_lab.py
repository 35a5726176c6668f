"""The Overview and Pair tabs, in JupyterLab."""

import re

import pytest
from playwright.sync_api import expect

_SIZES = "line => [line.getBBox().width, line.getBBox().height]"


def test_a_value_is_read_from_a_pair_and_the_ranking_opens_another(lab):
    w = lab.show(
        "w = DiceWidget(lambda X: 9 * X.x1 + X.x1 * X.x2 + 3 * X.x2 * X.x3, X, feature='x1', "
        "tab='pair'); w"
    )
    lab.settle()
    expect(w.root.locator(".dice-color-bar .dice-zero")).to_be_visible()
    lab.page.mouse.move(*w.point("pair", 0.83, 0.27))
    readout = w.root.locator(".dice-readout")
    expect(readout).to_contain_text("average prediction")
    x1, x2, value = map(float, re.findall(r"[=n]\s*(-?[\d.]+)", readout.inner_text())[:3])
    assert [x1, x2] == pytest.approx([0.66, -0.46], abs=0.06)
    assert value == pytest.approx(
        9 * x1 + x1 * x2 + 3 * x2 * lab.value("float(X.x3.mean())"), abs=0.1
    )

    expect(w.root.locator(".dice-ranking .dice-names").first).to_have_text("x2×x3")
    before = w.drawings()["pair"]
    w.root.get_by_title("Open x2 × x3").click()
    w.await_change("pair", before)
    expect(w.x_axis("pair").locator(".axislabel")).to_have_text("x2")
    expect(w.root.locator(".dice-ranked.dice-current")).to_contain_text("x3")


def test_a_number_and_two_levels_are_lines_or_a_map(lab):
    w = lab.show(
        "w = DiceWidget(lambda X: X.x1 * X.x3, X.assign(x3=X.x3 > 0), feature='x1', tab='pair'); w"
    )
    lab.settle()
    area = w.pane("pair").locator(".plotarea_background").bounding_box()
    lines = w.pane("pair").locator(".curve .line").all()
    sizes = [line.evaluate(_SIZES) for line in lines]
    heights = sorted(height for width, height in sizes if width > 0.9 * area["width"])
    assert heights[0] < 1
    assert heights[-1] > 0.8 * area["height"]
    expect(w.root.locator(".dice-color-bar")).to_have_count(0)

    w.tick("pair_as_lines")
    expect(w.root.locator(".dice-color-bar")).to_be_visible()
    expect(w.pane("pair").locator("image")).to_be_visible()


def test_a_level_that_stops_short_goes_on_dashed(lab):
    w = lab.show(
        "short = X.assign(x3=(X.x3 > 0) & (X.x1 < 0))\n"
        "w = DiceWidget(lambda X: X.x1 * X.x3, short, feature='x1', tab='pair'); w"
    )
    lab.settle()
    expect(w.root).to_contain_text("no such rows")
    assert w.pane("pair").locator(".plotarea_background").bounding_box()["height"] > 300
    assert lab.errors == []


def test_the_additivity_heads_the_overview_once_a_student_asks(lab):
    w = lab.show(
        "w = DiceWidget(lambda X: X.x1 + 2 * X.x2 * X.x3, X, tabs=['overview'], "
        "show_verdict=False); w"
    )
    expect(w.root.locator(".dice-card")).to_have_count(3)
    expect(w.root).not_to_contain_text("Misleading")
    w.press("Show the verdict")
    expect(w.verdict).to_contain_text("The PDPs together explain")
    share = int(re.search(r"(\d+)% of this model", w.verdict.inner_text())[1])
    assert share == pytest.approx(100 * 3 / 7, abs=6)  # the variances are 1/3 and 4/9
    expect(w.root.locator(".dice-card").first).to_contain_text("Misleading")


def test_long_names_break_no_number_and_cut_no_threshold(lab):
    w = lab.show(
        "long = X.add_suffix('_a_very_long_name' * 3) * 1234.567\n"
        "w = DiceWidget(lambda X: X.iloc[:, 0] * ((X.iloc[:, 1] > 100) & (X.iloc[:, 2] > -200)), "
        "long, feature=0); w"
    )
    lab.settle()
    rules = w.root.locator(".dice-rule")
    assert rules.count() >= 4
    fits = "e => e.scrollHeight <= e.clientHeight + 2 && e.scrollWidth <= e.clientWidth + 1"
    assert all(rule.evaluate(fits) for rule in rules.all())

    lab.run("w.row = 3")
    values = w.root.locator(".dice-record .dice-value")
    expect(values).to_have_count(3)
    lines = (
        "e => { const r = new Range(); r.selectNodeContents(e); return r.getClientRects().length }"
    )
    assert [value.evaluate(lines) for value in values.all()] == [1, 1, 1]
