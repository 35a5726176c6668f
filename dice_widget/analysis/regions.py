"""Subgroups of rows whose curves are parallel, as rules on the partners."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from dice_widget.analysis.effect import Effect
from dice_widget.analysis.partners import partner_shares
from dice_widget.data.table import Ints


@dataclass(frozen=True, eq=False)
class Region:
    """A subgroup of the explained rows.

    Attributes
    ----------
    rule : str
        Who belongs to it, in the table's own units and level names.
    rows : ndarray
        Their positions in X.
    share : float
        Their weighted share of the explained rows.
    removed : float
        The share of the disagreement that goes when they get their own PDP. The sum over all
        regions is what the subgroups remove together.
    effect : Effect
        The curves of these rows alone.
    """

    rule: str
    rows: Ints = field(repr=False)
    share: float
    removed: float
    effect: Effect = field(repr=False)


def regions_of(effect: Effect) -> list[Region]:
    curves = effect.curves
    leaves = curves.remember("leaves", lambda: _leaves(effect))
    return [_region(effect, rule, members) for rule, members in leaves]


def _leaves(effect: Effect) -> list[tuple[str, Ints]]:
    for name in partner_shares(effect.subject, effect.curves):
        feature = effect.subject.dataset.feature(name)
        values = feature.values[effect.rows]
        cut = float(np.nanmedian(values))
        below = values < cut if (values < cut).any() else values <= cut
        text = feature.text(cut)
        return [
            (f"{name} < {text}", np.flatnonzero(below)),
            (f"{name} ≥ {text}", np.flatnonzero(~below)),
        ]
    return []


def _region(effect: Effect, rule: str, members: Ints) -> Region:
    curves, own = effect.curves, effect.of_rows(members)
    share = float(curves.weights[members].sum())
    gap = own.pdp - curves.pdp
    removed = share * curves.density @ (gap - curves.density @ gap) ** 2 / curves.hidden
    return Region(rule, own.rows, share, float(removed), own)
