"""What was on screen is what a saved notebook shows, wherever it is opened."""

import ipywidgets
import nbformat
import pytest
from nbclient import NotebookClient
from nbconvert import HTMLExporter
from playwright.sync_api import expect

from tests.browser.conftest import SETUP
from tests.browser.driver import Session, notebook_of

SLOW = "lambda X: time.sleep(len(X) / 30_000) or criss_cross(X)"
CELLS = (
    f"{SETUP}\nw = DiceWidget({SLOW}, X, 'x1', panes=['ice']); w",
    "from ipywidgets import HBox, Tab\n"
    "Tab([HBox([DiceWidget(criss_cross, X, 'x3', panes='pdp')])])",
)
IS_VERSION_7 = ipywidgets.__version__.startswith("7.")
#: ipywidgets 7 lets nobody replace this.
BOX_REPR = () if IS_VERSION_7 else ("children=",)
TOGGLE_SAVED_STATE = "@jupyter-widgets/jupyterlab-manager:saveWidgetState"
FREED = """
subjects = [weakref.ref(each.explainer.subject) for each in (w, old)]
def is_freed(reference):
    for _ in range(100):  # a picture that was being drawn lets go a moment later
        gc.collect()
        if reference() is None:
            return True
        time.sleep(0.1)
    return False
"""


def stored(notebook):
    """The description and the PNG of each picture in the file."""
    outputs = (output.get("data", {}) for cell in notebook.cells for output in cell.outputs)
    return [
        (data["text/plain"], data["image/png"].strip()) for data in outputs if "image/png" in data
    ]


def expect_only_pictures(page, notebook):
    images = page.locator(".dice-picture img:visible")
    expect(images).to_have_count(2)
    sources = [f"data:image/png;base64,{png}" for _, png in stored(notebook)]
    assert [image.get_attribute("src") for image in images.all()] == sources
    assert images.first.evaluate("image => image.naturalWidth") >= 700
    expect(page.locator(".dice:visible")).to_have_count(0)
    for words in ("Error displaying widget", "Loading widget", *BOX_REPR):
        expect(page.get_by_text(words).locator("visible=true")).to_have_count(0)


def expect_pictures_in_html(browser, notebook, path):
    path.write_text(HTMLExporter().from_notebook_node(notebook)[0], "utf-8")
    page = browser.new_context(offline=True).new_page()
    page.goto(path.as_uri())
    expect_only_pictures(page, notebook)
    page.context.close()


def test_the_last_finished_state_is_saved(browser, lab_server, tmp_path):
    session = Session(browser, lab_server, notebook_of(*CELLS))
    page, w = session.page, session.widget()
    session.run_all()
    w.choose("feature", "x2")
    session.await_picture("'x2') Misleading")
    session.await_picture("'x3'")
    expect(page.locator(".dice-picture:visible")).to_have_count(0)
    assert session.errors == []
    first = session.save()
    assert "'x2') Misleading" in stored(first)[0][0]
    expect_pictures_in_html(browser, first, tmp_path / "first.html")

    session.reload()
    w.choose("feature", "x1")
    session.await_picture("'x1')")
    session.command(TOGGLE_SAVED_STATE)
    second = session.save()
    assert "widgets" in second.metadata
    assert stored(second)[0][1] != stored(first)[0][1]
    expect_pictures_in_html(browser, second, tmp_path / "second.html")

    session.restart_kernel()
    expect_only_pictures(page, second)

    # The server trusts both files, having saved them.
    for notebook, with_kernel, dead_view in [
        (second, True, ".dice"),
        (first, False, "text=Loading w"),
    ]:
        nbformat.write(notebook, session.path)
        session.reopen(with_kernel=with_kernel)
        page.locator(dead_view).first.wait_for(state="attached")
        expect_only_pictures(page, notebook)
    session.command(TOGGLE_SAVED_STATE)
    session.context.close()


def test_a_batch_run_stores_finished_pictures_and_follows_later_cells(browser, tmp_path):
    notebook = notebook_of(*CELLS, "w.feature = 'x2'")
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    assert "'x2') Misleading" in stored(notebook)[0][0]
    expect_pictures_in_html(browser, notebook, tmp_path / "page.html")


@pytest.mark.skipif(IS_VERSION_7, reason="It cannot restore widgets that change as the page loads.")
def test_a_cell_run_again_after_a_reload_stops_and_frees_its_old_widget(lab):
    lab.run(
        "import gc, weakref\n"
        "calls = []\n"
        "def slow(X): calls.append(1); time.sleep(len(X) / 100); return X.x1"
    )
    w = lab.show("w = old = DiceWidget(slow, X, 'x1'); w")
    expect(w.root.locator(".progress")).to_be_visible()
    lab.reload()
    expect(w.root.locator(".progress")).to_be_visible()
    cell = "w = DiceWidget(criss_cross, X, 'x2'); w"
    expect(lab.show(cell).verdict).to_contain_text("Misleading")
    lab.errors.clear()  # JupyterLab logs some of its own as it reloads
    assert lab.value("old.wait(20)")
    calls = lab.value("len(calls)")
    assert lab.run("time.sleep(0.5)", "len(calls)") == calls

    lab.run(FREED)
    lab.show(cell)
    assert lab.value("(is_freed(subjects[0]), old.comm is None)") == (True, False)  # it has a name
    lab.run("del old")
    lab.show(cell)
    assert lab.value("is_freed(subjects[1])")
