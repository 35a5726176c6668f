"""Everything about one feature's effect, each part worked out when first asked for."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from dice_widget.analysis.core.curves import Curves, row_blocks
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.evidence.observed import observed_of
from dice_widget.analysis.evidence.skill import skill_warning
from dice_widget.analysis.stats.ale import accumulated_local_effects
from dice_widget.analysis.stats.derivative import Change, Window, change_of
from dice_widget.analysis.stats.direction import against_share, rises_and_falls
from dice_widget.analysis.stats.row_slopes import own_slopes
from dice_widget.analysis.stats.support import support_of
from dice_widget.analysis.text import scope_notes
from dice_widget.analysis.trust.pattern import pattern_of
from dice_widget.analysis.trust.ranges import unreliable_stretches
from dice_widget.analysis.trust.sentence import verdict_sentence
from dice_widget.analysis.trust.verdict import Verdict, is_in_doubt, judgement_of
from dice_widget.data.memory import Remembering
from dice_widget.data.tables.base import Floats, Ints, read_only
from dice_widget.models.model import Scale

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

DEFAULT_SIGMA = 2.0
#: Disagreement that is spread evenly makes the whole grid unreliable from this missed share on.
_UNRELIABLE_THROUGHOUT = 0.18


def checked_sigma(sigma: Any) -> float:
    if not isinstance(sigma, Real) or not 0 <= float(sigma) < np.inf:
        raise ValueError(f"sigma must be a number that is 0 or more, not {sigma!r}.")
    return float(sigma)


@dataclass(frozen=True, eq=False, repr=False)
class Effect(Remembering):
    """The effect of one feature on one output, for n rows at G grid points.

    Made by `DiceExplainer.effect`. It is immutable, and works out its costly parts on first use.

    Attributes
    ----------
    grid, pdp : ndarray of shape (G,)
        The values that the feature was set to, and the mean prediction at each.
    ice, dice : ndarray of shape (n, G)
        Each row's curve, and its slopes.
    verdict : str
        Whether the PDP can be trusted. `summary` says it in a sentence.
    window : float or "step"
        The share of the axis over which a change is read.
    sigma : float
        The band's half-width, in standard deviations of that change.

    Examples
    --------
    >>> effect = explainer.effect("worst radius")
    >>> print(effect.summary())
    >>> effect.to_frame().loc[:, ["pdp", "lower", "upper"]]
    """

    subject: Subject
    curves: Curves
    window: Window
    sigma: float

    @property
    def feature(self) -> Hashable:
        """The feature's label."""
        return self.curves.grid.feature.name

    @property
    def grid(self) -> np.ndarray:
        """(G,) The values that the feature was set to."""
        return self.curves.grid.values

    @property
    def rows(self) -> Ints:
        """(n,) The position in X of each curve's row."""
        return self.curves.rows

    @property
    def quantity(self) -> str:
        """What the curves show, such as "probability of benign"."""
        return self.subject.quantity(self.curves.output, self.curves.scale)

    @property
    def kernel(self) -> str:
        """What computed the curves, such as "trees", "linear" or "predict"."""
        return self.curves.kernel

    @property
    def ice(self) -> Floats:
        """(n, G) The prediction for each row with the feature set to each grid value."""
        return self.curves.ice

    @property
    def pdp(self) -> Floats:
        """(G,) The mean of `ice`."""
        return self.curves.pdp

    @property
    def missing_ice(self) -> Floats | None:
        """(n,) The predictions with the feature missing, for a number or date that ever is."""
        return self.curves.missing_ice

    @property
    def missing_pdp(self) -> float | None:
        """The mean of `missing_ice`."""
        return None if self.missing_ice is None else float(self.curves.weights @ self.missing_ice)

    @property
    def change(self) -> Change:
        return change_of(self.curves.grid, self.window)

    @cached_property
    def dice(self) -> Floats:
        """(n, G) The slope of each curve across the window."""
        slopes = np.empty(self.ice.shape)
        for block in row_blocks(self.ice):
            slopes[block] = self.change.slopes(self.ice[block])
        return read_only(slopes)

    @property
    def change_std(self) -> Floats:
        """(G,) The standard deviation, across rows, of the change over the window."""
        return self.change.std(self.curves)

    @property
    def dice_std(self) -> Floats:
        """(G,) The standard deviation of `dice`."""
        return read_only(self.change_std / self.change.widths)

    @property
    def lower(self) -> Floats:
        """(G,) `pdp - sigma * change_std`. The band is no confidence interval."""
        return read_only(self.pdp - self.sigma * self.change_std)

    @property
    def upper(self) -> Floats:
        """(G,) `pdp + sigma * change_std`."""
        return read_only(self.pdp + self.sigma * self.change_std)

    @property
    def importance(self) -> float:
        """How much the feature moves predictions, interactions included, in output units."""
        return self.curves.importance

    @property
    def missed_share(self) -> float:
        """The part of the feature's effect that the PDP hides, from 0 to 1."""
        return self.curves.missed_share

    @property
    def patterned_share(self) -> float:
        """The part of the disagreement that follows a pattern in other features, from 0 to 1."""
        return pattern_of(self.subject, self.curves, None).share

    @property
    def against_share(self) -> float:
        """The share of rows whose curve goes against the PDP."""
        return against_share(self.curves)

    @property
    def rises(self) -> Floats:
        """(G,) The share of rows whose curve rises across the window."""
        return rises_and_falls(self.curves, self.window)[0]

    @property
    def falls(self) -> Floats:
        """(G,) The share of rows whose curve falls across the window."""
        return rises_and_falls(self.curves, self.window)[1]

    @property
    def counts(self) -> Floats:
        """(G,) The rows of X, or their weight, whose own value lies nearest to each point."""
        return self.curves.counts

    @property
    def observed(self) -> Floats | None:
        """(G,) The mean of y over the rows nearest to each point. None without y."""
        found = observed_of(self.subject, self.curves)
        return None if found is None else found.observed

    @property
    def predicted(self) -> Floats | None:
        """(G,) The mean of the model's own predictions over those rows. None without y."""
        found = observed_of(self.subject, self.curves)
        return None if found is None else found.predicted

    @property
    def verdict(self) -> Verdict:
        """Whether the PDP can be trusted.

        One of "negligible", "reliable", "noisy", "link-only", "extrapolated", "partial" and
        "misleading".
        """
        return judgement_of(self.subject, self.curves).verdict

    @property
    def parallel_scale(self) -> Scale | None:
        """The scale on which the curves of a link-only effect are parallel. Otherwise None."""
        return judgement_of(self.subject, self.curves).parallel_scale

    @property
    def unreliable_ranges(self) -> list[tuple[Any, Any]]:
        """The (low, high) stretches of the grid that hold the disagreement.

        Each level of a category is a stretch, the worst first. If none stands out, the whole
        grid where the PDP hides much, and else nothing.
        """
        subject, curves, grid = self.subject, self.curves, self.curves.grid
        stretches = unreliable_stretches(subject, curves)
        if is_in_doubt(subject, curves) and self.missed_share >= _UNRELIABLE_THROUGHOUT:
            stretches = stretches or [(0, len(grid) - 1)]
        return [
            (grid.feature.value(grid.settings[first]), grid.feature.value(grid.settings[last]))
            for first, last in stretches
        ]

    @property
    def support(self) -> Floats:
        """(G,) The share of rows for which each grid value is plausible."""
        return support_of(self.subject, self.curves)

    @property
    def ale(self) -> Floats:
        """(G,) Accumulated local effects, shifted to the PDP's mean."""
        return accumulated_local_effects(self.subject, self.curves)

    def of_rows(self, members: Ints) -> Effect:
        return replace(self, curves=self.curves.subset(members, self.subject.dataset.full_weights))

    def summary(self) -> str:
        """The verdict in one sentence, followed by anything that the curves leave out.

        If y was given and the model predicts it no better than its mean does, that comes first.

        Returns
        -------
        str
        """
        warning = skill_warning(self.subject, self.curves.output)
        sentence = f"{warning} {verdict_sentence(self.subject, self.curves)}".lstrip()
        notes = scope_notes(self.subject, self.curves)
        return f"{sentence} ({'; '.join(notes)})" if notes else sentence

    def to_frame(self) -> pd.DataFrame:
        """One row per grid point, indexed by the grid.

        Returns
        -------
        DataFrame of shape (G, 10) or (G, 12)
            `pdp`, `lower`, `upper`, `change_std`, `dice_std`, `support`, `ale`, `rises`, `falls`
            and `counts`. With y, also `observed` and `predicted`.
        """
        names = ["pdp", "lower", "upper", "change_std", "dice_std", "support", "ale"]
        names += ["rises", "falls", "counts"]
        if self.subject.outcome is not None:
            names += ["observed", "predicted"]
        index = pd.Index(self.grid, name=self.feature, tupleize_cols=False)
        return pd.DataFrame({name: getattr(self, name) for name in names}, index=index)

    def row_slopes(self) -> pd.Series:
        """Each row's slope at its own value.

        Returns
        -------
        Series of shape (n,)
            Under the index of X. NaN where the value is missing.
        """
        slopes = own_slopes(self.subject, self.curves, self.window)
        return pd.Series(
            slopes, index=self.subject.dataset.full.index[self.rows], name=self.feature
        )

    def plot(
        self,
        ax: Axes | Sequence[Axes] | np.ndarray | None = None,
        *,
        panes: Sequence[str] | None = None,
        centered: bool | None = None,
        color_by: Any = None,
        show_ale: bool = False,
        show_slopes: bool = False,
        show_observed: bool = False,
        all_outputs: bool = False,
        show_evidence: bool = False,
        show_verdict: bool = True,
        selection: Any = (),
    ) -> Figure:
        """Draw the panes with matplotlib.

        Parameters
        ----------
        ax : Axes or sequence of Axes, optional
            Where to draw: one for each pane. A y axis that is shared with another plot is widened
            to hold both.
        panes : sequence of {"pdp", "ice", "dice"}, optional
            By default all three. A single Axes gets "ice", or "pdp" if that has observed means,
            all outputs or evidence to show.
        centered : bool, optional
            Start every curve at 0. By default they are centred if their heights would hide their
            shapes, unless the y axis is shared with another plot.
        color_by : feature or array-like of shape (n_rows,), optional
            Colour the curves by groups of rows, and draw each group's PDP.
        show_ale : bool, default=False
            Lay the ALE over the PDP.
        show_slopes : bool, default=False
            Draw the d-ICE curves in place of the ICE curves.
        show_observed : bool, default=False
            Lay the mean of y and of the predictions over the PDP. Needs y.
        all_outputs : bool, default=False
            Draw the PDP of every class or output.
        show_evidence : bool, default=False
            Draw the interval and the noise floor. Needs y, and refits the learner once for all
            features.
        show_verdict : bool, default=True
            Draw the sentence, the unreliable ranges and the support.
        selection : array-like of int or bool, optional
            Positions in X, or a flag for each row. These rows get a PDP and band of their own.

        Returns
        -------
        Figure
            A new one, which pyplot does not know of, or that of `ax`.

        Examples
        --------
        >>> effect.plot(color_by="worst texture").savefig("radius.png")
        """
        from dice_widget.export.figure import plot_effect

        return plot_effect(
            self,
            ax,
            panes=panes,
            centered=centered,
            color_by=color_by,
            show_ale=show_ale,
            show_slopes=show_slopes,
            show_observed=show_observed,
            all_outputs=all_outputs,
            show_evidence=show_evidence,
            show_verdict=show_verdict,
            selection=selection,
        )

    def __repr__(self) -> str:
        n_rows, n_points = self.ice.shape
        return (
            f"<Effect of {self.feature!r} on {self.quantity}: {n_rows:,} rows × {n_points} points>"
        )
