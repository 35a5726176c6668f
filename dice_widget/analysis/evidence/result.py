"""What refits say about one feature's effect."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from dice_widget.analysis.core.curves import Curves
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.effect import Effect
from dice_widget.analysis.evidence.floor import LEAST_RATIO, Floor, measure_floor
from dice_widget.analysis.evidence.interval import measure_margin
from dice_widget.analysis.evidence.recurrence import Recurrence, measure_recurrence
from dice_widget.analysis.evidence.refits import (
    Counts,
    has_refits,
    made_refits,
    refits_of,
    wanted_counts,
)
from dice_widget.analysis.evidence.simulation import additive_link
from dice_widget.analysis.evidence.skill import skill_warning
from dice_widget.analysis.stats.derivative import Window
from dice_widget.analysis.text import amount
from dice_widget.analysis.trust.verdict import is_in_doubt
from dice_widget.data.memory import remembered
from dice_widget.data.tables.base import Floats, read_only
from dice_widget.kernels.progress import span

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Evidence:
    """Whether one feature's interaction is real, and how sure its PDP is, at G grid points.

    Made by `DiceExplainer.evidence`, from refits of the learner. Immutable.

    Attributes
    ----------
    effect : Effect
        The curves of the user's own model.
    lower, upper : ndarray of shape (G,)
        A 95% interval for the PDP's shape, point by point, drawn around `effect.pdp`.
    noise_floor : ndarray of shape (G,)
        The `dice_std` that this learner makes from noise alone.
    ratio : float
        The disagreement of the curves over that of the floor.
    interacts : bool
        Whether the ratio is beyond chance.
    partner_recurrence, split_recurrence : dict of feature to float
        The share of refits in which a feature is a partner, and in which it is the first split.
    refits : int
        How many refits those are shares of.
    warning : str
        Says so if the model predicts y no better than its mean does.

    Examples
    --------
    >>> evidence = DiceExplainer(model, X, y=y).evidence("worst radius")
    >>> print(evidence.summary())
    >>> evidence.plot()
    """

    effect: Effect
    floor: Floor
    margin: Floats
    warning: str
    _counts: Counts = field(repr=False)

    @property
    def lower(self) -> Floats:
        """(G,) The lower end of the 95% interval for the PDP's shape."""
        return read_only(self.effect.pdp - self.margin)

    @property
    def upper(self) -> Floats:
        """(G,) The upper end of that interval."""
        return read_only(self.effect.pdp + self.margin)

    @property
    def noise_floor(self) -> Floats:
        """(G,) The `dice_std` that this learner makes from outcomes without interaction."""
        return read_only(self.floor.change_std / self.effect.change.widths)

    @property
    def ratio(self) -> float:
        """The disagreement over that of the floor: about 1 for noise, 0 for parallel curves."""
        return self.floor.ratio

    @property
    def interacts(self) -> bool:
        """Whether the curves disagree more than chance would have them."""
        return self.floor.interacts

    @property
    def refits(self) -> int:
        """The number of refits to half of the rows."""
        return self._counts.halves

    @property
    def partner_recurrence(self) -> dict[Hashable, float]:
        """The share of refits that have each partner. Empty unless the effect has partners."""
        return dict(self._recurrence.partners)

    @property
    def split_recurrence(self) -> dict[Hashable, float]:
        """The share of refits whose subgroups part first on each feature."""
        return dict(self._recurrence.splits)

    @property
    def sentence(self) -> str:
        """The ratio and the finding."""
        return floor_sentence(self.effect, self.floor)

    @property
    def interval_sentence(self) -> str:
        """The size of the PDP against that of its interval."""
        pdp, noise = self.effect.pdp, self.effect.curves.noise
        if np.ptp(pdp) <= noise:
            margin = self.margin.max()
            doubt = f"give or take {amount(margin)}" if margin > noise else "and so in every refit"
            return f"The PDP is flat, {doubt}."
        extent, margin = np.ptp(pdp), self.margin[pdp.argmin()] + self.margin[pdp.argmax()]
        return f"The PDP spans {amount(extent)}, give or take {amount(margin)}."

    def summary(self) -> str:
        """The findings in words.

        Returns
        -------
        str
            Any warning that the model has no skill, whether the interaction is real, and how sure
            the PDP is.
        """
        return " ".join(filter(None, [self.warning, self.sentence, self.interval_sentence]))

    def to_frame(self) -> pd.DataFrame:
        """The arrays side by side.

        Returns
        -------
        DataFrame of shape (G, 5)
            `pdp`, `lower`, `upper`, `dice_std` and `noise_floor`, indexed by the grid.
        """
        effect = self.effect
        columns = {"pdp": effect.pdp, "lower": self.lower, "upper": self.upper}
        columns |= {"dice_std": effect.dice_std, "noise_floor": self.noise_floor}
        return pd.DataFrame(
            columns, pd.Index(effect.grid, name=effect.feature, tupleize_cols=False)
        )

    def plot(
        self, ax: Any = None, *, show_observed: bool = False, show_verdict: bool = True
    ) -> Figure:
        """Draw the panes with the interval and the noise floor.

        Parameters
        ----------
        ax : Axes or sequence of Axes, optional
            Where to draw: one per pane. A single one gets the PDP with the interval.
        show_observed : bool, default=False
            Also draw the mean outcome and the mean prediction.
        show_verdict : bool, default=True
            Write the findings above the panes.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from dice_widget.export.figure import plot_effect

        return plot_effect(
            self.effect,
            ax,
            show_observed=show_observed,
            show_evidence=self,
            show_verdict=show_verdict,
        )

    def __repr__(self) -> str:
        finding = "interacts" if self.interacts else "no interaction beyond chance"
        return f"<Evidence on {self.effect.feature!r}: {finding}, ratio {ratio_text(self.ratio)}>"

    def __getstate__(self) -> dict[str, Any]:
        """A copy leaves the refits behind, so it takes along all that needs them."""
        return {**vars(self), "_recurrence": self._recurrence}

    @cached_property
    def _recurrence(self) -> Recurrence:
        return _recurrence(self.effect.subject, self.effect.curves, self._counts)


def evidence_of(effect: Effect, refits: int | None = None) -> Evidence:
    """Refits the learner, unless `has_refits` says that they are at hand."""
    subject, scale = effect.subject, effect.curves.scale
    start = 0.0 if has_refits(subject, refits, scale) else 0.9
    with span(0, start):
        made, _ = refits_of(subject, refits, scale)
    made.features[effect.feature] = None
    with span(start, 1, "Reading the refits"):
        return read_evidence(effect)


def read_evidence(effect: Effect) -> Evidence:
    """From refits that are at hand."""
    subject, curves, counts = effect.subject, effect.curves, wanted_counts(effect.subject, None)
    with span(0, 0.4):
        floor = _floor(subject, curves, effect.window, counts)
    with span(0.4, 0.9):
        margin = _margin(subject, curves, counts)
    with span(0.9, 1):
        return Evidence(effect, floor, margin, skill_warning(subject, curves.output), counts)


def features_with_evidence(subject: Subject) -> list[Hashable]:
    """Those that `evidence_of` has been asked about."""
    made = made_refits.peek(subject)
    return [] if made is None else list(made.features)


def floor_of(effect: Effect) -> Floor:
    """The `ratio` and `interacts` of `evidence_of`, for under half of the work."""
    _, counts = refits_of(effect.subject, None, effect.curves.scale)
    return _floor(effect.subject, effect.curves, effect.window, counts)


def recurrence_of(effect: Effect) -> Recurrence:
    _, counts = refits_of(effect.subject, None, effect.curves.scale)
    return _recurrence(effect.subject, effect.curves, counts)


@remembered
def _floor(subject: Subject, curves: Curves, window: Window, counts: Counts) -> Floor:
    return measure_floor(subject, curves, window, made_refits(subject), counts)


@remembered
def _margin(subject: Subject, curves: Curves, counts: Counts) -> Floats:
    return measure_margin(subject, curves, made_refits(subject), counts)


@remembered
def _recurrence(subject: Subject, curves: Curves, counts: Counts) -> Recurrence:
    effect = Effect(subject, curves, "step", 0.0)
    return measure_recurrence(effect, made_refits(subject), counts)


def floor_sentence(effect: Effect, floor: Floor) -> str:
    subject, curves = effect.subject, effect.curves
    if not curves.hidden:
        return "No interaction to test: the model's curves are parallel."
    times = f"the curves disagree {ratio_text(floor.ratio)} times as much as noise alone makes them"
    link = additive_link(subject, subject.outcome.target(curves.output), curves.scale)
    is_own_scale = (link == "identity") == (curves.scale == "response")
    scales = {"identity": "in the units of y", "log": "on the log scale", "logit": "in log-odds"}
    where = "" if is_own_scale else f" when effects add up {scales[link]}"
    if floor.interacts:
        # The verdict, which sees one fit only, may have put a small interaction down to noise.
        is_large = is_in_doubt(subject, curves)
        finding = "The interaction is real" if is_large else "Refits do find a slight interaction"
        return f"{finding}: {times}{where}."
    chance = ", which chance can do" if floor.ratio > LEAST_RATIO else ""
    return f"No interaction beyond chance: {times}{where}{chance}."


def ratio_text(ratio: float) -> str:
    if ratio >= 1000:
        return "over 1,000"
    return f"{ratio:.0f}" if ratio >= 9.95 else f"{ratio:.1f}" if ratio >= 0.05 else "under 0.1"
