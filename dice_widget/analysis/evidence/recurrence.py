"""How often the partners and the first split come up again in refits to half of the rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable
from copy import copy
from dataclasses import dataclass, replace

from dice_widget.analysis.core.cache import CurveCache
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.effect import Effect
from dice_widget.analysis.evidence.refits import Counts, Data, Refits
from dice_widget.analysis.regions import regions_of
from dice_widget.analysis.trust.partners import partner_shares
from dice_widget.analysis.trust.verdict import is_in_doubt


@dataclass(frozen=True)
class Recurrence:
    """By feature, the share of refits that have it as a partner, and that split on it first."""

    partners: dict[Hashable, float]
    splits: dict[Hashable, float]


def measure_recurrence(effect: Effect, refits: Refits, counts: Counts) -> Recurrence:
    if not is_in_doubt(effect.subject, effect.curves):
        return Recurrence({}, {})

    def of_refit(refit: Subject) -> tuple[list[Hashable], list[Hashable]]:
        refit = copy(refit)
        refit.cache = CurveCache()  # so that its curves go when it does
        return _findings(
            replace(effect, subject=refit, curves=refits.curves_like(effect.curves, refit))
        )

    own_partners, own_split = _findings(effect)
    partners, splits = zip(*refits.map(Data.HALF, counts.halves, of_refit), strict=True)
    return Recurrence(_shares(own_partners, partners), _shares(own_split, splits))


def first_split(effect: Effect) -> Hashable | None:
    """The feature on which the subgroups part first, if there are any."""
    regions = regions_of(effect)
    return regions[0]._conditions[0].feature.name if regions else None


def _findings(effect: Effect) -> tuple[list[Hashable], list[Hashable]]:
    split = first_split(effect)
    return list(partner_shares(effect.subject, effect.curves)), [] if split is None else [split]


def _shares(own: Iterable[Hashable], found: tuple[list[Hashable], ...]) -> dict[Hashable, float]:
    """Commonest first. What the user's model has is listed even if no refit has it."""
    counts = Counter(dict.fromkeys(own, 0))
    counts.update(name for names in found for name in names)
    return {name: count / len(found) for name, count in counts.most_common()}
