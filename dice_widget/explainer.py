"""The API without a screen."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from dice_widget.analysis.by_group import effects_by
from dice_widget.analysis.core.outcome import Outcome
from dice_widget.analysis.core.request import Request
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.effect import DEFAULT_SIGMA, Effect
from dice_widget.analysis.evidence.result import Evidence, evidence_of
from dice_widget.analysis.joint import PAIR_RESOLUTION, Joint, joint_effect
from dice_widget.analysis.overview import details_of, survey
from dice_widget.analysis.regions import Region, regions_of
from dice_widget.analysis.stats.derivative import DEFAULT_WINDOW, Window
from dice_widget.analysis.trust.partners import partner_shares
from dice_widget.analysis.whole_model import additivity_of, interactions_of
from dice_widget.data.dataset import Dataset
from dice_widget.data.grids.grid import DEFAULT_PERCENTILES, DEFAULT_RESOLUTION
from dice_widget.data.offset import checked_offset
from dice_widget.data.tables.convert import copy_table
from dice_widget.docstrings import with_shared_parameters
from dice_widget.models.codes import coded_columns
from dice_widget.models.model import Model, Scale
from dice_widget.models.schema import fitted_names


class DiceExplainer:
    """Partial dependence, ICE and d-ICE for a fitted model, and how far to trust them.

    The model and the table are taken as they stand now; `refresh` picks up later changes.
    Neither is ever modified.

    Parameters
    ----------
    model : estimator, booster, function or object with `predict`
        The fitted model.
    X : data frame, array, list of rows or sparse matrix of shape (n_rows, n_columns)
        The rows to explain, as the model takes them.
    y : array-like of shape (n_rows,), optional
        The observed outcomes, for `Effect.observed` and `evidence`.
    offset : float or array-like of shape (n_rows,), optional
        Added to the model's raw score, such as the log of each row's exposure.
    fit : callable, optional
        A function from (X, y) to a fitted model, for `evidence`. By default the model is cloned.
    feature_names : sequence of n_columns labels, optional
        Names for the columns. By default those of X, else those of the model, else x0, x1, ...
    categorical : sequence of columns, optional
        Numeric columns that hold codes. Text, category and boolean columns need no mention.
    groups : dict of name to columns, optional
        Columns to move together as one feature: one-hot columns, or a column followed by those
        that are derived from it.
    sample_weight : array-like of shape (n_rows,), optional
        Weights for every mean and standard deviation.
    max_rows : int or None, default=10_000
        Above this, a random sample is explained. None explains every row.
    random_state : int, Generator, RandomState or None, default=0
        Seeds that sample, the shuffles that find partners, and the refits.
    n_jobs : int, optional
        joblib workers, for refits and for models that have no fast kernel.

    Attributes
    ----------
    features : list
        The label of every feature, in the order of X.

    See Also
    --------
    DiceWidget : The same results on a screen.

    Examples
    --------
    >>> from sklearn.ensemble import RandomForestClassifier
    >>> from dice_widget.datasets import load_reference
    >>> X, y = load_reference()
    >>> explainer = DiceExplainer(RandomForestClassifier(random_state=0).fit(X, y), X)
    >>> explainer.effect("worst radius").verdict
    'partial'
    """

    def __init__(
        self,
        model: Any,
        X: Any,
        *,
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
    ) -> None:
        if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
            raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}.")
        if fit is not None and not callable(fit):
            raise TypeError(f"fit must be a function from (X, y) to a model, not {fit!r}.")
        self._model, self._X, self._n_jobs = model, X, n_jobs
        self._y, self._offset, self._fit = y, offset, fit
        self._feature_names = _reusable(feature_names)
        self._dataset_of = partial(
            Dataset,
            categorical=_reusable(categorical),
            groups=groups,
            sample_weight=sample_weight,
            max_rows=max_rows,
            seed=_seed(random_state),
        )
        self.refresh()

    def __repr__(self) -> str:
        model, dataset = self.subject.model, self.subject.dataset
        size = f"{dataset.full.n_rows:,} rows × {len(dataset.columns):,} features"
        return f"<DiceExplainer of {model.name}: {size}>"

    def refresh(self, model: Any = None, X: Any = None, y: Any = None) -> None:
        """Read the model and the data again, and forget all that was computed from them.

        If that fails, the explainer stays as it was.

        Parameters
        ----------
        model, X, y : optional
            Replacements. What is left out is read again from the object that was given before.

        Examples
        --------
        >>> model.fit(X, y)
        >>> explainer.refresh()
        """
        model = self._model if model is None else model
        X = self._X if X is None else X
        y = self._y if y is None else y
        self.subject = self._read(model, X, y)
        self._model, self._X, self._y = model, X, y

    @property
    def features(self) -> list[Hashable]:
        """The label of every feature, in the order of X."""
        return list(self.subject.dataset.columns)

    @with_shared_parameters
    def effect(
        self,
        feature: Hashable,
        *,
        grid: Iterable[Any] | None = None,
        grid_resolution: int = DEFAULT_RESOLUTION,
        percentiles: tuple[float, float] | None = DEFAULT_PERCENTILES,
        window: Window = DEFAULT_WINDOW,
        sigma: float = DEFAULT_SIGMA,
        target: Any = None,
        scale: Scale = "response",
    ) -> Effect:
        """The curves of one feature, their statistics and the verdict.

        Parameters
        ----------
        {feature}
        {grid, grid_resolution, percentiles, window, sigma, target, scale}

        Returns
        -------
        Effect

        Examples
        --------
        >>> effect = explainer.effect("worst radius", target="benign")
        >>> print(effect.summary())
        """
        options = grid, grid_resolution, percentiles, window, sigma, target, scale
        return Request.checked(self.subject, feature, *options).effect()

    @with_shared_parameters
    def effect_by(
        self,
        feature: Hashable,
        by: Any,
        *,
        grid: Iterable[Any] | None = None,
        grid_resolution: int = DEFAULT_RESOLUTION,
        percentiles: tuple[float, float] | None = DEFAULT_PERCENTILES,
        window: Window = DEFAULT_WINDOW,
        sigma: float = DEFAULT_SIGMA,
        target: Any = None,
        scale: Scale = "response",
    ) -> dict[Hashable, Effect]:
        """The effect of one feature for each group of rows.

        Parameters
        ----------
        {feature}
        by : label, int or array-like of shape (n_rows,)
            A feature, or one value for each row of X, which the model need never have seen.
            A number with many values is cut into a few bins.
        {grid, grid_resolution, percentiles, window, sigma, target, scale}

        Returns
        -------
        dict of label to Effect
            By level, value or bin, with None for missing. All share one grid.

        Examples
        --------
        >>> {label: each.pdp for label, each in explainer.effect_by("worst radius", y).items()}
        """
        options = grid, grid_resolution, percentiles, window, sigma, target, scale
        return effects_by(Request.checked(self.subject, feature, *options).effect(), by)

    @with_shared_parameters
    def overview(
        self,
        *,
        details: bool = False,
        grid_resolution: int = DEFAULT_RESOLUTION,
        percentiles: tuple[float, float] | None = DEFAULT_PERCENTILES,
        window: Window = DEFAULT_WINDOW,
        sigma: float = DEFAULT_SIGMA,
        target: Any = None,
        scale: Scale = "response",
    ) -> pd.DataFrame:
        """One line of findings for every feature.

        Parameters
        ----------
        details : bool, default=False
            Also give each feature's `unreliable_ranges`, top `partner` and `summary`.
        {grid_resolution, percentiles, window, sigma, target, scale}

        Returns
        -------
        DataFrame of shape (n_features, n_statistics)
            By feature, most important first: `importance`, `missed_share`, `patterned_share`,
            `against_share` and `verdict` as in `Effect`; `hidden_pattern`, the size of the pattern
            that the PDP hides, in the prediction's units; the mean `support`; and a `note`.

        Examples
        --------
        >>> explainer.overview().query("verdict == 'misleading'")
        """
        subject = self.subject
        options = None, grid_resolution, percentiles, window, sigma, target, scale
        # A bad option is an error here, not a note on every feature.
        for name in subject.dataset.varying[:1]:
            Request.checked(subject, name, *options)
        surveyed = survey(subject.dataset, lambda f: Request.checked(subject, f, *options))
        # Trees need no BLAS threads, and the statistics' many small products are slower on them.
        # The limit is for the whole process, so the widget's background thread does not set it.
        with threadpool_limits(1 if subject.engine.has_tree_kernel else None, "blas"):
            frame = pd.DataFrame(
                vars(finding) | (details_of(effect) if details else {})
                for finding, effect in surveyed
            )
        frame.index = _feature_index(frame.pop("feature"))
        del frame["only_when_missing"]  # the note says so
        return frame.sort_values("importance", ascending=False, kind="stable")

    @with_shared_parameters
    def partners(
        self,
        feature: Hashable,
        between: tuple[Any, Any] | set[Any] | None = None,
        *,
        grid: Iterable[Any] | None = None,
        grid_resolution: int = DEFAULT_RESOLUTION,
        percentiles: tuple[float, float] | None = DEFAULT_PERCENTILES,
        window: Window = DEFAULT_WINDOW,
        sigma: float = DEFAULT_SIGMA,
        target: Any = None,
        scale: Scale = "response",
    ) -> pd.DataFrame:
        """The other features that make a feature's curves disagree.

        Parameters
        ----------
        {feature}
        between : (low, high) or set of levels, optional
            Look at this stretch of the grid alone. `(level, level)` looks at how one level
            differs from the rest.
        {grid, grid_resolution, percentiles, window, sigma, target, scale}

        Returns
        -------
        DataFrame of shape (n_partners, 1)
            By feature, largest first: its `share` of the disagreement. Shares overlap and can
            exceed 1. Empty unless the verdict is partial or misleading.

        Examples
        --------
        >>> explainer.partners("worst radius", between=(0.25, 0.4))
        """
        options = grid, grid_resolution, percentiles, window, sigma, target, scale
        request = Request.checked(self.subject, feature, *options)
        stretch = None if between is None else request.grid.stretch(between)
        shares = partner_shares(request.subject, request.effect().curves, stretch)
        return pd.DataFrame({"share": np.array([*shares.values()])}, index=_feature_index(shares))

    @with_shared_parameters
    def regions(
        self,
        feature: Hashable,
        *,
        grid: Iterable[Any] | None = None,
        grid_resolution: int = DEFAULT_RESOLUTION,
        percentiles: tuple[float, float] | None = DEFAULT_PERCENTILES,
        window: Window = DEFAULT_WINDOW,
        sigma: float = DEFAULT_SIGMA,
        target: Any = None,
        scale: Scale = "response",
    ) -> list[Region]:
        """Subgroups of rows within which a feature's curves are closer to parallel.

        Parameters
        ----------
        {feature}
        {grid, grid_resolution, percentiles, window, sigma, target, scale}

        Returns
        -------
        list of Region
            Empty if no split removes enough of the disagreement.

        Examples
        --------
        >>> [region.rule for region in explainer.regions("worst radius")]
        """
        options = grid, grid_resolution, percentiles, window, sigma, target, scale
        return regions_of(Request.checked(self.subject, feature, *options).effect())

    @with_shared_parameters
    def evidence(
        self,
        feature: Hashable,
        refits: int | None = None,
        *,
        grid: Iterable[Any] | None = None,
        grid_resolution: int = DEFAULT_RESOLUTION,
        percentiles: tuple[float, float] | None = DEFAULT_PERCENTILES,
        window: Window = DEFAULT_WINDOW,
        sigma: float = DEFAULT_SIGMA,
        target: Any = None,
        scale: Scale = "response",
    ) -> Evidence:
        """Refit the learner, to tell whether an interaction is real and how sure the PDP is.

        Needs `y`. The first call fits copies of the learner, and they serve every feature.

        Parameters
        ----------
        {feature}
        refits : int, optional
            How many refits to make for the noise floor, and how many for the interval. By
            default those at hand, or else 8 and 12. One more is fitted to y as it is.
        {grid, grid_resolution, percentiles, window, sigma, target, scale}

        Returns
        -------
        Evidence

        Examples
        --------
        >>> print(DiceExplainer(model, X, y=y).evidence("worst radius").summary())
        """
        options = grid, grid_resolution, percentiles, window, sigma, target, scale
        return evidence_of(Request.checked(self.subject, feature, *options).effect(), refits)

    @with_shared_parameters
    def joint(
        self,
        feature: Hashable,
        other: Hashable,
        *,
        grid_resolution: int = PAIR_RESOLUTION,
        percentiles: tuple[float, float] | None = DEFAULT_PERCENTILES,
        target: Any = None,
        scale: Scale = "response",
    ) -> Joint:
        """The two-way PDP of a pair of features.

        Parameters
        ----------
        feature, other : label or int
            The two features' labels, or their columns' positions.
        grid_resolution : int, default=30
            The most points along each of the two axes.
        {percentiles, target, scale}

        Returns
        -------
        Joint

        Examples
        --------
        >>> explainer.joint("worst radius", "worst texture").h2
        """
        first, second = (
            Request.checked(
                self.subject, each, None, grid_resolution, percentiles, target=target, scale=scale
            )
            for each in (feature, other)
        )
        return joint_effect(first.subject, first.grid, second.grid, first.output, first.scale)

    @with_shared_parameters
    def additivity(self, *, target: Any = None, scale: Scale = "response") -> float:
        """The share of the predictions' variance that the PDPs explain together.

        Parameters
        ----------
        {target, scale}

        Returns
        -------
        float
            1 for a sum of one term per feature, and less the more the features interact.

        Examples
        --------
        >>> explainer.additivity()
        """
        output = self.subject.model.outputs.index(target)
        return additivity_of(self.subject, output, self.subject.checked_scale(output, scale))

    @with_shared_parameters
    def interactions(self, *, target: Any = None, scale: Scale = "response") -> pd.DataFrame:
        """The pairs of features, ranked by how strongly they interact.

        Parameters
        ----------
        {target, scale}

        Returns
        -------
        DataFrame of shape (n_pairs, 2)
            By (feature, other), strongest first: `strength`, in the prediction's units, and
            Friedman's `h2`. `attrs["note"]` says if any pairs were left out.

        Examples
        --------
        >>> explainer.interactions().head()
        """
        output = self.subject.model.outputs.index(target)
        found = interactions_of(self.subject, output, self.subject.checked_scale(output, scale))
        frame = found.frame.copy()
        frame.attrs["note"] = found.note
        return frame

    @with_shared_parameters
    def report(
        self,
        path: str | os.PathLike[str],
        *,
        max_features: int | None = None,
        grid_resolution: int = DEFAULT_RESOLUTION,
        percentiles: tuple[float, float] | None = DEFAULT_PERCENTILES,
        window: Window = DEFAULT_WINDOW,
        sigma: float = DEFAULT_SIGMA,
        target: Any = None,
        scale: Scale = "response",
    ) -> Path:
        """Write a report on the whole model, as one HTML file that opens offline.

        It includes evidence if `evidence` has been called, and never refits.

        Parameters
        ----------
        path : str or path
            A name that ends in .html. If writing fails, an existing file is left as it was.
        max_features : int, optional
            The most features that get a section of their own. By default 16, or 10 of a
            table with over 120.
        {grid_resolution, percentiles, window, sigma, target, scale}

        Returns
        -------
        Path
            The file that was written.

        Examples
        --------
        >>> explainer.report("model.html")
        """
        from dice_widget.export.report import Brief, report_html
        from dice_widget.export.saving import checked_path, write_whole

        file, _ = checked_path(path, ["html"])
        [feature, *_] = self.subject.dataset.varying or self.features
        options = None, grid_resolution, percentiles, window, sigma, target, scale
        requests: dict[Hashable, Request] = {None: Request.checked(self.subject, feature, *options)}
        grids = {"grid_resolution": grid_resolution, "percentiles": percentiles}
        write_whole(file, report_html(Brief(requests, grids, max_features)).encode())
        return file

    def _read(self, estimator: Any, X: Any, y: Any) -> Subject:
        table = copy_table(X)
        offset = checked_offset(self._offset, table)
        model = Model(estimator, table, takes_offset=offset is not None)
        names = self._feature_names
        if names is None and not table.named:
            names = fitted_names(model.estimator)
        coded = coded_columns(model.estimator, table)
        dataset = self._dataset_of(
            table, feature_names=names, coded=coded, skipped=model.skipped_rows
        )
        outcome = None if y is None else Outcome(y, dataset, model)
        return Subject(model, dataset, self._n_jobs, offset=offset, outcome=outcome, fit=self._fit)


def _feature_index(names: Iterable[Hashable]) -> pd.Index:
    return pd.Index(list(names), name="feature", tupleize_cols=False)


def _reusable(labels: Any) -> Any:
    """A generator would be empty by the first `refresh`."""
    return list(labels) if isinstance(labels, Iterator) else labels


def _seed(random_state: Any) -> int:
    if random_state is None:
        return int(np.random.default_rng().integers(2**32))
    if isinstance(random_state, np.random.Generator | np.random.RandomState):
        return int.from_bytes(random_state.bytes(4), "little")
    if not isinstance(random_state, Integral) or int(random_state) < 0:
        raise ValueError(
            "random_state must be None, a whole number ≥ 0 or a numpy generator, "
            f"not {random_state!r}."
        )
    return int(random_state)
