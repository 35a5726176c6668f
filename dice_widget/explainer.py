"""The API without a screen."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from dice_widget.analysis.core.request import Request
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.effect import DEFAULT_SIGMA, Effect
from dice_widget.analysis.joint import PAIR_RESOLUTION, Joint, joint_effect
from dice_widget.analysis.overview import survey
from dice_widget.analysis.regions import Region, regions_of
from dice_widget.analysis.stats.derivative import DEFAULT_WINDOW, Window
from dice_widget.analysis.trust.partners import partner_shares
from dice_widget.data.dataset import Dataset
from dice_widget.data.grids.grid import DEFAULT_PERCENTILES, DEFAULT_RESOLUTION
from dice_widget.data.tables.convert import copy_table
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
    X : data frame, array, list of rows or sparse matrix of shape (n_rows, n_columns)
        The rows to explain, as the model takes them.
    feature_names : sequence of n_columns labels, optional
        Names for the columns. By default those of X, else those of the model, else x0, x1, ...
    categorical : sequence of columns, optional
        Numeric columns that hold codes. Text, category and boolean columns need no mention.
    groups : dict of name to columns, optional
        One-hot columns to treat as one feature.
    sample_weight : array of shape (n_rows,), optional
        Weights for every mean and standard deviation.
    max_rows : int or None
        Above this, a random sample is explained. None explains every row.
    random_state : int, Generator, RandomState or None
        Seeds that sample, and the shuffles that find partners.
    n_jobs : int, optional
        joblib workers for models that have no fast kernel.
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

    def refresh(self, model: Any = None, X: Any = None, y: Any = None) -> None:
        """Read the model and X again, and forget all that was computed from them."""
        self._model = self._model if model is None else model
        self._X = self._X if X is None else X
        self._y = self._y if y is None else y
        table = copy_table(self._X)
        model = Model(self._model, table)
        names = self._feature_names
        if names is None and not table.named:
            names = fitted_names(model.estimator)
        coded = coded_columns(model.estimator, table)
        dataset = self._dataset_of(table, feature_names=names, coded=coded)
        self.subject = Subject(model, dataset, self._n_jobs, fit=self._fit)

    @property
    def features(self) -> list[Hashable]:
        """The label of every feature, in the order of X."""
        return list(self.subject.dataset.columns)

    def effect(
        self,
        feature: Hashable,
        *,
        grid: Any = None,
        grid_resolution: int = DEFAULT_RESOLUTION,
        percentiles: tuple[float, float] = DEFAULT_PERCENTILES,
        window: Window = DEFAULT_WINDOW,
        sigma: float = DEFAULT_SIGMA,
        target: Any = None,
        scale: Scale = "response",
    ) -> Effect:
        """The curves of one feature, and their statistics.

        Parameters
        ----------
        feature : label or position
        grid : sequence, optional
            The values to set the feature to, in place of the default grid.
        grid_resolution : int
            The most points in the default grid.
        percentiles : (low, high)
            The part of the feature's distribution that the default grid spans.
        window : float or "step"
            The width over which a change is read, as a share of the grid's range. "step" takes
            the raw difference between neighbouring points.
        sigma : float
            The band's half-width, in standard deviations of that change.
        target : class label or output, optional
            By default the second of two classes, else the first class or output.
        scale : "response" or "link"
            The prediction or probability, or the model's raw score.
        """
        return Request.checked(
            self.subject,
            feature,
            grid=grid,
            grid_resolution=grid_resolution,
            percentiles=percentiles,
            window=window,
            sigma=sigma,
            target=target,
            scale=scale,
        ).effect()

    def overview(self, **options: Any) -> pd.DataFrame:
        """`importance`, `missed_share`, `verdict` and a `note` by feature, most important first.

        `options` are those of `effect`, except `grid`.
        """
        if "grid" in options:
            raise TypeError("overview() takes no grid: each feature gets its own.")
        subject = self.subject
        # A bad option is an error here, not a note on every feature.
        for name in subject.dataset.varying[:1]:
            Request.checked(subject, name, **options)
        surveyed = survey(
            subject.dataset, lambda f: Request.checked(subject, f, **options).effect()
        )
        frame = pd.DataFrame([vars(finding) for finding, _ in surveyed])
        frame.index = _feature_index(frame.pop("feature"))
        return frame.sort_values("importance", ascending=False, kind="stable")

    def partners(self, feature: Hashable, between: Any = None, **options: Any) -> pd.DataFrame:
        """The `share` of the curves' disagreement that other features cause, largest first.

        Empty unless the verdict is partial or misleading. `between=(low, high)` looks at that
        stretch of the grid alone, and `(level, level)` at how one level differs from the rest.
        Shares overlap and can exceed 1: see docs/method.md. `options` are those of `effect`.
        """
        request = Request.checked(self.subject, feature, **options)
        stretch = None if between is None else request.grid.stretch(between)
        shares = partner_shares(request.subject, request.effect().curves, stretch)
        return pd.DataFrame({"share": np.array([*shares.values()])}, index=_feature_index(shares))

    def regions(self, feature: Hashable, **options: Any) -> list[Region]:
        """Subgroups of rows within which the curves are closer to parallel.

        Empty if no split helps. `options` are those of `effect`.
        """
        return regions_of(self.effect(feature, **options))

    def joint(
        self,
        feature: Hashable,
        other: Hashable,
        *,
        grid_resolution: int = PAIR_RESOLUTION,
        percentiles: tuple[float, float] = DEFAULT_PERCENTILES,
        target: Any = None,
        scale: Scale = "response",
    ) -> Joint:
        """The two-way PDP of a pair of features. The options are those of `effect`."""
        request = partial(
            Request.checked,
            self.subject,
            grid_resolution=grid_resolution,
            percentiles=percentiles,
            target=target,
            scale=scale,
        )
        first, second = request(feature), request(other)
        return joint_effect(first.subject, first.grid, second.grid, first.output, first.scale)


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
