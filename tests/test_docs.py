"""The manual's code runs, its links lead somewhere, and its reference is complete."""

import dataclasses
import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import dice_widget
from dice_widget import DiceExplainer, DiceWidget, Effect, Evidence, Joint, Region
from dice_widget.ui.traits import ALL_PANES, CONTROLS, TABS, TRAITS, Traits

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
INTERNAL = {
    DiceExplainer: set(),
    DiceWidget: {
        "request",
        "chooser",
        "first_feature",
        "stretch",
        "dataset",
        "coloring",
        "setup_instance",
    },
    Effect: {"subject", "curves", "change", "of_rows"},
    Evidence: {"floor"},
    Joint: {"axes", "subject", "output", "scale", "spread", "swept", "swept_interaction"},
    Region: set(),
}


def read(page):
    return page.read_text(encoding="utf-8")


def script_of(page):
    """The page's Python, each line where it stands, so that a traceback points into the page."""
    text, script = read(page), ""
    for block in FENCE.finditer(text):
        if block[1] == "python":
            script += "\n" * (text.count("\n", 0, block.start(2)) - script.count("\n")) + block[2]
    return script


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", read(page)), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def section(title):
    return re.search(rf"^## {title}\n(.*?)^## ", read(ROOT / "docs/api.md"), re.M | re.S)[1]


@pytest.mark.parametrize("page", [*filter(script_of, PAGES)], ids=lambda page: page.name)
def test_the_code_runs(page, tmp_path):
    script = tmp_path / f"{page.name}.py"
    script.write_text(script_of(page), encoding="utf-8")
    environment = os.environ | {"MPLBACKEND": "agg", "PYTHONUTF8": "1"}
    done = subprocess.run(
        [sys.executable, script], cwd=tmp_path, env=environment, capture_output=True, timeout=300
    )
    assert done.returncode == 0, done.stderr.decode()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    links = re.findall(r"(?:\]\(|src=\")([^)\"\s]+)", FENCE.sub("", read(page)))
    assert [link for link in links if "://" not in link and not resolves(page, link)] == []


@pytest.mark.parametrize("kind", INTERNAL, ids=lambda kind: kind.__name__)
def test_the_reference_lists_every_member(kind):
    names = set(vars(kind))
    if kind is DiceWidget:
        names |= {*vars(Traits), *TRAITS, *CONTROLS, *ALL_PANES, *TABS}
        names -= set(inspect.signature(DiceExplainer.effect).parameters) - {"feature"}
    if dataclasses.is_dataclass(kind):
        names |= {field.name for field in dataclasses.fields(kind)}
    public = {name for name in names if not name.startswith("_")} - INTERNAL[kind]
    assert public - set(re.findall(r"`\"?(\w+)", section(kind.__name__))) == set()


@pytest.mark.parametrize("function", [DiceExplainer, DiceExplainer.effect])
def test_the_reference_gives_every_keyword_its_default(function):
    listed = dict(re.findall(r"^\| `(\w+)` \| `(.*?)` \|", section("DiceExplainer"), re.M))
    defaults = {
        name: repr(parameter.default).replace("'", '"')
        for name, parameter in inspect.signature(function).parameters.items()
        if parameter.kind is parameter.KEYWORD_ONLY
    }
    assert {name: listed.get(name) for name in defaults} == defaults


def test_the_reference_names_every_export():
    text = read(ROOT / "docs/api.md")
    assert [name for name in dice_widget.__all__ if name not in text] == []
