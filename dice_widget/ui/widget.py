"""The widget that users make."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from difflib import get_close_matches
from inspect import signature
from pathlib import Path
from typing import Any

import ipywidgets
import numpy as np
from IPython import get_ipython

from dice_widget.analysis.effect import DEFAULT_SIGMA, Effect
from dice_widget.analysis.stats.derivative import DEFAULT_WINDOW, Window
from dice_widget.data.grids.grid import DEFAULT_PERCENTILES, DEFAULT_RESOLUTION
from dice_widget.explainer import DiceExplainer
from dice_widget.kernels.progress import Cancelled
from dice_widget.models.model import Scale
from dice_widget.scene.html import NO_MATH
from dice_widget.ui.explainers import explainers_for, refreshed
from dice_widget.ui.linking import IN_FEATURE_UNITS
from dice_widget.ui.notebook.cell_watcher import watch_cells
from dice_widget.ui.snapshots import save
from dice_widget.ui.traits import TRAITS, Order, Range, Tab, Traits
from dice_widget.ui.views.screen import Screen

_EXPLAINER_OPTIONS = tuple(signature(DiceExplainer).parameters)[2:]


class DiceWidget(Traits, ipywidgets.VBox):
    """Can this partial dependence plot be trusted, where, and if not, why?

    Every argument from `feature` to `tabs` is also a trait, to read, assign, observe or link.

    Parameters
    ----------
    model : estimator, booster, function, or dict of them
        A dict compares the models side by side, under its keys.
    X : data frame, array, list of rows or sparse matrix of shape (n_rows, n_columns)
        The rows to explain, as the model takes them.
    feature : label or position, optional
        By default the one that seems to matter most, or with `grid`, `zoom` or `between` the first.
    grid : sequence, optional
        The values to set the feature to, in place of the default grid.
    grid_resolution : int, default=100
        The most points in the default grid.
    percentiles : (low, high), optional
        The part of the feature's distribution that the default grid spans.
    zoom : (low, high), optional
        A stretch of the axis to show alone, on a finer grid.
    window : float or "step", default=0.05
        The share of the axis over which a change is read, or one step of the grid.
    sigma : float, default=2.0
        The band's half-width, in standard deviations of that change.
    target : class label or output, optional
        By default the second of two classes, else the first class or output.
    scale : {"response", "link", "log"}, default="response"
        The prediction or probability, the model's raw score, or the prediction's logarithm.
    centered : bool, optional
        Start every curve at 0. By default only if their heights would hide their shapes.
    color_by : label, or array of shape (n_rows,), optional
        Colour the curves by a feature or by any value per row, and draw each group's PDP.
    show_ale : bool, default=False
        Lay the accumulated local effects over the PDP.
    show_slopes : bool, default=False
        Draw the d-ICE curves in place of the ICE curves.
    show_observed : bool, default=False
        Lay the mean of `y`, and of the predictions for the same rows, over the PDP.
    all_outputs : bool, default=False
        Draw the PDP of every class or output.
    show_evidence : bool, default=False
        Refit copies of the learner on `y`, for a noise floor and an interval for the PDP.
    show_verdict : bool, default=True
        False hides each feature's verdict, and all that hints at it, behind a button.
    between : (low, high) or set of levels, optional
        The stretch of the axis that the partners are ranked for.
    selection : positions in X, or bool array of shape (n_rows,), optional
        The selected rows. It reads back as an ascending list of positions.
    row : int, optional
        The position in X of a row to highlight.
    drag_to_select : bool, default=False
        Dragging on the curves selects rows.
    tab : {"feature", "overview", "pair"}, optional
        The open tab. By default the first of `tabs`.
    focus : key of `model`, optional
        The model that the side column, the overview and the pair describe.
    search : str, default=""
        Words that narrow the feature picker and the overview.
    sort_by : {"hidden_pattern", "missed_share", "importance"}, optional
        The overview's order. By default the first.
    other : label or position, optional
        The pair's second feature. By default the strongest partner.
    show_interaction : bool, default=False
        Draw the pair's interaction alone.
    pair_as_lines : bool, default=True
        Draw a number paired with a few levels as lines, in place of a map.
    controls : sequence of str, optional
        The traits that get a control. By default all.
    panes : sequence of {"pdp", "ice", "dice", "side"}, optional
        The parts of the Feature tab that appear. By default all.
    tabs : sequence of {"feature", "overview", "pair"}, optional
        The tabs that appear. By default all.
    y : array of shape (n_rows,), optional
        The observed outcome, for `show_observed` and `show_evidence`.
    offset : array of shape (n_rows,), optional
        Each row's offset on the link scale, such as the logarithm of its exposure.
    fit : callable, optional
        From (X, y) to a fitted model, for learners that scikit-learn cannot clone.
    feature_names, categorical, groups, sample_weight, max_rows, random_state, n_jobs
        As in `DiceExplainer`.
    layout : ipywidgets.Layout or dict, optional
        The CSS of the outer box.

    Attributes
    ----------
    explainer : DiceExplainer
        That of the first model. It shares its results with the widget.
    explainers : dict of name to DiceExplainer
    effect : Effect
        The numbers behind the Feature tab, for the first model.
    effects : dict of name to Effect

    See Also
    --------
    DiceExplainer : The same results without a screen.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> w = DiceWidget(Ridge().fit(X, y), X, feature="bmi")
    >>> w.feature = "age"
    >>> w.effect.ice.shape[0]
    442
    >>> w.close()
    """

    _screen: Screen | None = None

    def __init__(
        self,
        model: Any,
        X: Any,
        feature: Hashable = None,
        *,
        grid: Any = None,
        grid_resolution: int = DEFAULT_RESOLUTION,
        percentiles: tuple[float, float] | None = DEFAULT_PERCENTILES,
        zoom: Range | None = None,
        window: Window = DEFAULT_WINDOW,
        sigma: float = DEFAULT_SIGMA,
        target: Any = None,
        scale: Scale = "response",
        centered: bool | None = None,
        color_by: Any = None,
        show_ale: bool = False,
        show_slopes: bool = False,
        show_observed: bool = False,
        all_outputs: bool = False,
        show_evidence: bool = False,
        show_verdict: bool = True,
        between: Range | Set[Any] | None = None,
        selection: Any = None,
        row: int | None = None,
        drag_to_select: bool = False,
        tab: Tab | None = None,
        focus: Hashable = None,
        search: str = "",
        sort_by: Order | None = None,
        other: Hashable = None,
        show_interaction: bool = False,
        pair_as_lines: bool = True,
        controls: Sequence[str] | None = None,
        panes: Sequence[str] | None = None,
        tabs: Sequence[Tab] | None = None,
        y: Any = None,
        offset: Any = None,
        fit: Callable[[Any, Any], Any] | None = None,
        feature_names: Iterable[Hashable] | None = None,
        categorical: Iterable[Hashable] | None = None,
        groups: Mapping[Hashable, Sequence[Hashable]] | None = None,
        sample_weight: Any = None,
        max_rows: int | None = 10_000,
        random_state: int | np.random.Generator | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
        layout: ipywidgets.Layout | Mapping[str, Any] | None = None,
    ) -> None:
        given = dict(locals())
        self.explainers = explainers_for(model, X, {n: given[n] for n in _EXPLAINER_OPTIONS})
        self._model = model
        self._set_first_traits({name: given[name] for name in TRAITS if name in given})

        screen = self._screen = Screen(self)
        self._own_layout = (
            None if isinstance(layout, ipywidgets.Layout) else ipywidgets.Layout(**layout or {})
        )
        classes = ["dice", f"dice-{screen.picture.key}", *NO_MATH]
        super().__init__(screen.children, layout=self._own_layout or layout, _dom_classes=classes)
        self.observe(self._follow, TRAITS)
        self._view_count = 0  # asks the browser to count the views
        self.observe(self._count_views, "_view_count")
        self._follow()
        if (cells := watch_cells()) and hasattr(self, "on_displayed"):
            # ipywidgets 7 shows a box without asking the formatters, and then tells its children.
            self.on_displayed(lambda widget, **_: cells.displaying(widget))

    def setup_instance(self, /, *args: Any, **keywords: Any) -> None:
        # traitlets calls this ahead of __init__, whose own TypeError would suggest nothing.
        super().setup_instance(*args, **keywords)
        if type(self).__init__ is DiceWidget.__init__:
            _refuse_unknown(keywords)

    @property
    def effect(self) -> Effect:
        """The first model's effect for the current traits. Waits for it if need be."""
        return next(iter(self.effects.values()))

    @property
    def effects(self) -> dict[Hashable, Effect]:
        """Each model's effect, by name."""
        return self._open_screen().controller.finished_effects()

    def wait(self, timeout: float | None = None) -> bool:
        """Wait until all that the open tab shows is computed.

        Parameters
        ----------
        timeout : float, optional
            The longest wait, in seconds.

        Returns
        -------
        bool
            False if `timeout` came first.
        """
        return self._open_screen().controller.wait(timeout)

    def cancel(self) -> None:
        """Stop computing, after the batch under way."""
        self._open_screen().controller.cancel()

    def refresh(self, model: Any = None, X: Any = None, y: Any = None) -> None:
        """Read the models and the data again. If that fails, the widget stays as it was.

        Traits that no longer fit go back to their defaults, as the selection does if X no longer
        has the same rows in the same order.

        Parameters
        ----------
        model, X, y : optional
            Replacements. What is left out is read again from the object that was given before,
            so a dict of models may have been edited.

        Examples
        --------
        >>> w.refresh(Ridge(alpha=10).fit(X, y))
        """
        screen, before, dataset = self._open_screen(), self.explainers, self.dataset
        model = self._model if model is None else model
        # Observers may wait for the work, so they hear of the new traits once the lock is free.
        with self.hold_trait_notifications(), screen.controller.lock:
            try:
                with refreshed(before, model, X, y) as self.explainers:
                    fitting = self._fitting(dataset)
            except BaseException:
                self.explainers = before
                raise
            self._model = model
            for name, value in fitting.items():
                setattr(self, name, value)
            screen.drop_tabs(keeps_open=list(before) == list(self.explainers))
            screen.controller.update()
        self._follow()

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the open tab as a figure, or a report on the whole model.

        Parameters
        ----------
        path : str or path
            Its ending decides: .png, .svg or .pdf for the figure, and .html for the report, which
            opens offline. If saving fails, an existing file is left as it was.

        Returns
        -------
        Path
            The file that was written.
        """
        return save(self._open_screen().controller, path)

    def close(self) -> None:
        """Stop the work, and free every widget and curve."""
        screen, self._screen = self._screen, None
        if screen is not None:
            screen.close()
            self.explainers, self._model, self.children = {}, None, ()
            if self._own_layout:
                self._own_layout.close()
        super().close()

    def __repr__(self) -> str:
        return f"DiceWidget(feature={self.feature!r})"

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, Any]:
        if self._screen is None:
            return {"text/plain": repr(self)}
        view = {"version_major": 2, "version_minor": 0, "model_id": self.model_id}
        # Not the repr, which would go on naming the first feature under a picture of another.
        data = {"text/plain": "DiceWidget", "application/vnd.jupyter.widget-view+json": view}
        if get_ipython() is None:  # a documentation builder, say, has no output to update later
            self.wait()
            with suppress(Cancelled):
                return self._screen.picture.data() | data
        return data

    # ipywidgets 7 displays through this, which would leave the picture out.
    _ipython_display_ = None

    def _open_screen(self) -> Screen:
        if self._screen is None:
            raise RuntimeError("This widget is closed.")
        return self._screen

    def _set_first_traits(self, given: dict[str, Any]) -> None:
        values = {name: value for name, value in given.items() if value is not None}
        self.tabs = values.pop("tabs", self.tabs)
        values = {"tab": self.tabs[0], "focus": next(iter(self.explainers))} | values
        if "feature" not in values:
            # Values in a feature's units cannot have been meant for one that is yet to be chosen.
            is_free = values.keys().isdisjoint(IN_FEATURE_UNITS)
            values["feature"] = (
                self._leading_feature(given["target"]) if is_free else self.first_feature()
            )
        with self.hold_trait_notifications():
            for name, value in values.items():
                setattr(self, name, value)

    def _count_views(self, change: Any) -> None:
        """Running a cell again removes the old widget's view, and with it the Cancel button."""
        if self._screen is None:
            return
        controller = self._screen.controller
        if change.old and not change.new and controller.is_working:
            controller.cancel()
        elif change.new and not change.old and controller.is_cancelled:
            controller.resume()

    def _follow(self, change: Any = None) -> None:
        if self._screen is None:
            return
        controller = self._screen.controller
        if resets := self._outdated(change.name if change else ""):
            controller.change(**resets)  # which comes back here
            return
        with controller.lock:
            controller.update()
            self._screen.draw()


def _refuse_unknown(options: Mapping[str, Any]) -> None:
    known = list(signature(DiceWidget.__init__).parameters)
    for name in options:
        if name not in known:
            guess = "".join(
                f" Did you mean {each!r}?" for each in get_close_matches(name, known, 1)
            )
            raise TypeError(f"DiceWidget has no keyword {name!r}.{guess}")
