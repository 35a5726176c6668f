"""The report covers the whole model, within bounds, and gives nothing away that is hidden."""

import re
import subprocess
import sys
from html import unescape

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from dice_widget import DiceExplainer, DiceWidget
from dice_widget.analysis.text import HEADLINES
from dice_widget.export.report import contents
from tests.evidence.problems import forest, polynomial, spy, table

X, y = table()
LONG = "<script>$x^$</script> the mean yearly income of the household, before tax, in "


def truth(X):
    a, b, c = (X.iloc[:, at] for at in range(3))
    return 3 * a * np.sign(b) + c


def read(path):
    return path.read_text(encoding="utf-8")


def chapters(page):
    """By the feature's name."""
    found = re.findall(
        r'<section class="dice-chapter"(.*?<span[^>]*>(.*?)</span>.*?)</section>', page, re.S
    )
    return {unescape(name): content for content, name in found}


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    named = X.rename(columns={"a": LONG + "2020", "b": LONG + "2021"})
    return read(DiceExplainer(truth, named).report(tmp_path_factory.mktemp("out") / "r.html"))


def test_it_has_the_model_its_pairs_and_each_feature_that_matters(page):
    assert re.search(r"The PDPs together explain \d+% of this model", page)
    assert re.search(r"Strongest pairs.*2020</a> × <a[^>]*>[^<]*2021</a>", page)
    found = chapters(page)
    assert set(found) == {LONG + "2020", LONG + "2021", "c"}
    for part in ("Misleading", "data:image/png", "Interacts with", "Subgroups", "% of rows"):
        assert part in found[LONG + "2020"]
    assert "<b>Reliable:" in found["c"]


def test_each_card_leads_to_its_own_chapter_and_every_link_somewhere(page):
    cards = re.findall(r'<a href="#([^"]*)"><div class="dice-card".*?dice-title">(.*?)<', page)
    assert len(cards) == 3
    assert all(f'id="{anchor}"' in chapters(page)[unescape(name)] for anchor, name in cards)
    assert set(re.findall(r'href="#(.*?)"', page)) <= set(re.findall(r' id="(.*?)"', page))


def test_it_has_no_script_and_loads_nothing(page):
    assert "&lt;script&gt;$x^$" in page
    assert "<script" not in page
    assert "://" not in page


def test_it_shows_evidence_that_is_at_hand_and_never_refits(tmp_path):
    model = make_pipeline(polynomial()[0], spy()).fit(X, y)
    explainer, calls = DiceExplainer(model, X, y=y), model[-1].calls
    before = read(explainer.report(tmp_path / "r.html", max_features=1))
    assert (len(calls), "noise alone" in before) == (1, False)
    sentence = explainer.evidence("b", 3).sentence
    after = chapters(read(explainer.report(tmp_path / "r.html", max_features=1)))
    assert (len(calls), list(after)) == (1 + 7, ["b"])
    assert sentence in unescape(after["b"])
    assert "how often refits find it" in after["b"]


def test_a_wide_table_is_cut_to_the_features_that_matter_most(tmp_path, monkeypatch):
    monkeypatch.setattr(contents, "_NARROW", 20)
    monkeypatch.setattr(contents, "_SHORTLIST", 10)
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 30))).add_prefix("x")

    def model(X):
        return X.sum(axis=1) + 20 * X["x27"] * X["x11"]  # which have no effect on average

    page = read(DiceExplainer(model, wide).report(tmp_path / "r.html", max_features=2))
    assert set(chapters(page)) == {"x27", "x11"}
    assert page.count('class="dice-card"') == 10
    assert "Not listed: 20 features" in page


def test_a_feature_that_the_model_fails_on_is_named_and_the_rest_are_written(tmp_path):
    def model(X):
        return X["c"] + np.where(X["a"] > X["b"] + 0.5, np.nan, 0)

    page = read(DiceExplainer(model, X[X["a"] < X["b"]]).report(tmp_path / "r.html"))
    assert list(chapters(page)) == ["c"]
    assert "The model returned NaN" in page


def test_the_widget_puts_its_feature_first_and_gives_each_model_a_figure(tmp_path):
    models = {
        "line": make_pipeline(StandardScaler(), LinearRegression()).fit(X, y),
        "trees": make_pipeline(StandardScaler(), forest(random_state=0)).fit(X, y),
    }
    w = DiceWidget(models, X[:100], feature="d", sigma=1.5, panes=["ice"], grid_resolution=10)
    page = read(w.save(tmp_path / "r.html"))
    w.close()
    name, first = next(iter(chapters(page).items()))
    assert (name, first.count("<img"), first.count("dice-verdict")) == ("d", 2, 2)
    assert "line (LinearRegression), trees (ExtraTreesRegressor)" in page
    assert re.search(r"sigma</td><td[^>]*>1.5<", page)
    assert all(int(height) < 500 for height in re.findall(r'<img[^>]* height="(\d+)"', page))


def test_a_hidden_verdict_stays_hidden(tmp_path):
    w = DiceWidget(truth, X, feature="a", show_verdict=False, panes=["pdp"], grid_resolution=10)
    page = read(w.save(tmp_path / "r.html")).partition("</style>")[2]
    w.close()
    assert len(chapters(page)) == 3
    telling = [*HEADLINES.values(), "Interacts with", "Strongest pairs", "hidden pattern", "hides"]
    assert [words for words in telling if words in page] == []


@pytest.mark.parametrize(
    ("name", "keywords", "cause"),
    [("r.pdf", {}, r"end in \.html"), ("r.html", {"max_features": -1}, "max_features")],
)
def test_bad_arguments_are_refused_before_anything_is_written(tmp_path, name, keywords, cause):
    with pytest.raises(ValueError, match=cause):
        DiceExplainer(truth, X).report(tmp_path / name, **keywords)
    assert list(tmp_path.iterdir()) == []


def test_the_explainer_writes_it_without_any_widget_library(tmp_path):
    script = f"""
import sys
import numpy as np
from dice_widget import DiceExplainer
X = np.random.default_rng(0).normal(size=(30, 2))
DiceExplainer(lambda X: X[:, 0], X).report({str(tmp_path / "r.html")!r})
print(sorted({{"anywidget", "bqplot", "ipywidgets", "traitlets"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"[]"
    assert list(chapters(read(tmp_path / "r.html"))) == ["x0"]
