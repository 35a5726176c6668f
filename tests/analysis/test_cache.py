import gc
import weakref

import pytest
from sklearn.linear_model import LinearRegression

from dice_widget import DiceExplainer
from dice_widget.analysis.core import cache
from tests.analysis import truths
from tests.analysis.truths import Counting, uniform


@pytest.fixture
def model():
    return Counting(truths.scaled)


@pytest.fixture
def explainer(model, monkeypatch):
    """With room for the curves of two features."""
    monkeypatch.setattr(cache, "CACHE_BYTES", 200_000)
    return DiceExplainer(model, uniform(100))


def is_computed(explainer, model, feature, **options):
    before = model.calls
    explainer.effect(feature, **options)
    return model.calls > before


def test_the_least_recently_used_curves_go_first(explainer, model):
    asked = ["x1", "x2", "x1", "x3", "x1", "x2"]
    computed = [is_computed(explainer, model, feature) for feature in asked]
    assert computed == [True, True, False, True, False, True]
    assert 160_000 <= explainer.subject.cache.nbytes <= 200_000


def test_evicted_curves_are_freed_without_waiting_for_the_collector(explainer):
    gc.disable()
    try:
        explainer.regions("x1"), explainer.effect("x1").summary()
        curves = weakref.ref(explainer.effect("x1").curves)
        explainer.effect("x2"), explainer.effect("x3")
        assert curves() is None
    finally:
        gc.enable()


def test_curves_too_large_to_keep_are_found_while_someone_holds_them(explainer, model):
    explainer.effect("x2")
    held = explainer.effect("x1", grid=range(1000))
    assert not is_computed(explainer, model, "x1", grid=range(1000))
    assert not is_computed(explainer, model, "x2")
    del held
    assert is_computed(explainer, model, "x1", grid=range(1000))


def test_window_and_sigma_never_call_the_model(explainer, model):
    def everything(**options):
        effect = explainer.effect("x1", **options)
        effect.summary(), effect.to_frame(), effect.dice, effect.row_slopes()
        return explainer.partners("x1", **options), explainer.regions("x1", **options)

    everything()
    calls = model.calls
    for options in ({"window": 0.3}, {"window": "step"}, {"sigma": 1}):
        everything(**options)
    assert model.calls == calls


@pytest.mark.parametrize(("room", "are_kept"), [(200_000, False), (2_000_000, True)])
def test_an_overview_too_large_to_keep_leaves_the_cache_as_it_was(monkeypatch, room, are_kept):
    monkeypatch.setattr(cache, "CACHE_BYTES", room)
    X = uniform(100)
    explainer = DiceExplainer(LinearRegression().fit(X, truths.scaled(X)), X)
    viewed = weakref.ref(explainer.effect("x1").curves)
    before = explainer.subject.cache.nbytes
    explainer.overview()
    assert viewed() is not None
    assert (explainer.subject.cache.nbytes > before) == are_kept
