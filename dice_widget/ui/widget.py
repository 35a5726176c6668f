"""The widget that users make."""

from __future__ import annotations

import os
import warnings
import weakref
from collections.abc import Hashable, Mapping
from difflib import get_close_matches
from inspect import signature
from pathlib import Path
from typing import Any

import ipywidgets
import numpy as np

from dice_widget.analysis.effect import Effect
from dice_widget.explainer import DiceExplainer
from dice_widget.scene.html import NO_MATH
from dice_widget.ui.snapshots import cell_picture, save
from dice_widget.ui.traits import TRAITS, Traits
from dice_widget.ui.views.screen import Screen

_EXPLAINER_OPTIONS = tuple(signature(DiceExplainer).parameters)[2:]


class DiceWidget(Traits, ipywidgets.VBox):
    """Can this partial dependence plot be trusted, where, and if not, why?

    Parameters
    ----------
    model : estimator, booster or function, or a dict of them by name to compare
    X : data frame, array, list of rows or sparse matrix
    feature : label or position, optional
        By default the first that has something to vary.
    **options
        Any keyword of `DiceExplainer`, any of `DiceExplainer.effect`, which are also traits, and
        the other traits: `centered`, `color_by`, `show_ale`, `show_slopes`, `show_verdict`,
        `between`, `selection`, `row`, `drag_to_select`, `tab`, `focus`, `search`, `sort_by`,
        `other`, `show_interaction`, `controls`, `panes` and `tabs`.

    Examples
    --------
    >>> w = DiceWidget(model, X, feature="age")
    >>> w.sigma = 1
    >>> X.iloc[w.selection]
    """

    _screen: Screen | None = None

    def __init__(self, model: Any, X: Any, feature: Hashable = None, **options: Any) -> None:
        _refuse_unknown(options)
        layout = options.pop("layout", None)
        shared = {name: options.pop(name) for name in _EXPLAINER_OPTIONS if name in options}
        self.explainers = _explainers(model, X, shared)
        self._set_first_traits(feature, options)

        screen = self._screen = Screen(self)
        self._own_layout = (
            None if isinstance(layout, ipywidgets.Layout) else ipywidgets.Layout(**layout or {})
        )
        classes = ["dice", *NO_MATH]
        super().__init__(screen.children, layout=self._own_layout or layout, _dom_classes=classes)
        # A thread left inside a model's native code can crash the interpreter as it exits.
        self._stop_at_exit = weakref.finalize(self, screen.state.worker.close)
        self.observe(self._follow, TRAITS)
        self._view_count = 0  # asks the browser to count the views
        self.observe(self._count_views, "_view_count")
        self._follow()

    @property
    def effect(self) -> Effect:
        """The first model's effect for the current traits. Waits for it if need be."""
        return next(iter(self.effects.values()))

    @property
    def effects(self) -> dict[Hashable, Effect]:
        """Each model's effect, by name."""
        return self._open_screen().state.finished_effects()

    def wait(self, timeout: float | None = None) -> bool:
        """Wait until all that the open tab shows is computed. False if `timeout` came first."""
        return self._open_screen().state.worker.wait(timeout)

    def cancel(self) -> None:
        """Stop computing, after the batch under way."""
        self._open_screen().state.cancel()

    def refresh(self) -> None:
        """Read the models and X again. Traits that no longer fit go back to their defaults."""
        state = self._open_screen().state
        with state.lock:
            before = {explainer: explainer.subject for explainer in self.explainers.values()}
            try:
                for explainer in before:
                    explainer.refresh()
                fitting = self._misfits(next(iter(before.values())).dataset)
            except Exception:
                for explainer, subject in before.items():
                    explainer.subject = subject
                raise
            state.worker.cancel()
        state.change(**fitting)
        self._follow()

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the open tab as .png, .svg or .pdf, or a report that opens offline as .html."""
        return save(self._open_screen().state, path)

    def close(self) -> None:
        """Stop the work, and free every widget and curve."""
        screen, self._screen = self._screen, None
        if screen is not None:
            screen.close()
            self._stop_at_exit.detach()
            self.explainers, self.children = {}, ()
            if self._own_layout:
                self._own_layout.close()
        super().close()

    def __repr__(self) -> str:
        return f"DiceWidget(feature={self.feature!r})"

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, Any]:
        data: dict[str, Any] = {"text/plain": repr(self)}
        if self._screen is None:
            return data
        view = {"version_major": 2, "version_minor": 0, "model_id": self.model_id}
        data["application/vnd.jupyter.widget-view+json"] = view
        try:
            data |= cell_picture(self._screen.state)
        except Exception as error:  # the live widget does not need it
            warnings.warn(f"The cell has no static picture: {error!r}", stacklevel=2)
        return data

    # ipywidgets 7 displays through this, which would leave the picture out.
    _ipython_display_ = None

    def _open_screen(self) -> Screen:
        if self._screen is None:
            raise RuntimeError("This widget is closed.")
        return self._screen

    def _set_first_traits(self, feature: Hashable, options: dict[str, Any]) -> None:
        self.tabs = options.pop("tabs", self.tabs)
        traits = {"tab": self.tabs[0], "focus": next(iter(self.explainers))} | options
        traits["feature"] = self.first_feature() if feature is None else feature
        with self.hold_trait_notifications():
            for name, value in traits.items():
                setattr(self, name, value)

    def _count_views(self, change: Any) -> None:
        """Running a cell again removes the old widget's view, and with it the Cancel button."""
        if self._screen is None:
            return
        state = self._screen.state
        if change.old and not change.new and state.is_working:
            state.cancel()
        elif change.new and not change.old and state.is_cancelled:
            state.resume()
        else:
            self._screen.draw()

    def _follow(self, change: Any = None) -> None:
        if self._screen is None:
            return
        state = self._screen.state
        if resets := self._outdated(change.name if change else ""):
            state.change(**resets)  # which comes back here
            return
        with state.lock:
            state.update()
            self._screen.draw()


def _refuse_unknown(options: Mapping[str, Any]) -> None:
    known = [*_EXPLAINER_OPTIONS, *(name for name in TRAITS if name[0] != "_"), "layout"]
    for name in options:
        if name not in known:
            guess = "".join(
                f" Did you mean {each!r}?" for each in get_close_matches(name, known, 1)
            )
            raise TypeError(f"DiceWidget has no keyword {name!r}.{guess}")


def _explainers(model: Any, X: Any, options: dict[str, Any]) -> dict[Hashable, DiceExplainer]:
    models = model if isinstance(model, Mapping) else {None: model}
    if not models:
        raise ValueError("model is an empty dict. Give at least one model.")
    if options.get("random_state", 0) is None:  # every model must see the same sample
        options["random_state"] = int(np.random.default_rng().integers(2**32))
    explainers = {}
    for name, each in models.items():
        try:
            explainers[name] = DiceExplainer(each, X, **options)
        except Exception as error:
            if name is not None:
                error.add_note(f"This concerns the model {name!r}.")
            raise
    return explainers
