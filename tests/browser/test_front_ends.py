"""Notebook 7, Voilà, and the report."""

import pytest
from playwright.sync_api import expect

from tests.browser.driver import Session, notebook_of
from tests.browser.servers import serving

NAME = "<b>$x$</b>"
CELL = f"""
import numpy as np, pandas as pd
from dice_widget import DiceWidget
X = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (300, 3)), columns=["a", {NAME!r}, "c"])
w = DiceWidget(lambda X: X["a"] * X[{NAME!r}] + X["c"], X, "a")
w
"""


@pytest.mark.parametrize("kind", ["notebook", "voila"])
def test_the_widget_is_live(browser, tmp_path, kind):
    with serving(kind, tmp_path) as server:
        session = Session(browser, server, notebook_of(CELL))
        if kind == "notebook":
            session.run_all()
        w = session.widget()
        expect(w.verdict).to_contain_text("Misleading")
        expect(w.root.locator(".bqplot")).to_have_count(3)
        expect(w.root.locator(".dice-partner .dice-name")).to_have_text([NAME])
        session.errors.clear()  # Voilà asks the network for icons as it loads

        before = w.drawings()
        w.choose("feature", "c")
        w.await_change("ice", before["ice"])
        expect(w.verdict).to_contain_text("Reliable")
        assert session.errors == []
        session.close()


def test_the_report_shows_with_the_network_off(browser, tmp_path):
    variables = {}
    exec(CELL, variables)
    report = variables["w"].save(tmp_path / "report.html")
    variables["w"].close()

    page = browser.new_context(offline=True).new_page()
    page.goto(report.as_uri())
    expect(page.locator(".dice-partner .dice-name").first).to_have_text(NAME)
    expect(page.locator(".dice-card image")).to_have_count(3)
