"""What was on screen is what a saved notebook shows, wherever it is opened."""

import base64

import pytest
from nbconvert import HTMLExporter
from playwright.sync_api import expect

from tests.browser.conftest import SETUP
from tests.browser.driver import Session, notebook_of
from tests.browser.servers import serving

SLOW = "lambda X: time.sleep(len(X) / 20_000) or criss_cross(X)"
CELLS = (
    f"{SETUP}\nw = DiceWidget({SLOW}, X, 'x1', panes=['ice']); w",
    "import ipywidgets\n"
    "inner = DiceWidget(criss_cross, X, 'x3', panes=['pdp'])\n"
    "ipywidgets.Tab([ipywidgets.HBox([inner])])",
)


def pictures(page):
    return page.locator(".dice-picture img:visible")


def expect_only_pictures(page, sources):
    expect(pictures(page)).to_have_count(len(sources))
    assert [image.get_attribute("src") for image in pictures(page).all()] == sources
    assert pictures(page).first.evaluate("image => image.naturalWidth") >= 700
    expect(page.locator(".dice:visible")).to_have_count(0)
    for words in ("Error displaying widget", "children="):
        expect(page.get_by_text(words).locator("visible=true")).to_have_count(0)


def stored_pictures(notebook):
    outputs = (output.data for cell in notebook.cells for output in cell.outputs)
    return [data for data in outputs if "image/png" in data]


@pytest.mark.parametrize("saves_widget_state", [False, True])
def test_the_last_finished_state_is_saved(browser, tmp_path, saves_widget_state):
    with serving("lab", tmp_path, saves_widget_state=saves_widget_state) as server:
        session = Session(browser, server, notebook_of(*CELLS))
        page, w = session.page, session.widget()
        session.run_all()
        session.await_picture("'x1'")
        first = stored_pictures(session.save())[0]
        if saves_widget_state:
            session.reload()
        w.choose("feature", "x2")
        w.tick("centered")
        session.await_picture("'x2') Misleading")
        session.await_picture("'x3'")
        expect(pictures(page)).to_have_count(0)
        assert session.errors == [] or saves_widget_state  # JupyterLab logs some as it reloads

        saved = session.save()
        assert ("widgets" in saved.metadata) == saves_widget_state
        pngs = [data["image/png"].strip() for data in stored_pictures(saved)]
        assert pngs[0] != first["image/png"].strip()
        assert base64.b64decode(pngs[0]).startswith(b"\x89PNG")
        sources = [f"data:image/png;base64,{png}" for png in pngs]
        assert len(sources) == 2

        if not saves_widget_state:
            session.restart_kernel()
            expect_only_pictures(page, sources)
            page.screenshot(path="/tmp/widget-restart.png")
            session.save()
        session.reopen_without_kernel()
        # Until it has looked for the widgets, JupyterLab has no error to hide.
        page.wait_for_function("!document.body.textContent.includes('Loading widget')")
        page.wait_for_timeout(4000)
        page.screenshot(path=f"/tmp/widget-reopen{saves_widget_state}.png")
        expect_only_pictures(page, sources)
        session.context.close()

    (tmp_path / "page.html").write_text(HTMLExporter().from_notebook_node(saved)[0], "utf-8")
    page = browser.new_context(offline=True).new_page()
    page.goto((tmp_path / "page.html").as_uri())
    expect_only_pictures(page, sources)
    page.context.close()
