"""The course runs, is stored with its pictures, and says only what is true.

Each `*_claims` function yields pairs of a quotation and whether it holds. It runs in its notebook's
kernel after the last cell, and its parameters are the notebook's variables.
"""

import ast
import inspect
import re
from pathlib import Path

import nbformat
import numpy as np
import pytest

from notebooks.execute import COURSE, WIDGET_VIEW, execute, strip


def near(value, stated, within):
    return np.all(np.abs(np.asarray(value) - stated) <= within)


def after(widget, **traits):
    """The effect that a student sees after using some controls."""
    for name, value in traits.items():
        setattr(widget, name, value)
    return widget.effect


def fall(curves):
    return curves[..., 0] - curves[..., -1]


def width(effect):
    return (effect.upper - effect.lower).mean()


def slope(effect, curve):
    return np.polyfit(effect.grid, curve, 1)[0]


def pdp_ice_dice_claims(X, view, w, w_logistic, by_hand):
    e, overview = w.effect, w.explainer.overview(**view)
    yield "569 breast tumours by six measurements", X.shape == (569, 6)
    yield "from 0 to 1", near(X.min(), 0, 1e-12) and near(X.max(), 1, 1e-12)
    yield "from about 0.76 to about 0.25", near(e.pdp[[0, -1]], [0.76, 0.25], 0.02)
    yield "peaks at a worst radius near 0.33", near(e.grid[e.dice_std.argmax()], 0.33, 0.02)
    yield "the shading marks", any(low < 0.33 < high for low, high in e.unreliable_ranges)
    steepness = -e.dice[:, e.dice_std.argmax()]
    yield "some lines plunge and others hardly move", steepness.min() < steepness.max() / 10
    yield "names the features involved", len(w.explainer.partners(e.feature, **view)) > 1
    yield "hides about 18%", near(e.missed_share, 0.18, 0.015)
    yield "rows unlike the data", "unlike the data" in e.summary()
    yield "value at a worst radius of 0.3", near(by_hand, np.interp(0.3, e.grid, e.pdp), 0.01)

    bent, straight = w_logistic.effect, after(w_logistic, scale="link")
    yield "hides about 21%", near(bent.missed_share, 0.21, 0.01)
    yield "no less than for the forest", bent.missed_share >= e.missed_share
    yield "the verdict differs", (e.verdict, bent.verdict) == ("partial", "link-only")
    yield "straight and parallel", np.ptp(straight.dice) < 1e-9
    yield "the band closes", width(straight) < 1e-9

    falls, high = fall(e.ice), X["worst concave points"].rank(pct=True) > 0.75
    yield "falls by about 0.5", near(fall(e.pdp), 0.5, 0.03)
    yield "more than 0.75 and others by less than 0.2", falls.max() > 0.75 > 0.2 > falls.min()
    yield "Those with high values", falls[high].mean() < falls[~high].mean() / 1.5
    yield "already takes them for malignant", e.ice[high, 0].mean() < 0.5
    yield "stays *partly reliable*", after(w, scale="link").verdict == "partial"
    yield "Worst radius has the largest importance", overview.index[0] == "worst radius"
    yield "hides more than half", overview.verdict["worst texture"] == "misleading"


def flat_pdp_claims(X, w, regions):
    e, overview = w.effect, w.explainer.overview()
    yield "2,000 made-up patients", len(X) == 2000
    yield "About half of the curves rise", near((fall(e.ice) < 0).mean(), 0.5, 0.05)
    yield "their average goes nowhere", np.ptp(e.pdp) < np.abs(fall(e.ice)).mean() / 10
    yield "hides over 95%", e.missed_share > 0.95
    yield "largest importance of all five", (overview.index[0], len(overview)) == ("dose", 5)
    yield "first entry", w.explainer.partners("dose").index[0] == "marker"
    low, high = regions
    above = X.index.isin(high.rows) == (X["marker"] > 0.5)
    yield "when the marker is above 0.5", above.mean() > 0.99
    yield "adds about 1", near(slope(e, high.effect.pdp), 1, 0.15)
    yield "takes away about 1", near(slope(e, low.effect.pdp), -1, 0.15)

    shoes = after(w, feature="shoe size")
    yield "is flat too", np.ptp(shoes.pdp) < e.importance / 10
    yield "less than a tenth of that of dose", shoes.importance < e.importance / 10
    sorted_well = (X["quick test"] > 0.5) == (fall(e.ice) < 0)
    yield "sorts them nearly as well", sorted_well.mean() > 0.9
    yield "correlation above 0.9", X["quick test"].corr(X["marker"]) > 0.9
    yield "hardly changes a curve", w.explainer.partners("dose").share.get("quick test", 0) < 0.05
    marker = after(w, feature="marker")
    spike = marker.grid[marker.dice_std > marker.dice_std.max() / 5]
    yield "One spike, near 0.5", near(spike, 0.5, 0.06)
    yield "up for a high dose", np.corrcoef(X["dose"], -fall(marker.ice))[0, 1] > 0.9
    yield "H² is above 0.9", w.explainer.joint("dose", "marker").h2 > 0.9


def reading_the_band_claims(w, w_step, w_both, widths):
    e, step = w.effect, w_step.effect
    yield "two standard deviations", near(e.upper - e.pdp, 2 * e.change_std, 1e-12)
    inside = (e.lower <= e.ice) & (e.ice <= e.upper)
    yield "less than a tenth of all ICE points", inside.mean() < 0.1
    yield "that window and 1,000 points", (step.window, len(step.grid)) == ("step", 1000)
    yield "the band has gone", width(step) < width(e) / 10
    shrunk = widths["one step"][1000] / widths["one step"][50]
    yield "From 50 to 1,000 points the one-step band shrinks to about a tenth", 0.08 < shrunk < 0.12
    yield "default window is 5% of the axis", e.window == 0.05
    yield "stays near 0.08", near(widths["5% of the axis"], 0.08, 0.008)
    forest, logistic = w_both.effects.values()
    yield "no band at all in log-odds", width(logistic) < 1e-9 < 0.1 < width(forest)
    yield "the widget cuts it off", e.ice.max() == 1 and np.isfinite(forest.ice).all()
    w_both.scale = "response"
    yield "both have a band", min(map(width, w_both.effects.values())) > 0.05

    wide = after(w, window=0.2)
    yield "from 5% to 20%", wide.window == 4 * e.window
    yield "nearly three times", 2.6 < width(wide) / width(e) < 3.05
    yield "under a third of its height", wide.dice_std.max() < e.dice_std.max() / 3
    yield "Neither control enters it", after(w, sigma=1).missed_share == e.missed_share
    narrow, usual = after(w, window=0.01, grid_resolution=20), after(w, window=0.05)
    yield (
        "**window** to 1% and **grid points** to 20. Then raise the window to 5%",
        near(narrow.upper, usual.upper, 1e-12),
    )
    steps = np.diff(usual.grid) / np.ptp(usual.grid)
    yield "With 20 points one grid step is already more than 5%", steps.min() > 0.05


def correlated_features_claims(X, plain, quirky, w, tumours, w_three, explain):
    simple, odd = w.effects.values()
    five = X["rooms"] == 5
    yield "area at 40 m²", odd.grid[0] < 40 < odd.grid[-1]
    yield "is under 110 m²", X["area"][five].min() >= 110
    yield "could tell the two apart", plain(X).equals(quirky(X))
    yield "rent *falls* as small flats get larger", (np.diff(odd.pdp[odd.grid < 60]) < 0).all()
    yield "would get cheaper", (quirky(X.assign(area=X["area"] + 1)) > quirky(X)).all()
    yield "more than half, all along the axis", odd.support.max() < 0.5
    yield "climbs by 10 per m²", near([slope(e, e.ale) for e in (simple, odd)], 10, 1e-6)
    yield "coincides with the PDP", near(simple.ale, simple.pdp, 1e-6)
    sizes = tumours[["worst radius", "worst perimeter", "worst area"]]
    yield "correlation above 0.97", sizes.corr().min(axis=None) > 0.97
    yield "falls by less than 0.3", 0 < fall(w_three.effect.pdp) < 0.3
    yield "about three quarters", near(w_three.effect.support.mean(), 0.25, 0.06)

    yield "verdict is *reliable*", simple.verdict == "reliable"
    yield "the same purple area", np.array_equal(simple.support, odd.support)
    yield "The five-room flats", odd.ice[five, 0].min() > odd.ice[~five, 0].max()
    right = odd.grid >= X["area"][five].min()
    yield "the same as under the plain model", near(odd.ice[:, right], simple.ice[:, right], 1e-9)
    alone = explain(["worst radius", "worst texture"]).effect
    yield "falls by more than 0.9", fall(alone.pdp) > 0.9
    yield "most rows are realistic", alone.support.min() > 0.5
    w.feature = "rooms"
    gaps = np.subtract(*(np.diff(e.ale) for e in w.effects.values()))
    yield "No. The smallest step is a whole room", np.abs(gaps).max() > 10


def your_own_data_claims(model, X_test, y_test, overview, w, w_prepaid, w_channel):
    e, importance = w.effect, overview.importance
    guessing = np.mean(y_test == "kept")
    yield "better than always guessing", model.score(X_test, y_test) > guessing + 0.05
    yield "little use of room code", importance[["room code", "arrival"]].max() < e.importance / 10
    yield "Days ahead and prepaid matter most", {*overview.index[:2]} == {"days ahead", "prepaid"}
    partners = w.explainer.partners("days ahead", target="cancelled")
    yield "names *prepaid* as the reason", partners.index[0] == "prepaid"
    prepaid = X_test["prepaid"].to_numpy()
    yield "steeply, but only for guests who have not paid", fall(e.ice[~prepaid]).mean() < -0.5
    yield "positions of those rows", w_prepaid.selection == np.flatnonzero(prepaid).tolist()
    channel = w_channel.effect
    yield "A blank is a level", len(channel.grid) == X_test["channel"].nunique() + 1
    yield "Agency bookings have the highest", channel.grid[channel.pdp.argmax()] == "agency"

    price = after(w, feature="price")
    yield "nearly level", np.ptp(price.pdp) < 0.1
    yield "more than 0.15 below it", price.pdp.min() - price.missing_pdp > 0.15
    left = after(w_channel, scale="link").missed_share
    yield "drops, but not to zero", 0.01 < left < 0.8 * channel.missed_share
    yield "moves by less than 0.15", np.ptp(e.ice[prepaid].mean(axis=0)) < 0.15
    yield "rises by more than 0.25", fall(e.pdp) < -0.25
    yield "writes a report", b"data:image" in w.save("bookings.html").read_bytes()
    yield "writes the figure", w.save("bookings.pdf").read_bytes().startswith(b"%PDF")


CLAIMS = [
    pdp_ice_dice_claims,
    flat_pdp_claims,
    reading_the_band_claims,
    correlated_features_claims,
    your_own_data_claims,
]


def judge(index, variables):
    claims = CLAIMS[index]
    arguments = [variables[name] for name in inspect.signature(claims).parameters]
    return [(quotation, bool(holds)) for quotation, holds in claims(*arguments)]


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
import runpy, sys
sys.path.append({str(Path(__file__).parents[1])!r})
print(runpy.run_path({__file__!r})["judge"]({COURSE.index(path)}, globals()))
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
