"""Subgroups of rows whose curves are parallel, as rules on the partners."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dice_widget.analysis.core.curves import Curves, centred
from dice_widget.analysis.core.sampling import key_points, shuffled
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.effect import Effect
from dice_widget.analysis.ruletree.conditions import Condition, meeting
from dice_widget.analysis.ruletree.grow import Growth, grow
from dice_widget.analysis.ruletree.rules import rule_clauses
from dice_widget.analysis.ruletree.splits import Limits, Sample
from dice_widget.analysis.trust.partners import partner_shares
from dice_widget.data.memory import Remembering, remembered
from dice_widget.data.tables.base import Ints, read_only
from dice_widget.kernels.progress import step

_GROWTH = Growth(leaves=4, limits=Limits(rows=4, levels=6), least_removed=0.05)
#: Subgroups that remove less of the disagreement together are not worth reading.
_LEAST_REMOVED = 0.25
_GROWING_ROWS = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Region(Remembering):
    """A subgroup of rows whose curves are closer to parallel than everyone's.

    Made by `DiceExplainer.regions`.

    Attributes
    ----------
    rule : str
        Who belongs to it, in the table's own units and level names.
    clauses : tuple of str
        The rule's conditions, one for each feature.
    rows : ndarray of shape (n_members,)
        Their positions in X, among the rows explained.
    all_rows : ndarray
        The position of every row of X that meets the rule, whether sampled or not.
    share : float
        Their weighted share of the explained rows.
    removed : float
        The share of the disagreement that goes when they get their own PDP. The sum over all
        regions is what the subgroups remove together.
    effect : Effect
        The curves of these rows alone.

    Examples
    --------
    >>> for region in explainer.regions("worst radius"):
    ...     print(region.rule, X.iloc[region.all_rows].shape)
    """

    clauses: tuple[str, ...]
    rows: Ints
    share: float
    removed: float
    effect: Effect
    _conditions: tuple[Condition, ...]

    def __repr__(self) -> str:
        return f"<Region {self.rule}: {self.share:.0%} of the rows, removes {self.removed:.0%}>"

    @property
    def rule(self) -> str:
        """Who belongs to the subgroup, in the table's own units and level names."""
        return " and ".join(self.clauses)

    @cached_property
    def all_rows(self) -> Ints:
        """The position of every row of X that meets the rule, whether sampled or not."""
        return read_only(meeting(self._conditions, _every_row(self.effect.subject)))


def regions_of(effect: Effect) -> list[Region]:
    leaves = _leaves(effect.subject, effect.curves)
    regions = [_region(effect, clauses, path) for clauses, path in leaves]
    return regions if sum(region.removed for region in regions) >= _LEAST_REMOVED else []


@remembered
def _leaves(
    subject: Subject, curves: Curves
) -> list[tuple[tuple[str, ...], tuple[Condition, ...]]]:
    dataset = subject.dataset
    with step(0, 2):
        partners = partner_shares(subject, curves)
    if not partners:
        return []
    with step(1, 2):
        paths = grow(map(dataset.feature, partners), _shapes(curves, dataset.seed), _GROWTH)
    # Worded on all of X, so that a rule also holds for the rows outside a sample.
    return [
        (rule_clauses(path, meeting(path, _every_row(subject))), path) for path in paths if path
    ]


def _every_row(subject: Subject) -> Ints:
    return np.arange(subject.dataset.full.n_rows)


def _shapes(curves: Curves, seed: int) -> Sample:
    """Rows with targets whose squared error is the disagreement of their curves."""
    members, weights = shuffled(curves.weights, _GROWING_ROWS, seed)
    points, density = key_points(curves, slice(None))
    shapes = centred(curves.ice[np.ix_(members, points)], density) * np.sqrt(density)
    return Sample(curves.rows[members], weights, shapes / curves.importance)


def _region(effect: Effect, clauses: tuple[str, ...], path: tuple[Condition, ...]) -> Region:
    members = meeting(path, effect.rows)
    curves, own = effect.curves, effect.of_rows(members)
    share = float(curves.weights[members].sum())
    gap = centred(own.pdp - curves.pdp, curves.density)
    removed = share * curves.density @ gap**2 / curves.hidden
    return Region(clauses, own.rows, share, float(removed), own, path)
