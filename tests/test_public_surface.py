"""Signatures that a type checker can hold users to, and results that travel."""

import copy
import inspect
import pickle

import numpy as np
import pytest
from joblib import Parallel, delayed
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.tree import DecisionTreeRegressor

import dice_widget
from dice_widget import DiceExplainer, DiceWidget, Effect, Evidence, Joint, Region
from tests.analysis import truths
from tests.analysis.truths import uniform

TYPOS = """
from dice_widget import DiceExplainer, DiceWidget
from dice_widget import Nonsense
DiceWidget(len, [], sigma=1.0).explainer.partners("x", window=0.1)
DiceWidget(len, [], sigmaa="x")
DiceExplainer(len, []).partners("x", windwo=3)
"""
X = uniform(400)
Y = truths.criss_cross(X)
#: How to make each result, and what to read off it.
RESULTS = {
    "explainer": (lambda ex: ex, lambda ex: ex.effect("x2").pdp),
    "effect": (lambda ex: ex.effect("x2"), lambda effect: effect.to_frame().to_numpy()),
    "region": (lambda ex: ex.regions("x2")[0], lambda r: np.append(r.all_rows, r.effect.pdp)),
    "joint": (lambda ex: ex.joint("x2", "x3"), lambda joint: joint.interaction),
    "evidence": (lambda ex: ex.evidence("x2", refits=4), lambda evidence: evidence.upper),
}


@pytest.fixture(scope="module")
def explainer():
    return DiceExplainer(DecisionTreeRegressor(max_depth=5, random_state=0).fit(X, Y), X, y=Y)


def test_typos_fail_mypy(pytestconfig, tmp_path, monkeypatch):
    api = pytest.importorskip("mypy.api")
    (tmp_path / "typos.py").write_text(TYPOS)
    monkeypatch.chdir(pytestconfig.rootpath)
    said = api.run(["--follow-imports=silent", str(tmp_path / "typos.py")])[0]
    errors = [line for line in said.splitlines() if ": error:" in line]
    assert len(errors) == 3, said
    for line, word in zip(errors, ["Nonsense", "sigmaa", "windwo"], strict=True):
        assert word in line


def test_a_typo_at_run_time_names_the_public_call(explainer):
    with pytest.raises(TypeError, match=r"DiceExplainer\.partners.*windwo"):
        explainer.partners("x2", windwo=3)


@pytest.mark.parametrize("kind", [DiceExplainer, DiceWidget, Effect, Evidence, Joint, Region])
def test_every_parameter_is_spelt_out_and_described(kind):
    calls = [f for name, f in vars(kind).items() if name[0] != "_" and inspect.isfunction(f)]
    calls = [call for call in calls if call.__name__ not in ("of_rows", "setup_instance")]
    assert "Examples\n" in kind.__doc__
    for call in [kind, *calls] if kind in (DiceExplainer, DiceWidget) else calls:
        for name, parameter in inspect.signature(call).parameters.items():
            assert parameter.kind is not parameter.VAR_KEYWORD, call
            assert name == "self" or name in call.__doc__, (call, name)


@pytest.mark.parametrize("name", RESULTS)
@pytest.mark.parametrize("move", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_results_can_be_copied_and_pickled(explainer, name, move):
    make, read = RESULTS[name]
    result = make(explainer)
    assert_allclose(read(move(result)), read(result))
    assert repr(move(result)) == repr(result)


def test_results_come_back_from_a_process(explainer):
    moved = Parallel(n_jobs=2)(delayed(make)(explainer) for make, _ in RESULTS.values())
    for result, (make, read) in zip(moved, RESULTS.values(), strict=True):
        assert_allclose(read(result), read(make(explainer)))


def test_pickles_leave_the_caches_behind():
    explainer = DiceExplainer(truths.criss_cross, X)
    effect = explainer.effect("x2")
    before = [len(pickle.dumps(each)) for each in (explainer, effect)]
    explainer.overview(details=True), explainer.interactions(), effect.dice, effect.to_frame()
    assert_allclose([len(pickle.dumps(each)) for each in (explainer, effect)], before, rtol=0.05)
    assert not copy.deepcopy(effect).ice.flags.writeable


def test_the_version_is_the_packages():
    assert dice_widget.__version__.count(".") == 2


def test_effects_by_a_value_that_the_model_never_saw():
    side = np.where(X.x3 >= 0, "upper", "lower").astype(object)
    side[:10] = None
    effects = DiceExplainer(truths.criss_cross, X).effect_by("x2", side)
    assert list(effects) == ["lower", "upper", None]
    for label, slope in (("lower", -5), ("upper", 5)):
        assert_array_equal(effects[label].rows, np.flatnonzero(side == label))
        assert_allclose(effects[label].dice, slope)
        assert effects[label].verdict == "reliable"
        assert effects[label].counts.sum() == np.sum(side == label)


def test_effects_by_a_number_are_by_bins_that_add_up_to_the_pdp():
    explainer = DiceExplainer(truths.scaled, X)
    effects = explainer.effect_by("x1", "x2").values()
    assert len(effects) == 4
    whole = sum(len(each.rows) * each.pdp for each in effects) / len(X)
    assert_allclose(whole, explainer.effect("x1").pdp)
