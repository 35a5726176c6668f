"""The course runs, is stored with its pictures, and says only what is true."""

import ast
import re
from pathlib import Path

import nbformat
import pytest

from notebooks.execute import COURSE, WIDGET_VIEW, execute, strip

CLAIMS = str(Path(__file__).with_name("course_claims.py"))


def prose(notebook):
    return "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")


def shown(notebook):
    return [
        data
        for cell in notebook.cells
        for out in cell.get("outputs", [])
        if (data := out.get("data"))
    ]


def widgets(notebook):
    return [data for data in shown(notebook) if data["text/plain"].startswith("DiceWidget(")]


@pytest.fixture(scope="module", params=COURSE, ids=lambda path: path.stem)
def path(request):
    return request.param


@pytest.fixture(scope="module")
def stored(path):
    return nbformat.read(path, as_version=4)


@pytest.fixture(scope="module")
def run(path, tmp_path_factory):
    """The notebook run afresh, and the judgement on each of its claims."""
    notebook = nbformat.read(path, as_version=4)
    check = f"""
import runpy
print(runpy.run_path({CLAIMS!r})["judge"]({COURSE.index(path)}, globals()))
"""
    notebook.cells.append(nbformat.v4.new_code_cell(check))
    execute(notebook, tmp_path_factory.mktemp(path.stem))
    return notebook, ast.literal_eval(notebook.cells.pop().outputs[-1].text)


def test_every_claim_holds(run):
    _, claims = run
    assert [quotation for quotation, holds in claims if not holds] == []


def test_the_claims_quote_the_text_and_cover_all_its_numbers(run):
    notebook, claims = run
    text = prose(notebook)
    assert [quotation for quotation, _ in claims if quotation not in text] == []
    for quotation, _ in claims:
        text = text.replace(quotation, "")
    without_links_and_numbering = re.sub(r"\]\(.*?\)|\*\*\d\.\*\*", "", text)
    assert re.findall(r".{0,20}\d.{0,20}", without_links_and_numbering) == []


def test_it_runs_without_warnings(run):
    outputs = [out for cell in run[0].cells for out in cell.get("outputs", [])]
    assert [out.text for out in outputs if out.get("name") == "stderr"] == []


def test_widgets_are_live_and_leave_only_a_picture_when_stripped(run):
    notebook = nbformat.from_dict(run[0])
    assert sum(WIDGET_VIEW in data for data in shown(notebook)) == len(widgets(notebook))
    strip(notebook)
    assert {*map(frozenset, widgets(notebook))} == {frozenset({"text/plain", "image/png"})}


def test_it_is_stored_with_every_picture(stored, run):
    assert ["image/png" in data for data in widgets(stored)] == [True] * len(widgets(run[0]))


def test_it_is_stored_without_widget_state_or_timings(stored):
    assert "widgets" not in stored.metadata
    assert not any(WIDGET_VIEW in data for data in shown(stored))
    assert not any("execution" in cell.metadata for cell in stored.cells)


def test_it_has_goals_and_folded_answers_and_its_links_resolve(stored, path):
    text = prose(stored)
    assert "You will learn to" in stored.cells[0].source
    assert text.count("<details>") == len(re.findall(r"^\*\*\d\.\*\*", text, re.M)) > 0
    assert [to for to in re.findall(r"\]\((.*?)\)", text) if not (path.parent / to).exists()] == []
