"""One line of findings for every feature."""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from dice_widget.analysis.core.request import Request
from dice_widget.analysis.effect import Effect
from dice_widget.analysis.stats.support import mean_support
from dice_widget.analysis.trust.partners import partner_shares
from dice_widget.analysis.trust.verdict import Verdict, acts_only_when_missing, is_in_doubt
from dice_widget.data.dataset import Dataset
from dice_widget.kernels.progress import step

NOTHING_TO_VARY = "nothing to vary"
_MOST_ANNOUNCED = 32  # fewer at the start, so that the first findings come at once


@dataclass(frozen=True)
class Finding:
    """`note` says why a feature has no curves, or what they leave out."""

    feature: Hashable
    importance: float
    missed_share: float
    verdict: Verdict | None
    note: str
    patterned_share: float = np.nan
    against_share: float = np.nan
    #: The root mean square of the pattern that the PDP hides. 0 unless the PDP is in doubt.
    hidden_pattern: float = 0.0
    support: float = np.nan
    only_when_missing: bool = False


def finding_of(effect: Effect) -> Finding:
    subject, curves = effect.subject, effect.curves
    hidden = curves.hidden * effect.patterned_share if is_in_doubt(subject, curves) else 0.0
    only_when_missing = acts_only_when_missing(subject, curves)
    return Finding(
        effect.feature,
        effect.importance,
        effect.missed_share,
        effect.verdict,
        "matters only if missing" if only_when_missing else curves.grid.note,
        effect.patterned_share,
        effect.against_share,
        hidden**0.5,
        mean_support(subject, curves),
        only_when_missing,
    )


def details_of(effect: Effect | None) -> dict[str, Any]:
    """What a review needs besides the finding."""
    if effect is None:
        return {"unreliable_ranges": [], "partner": None, "summary": ""}
    return {
        "unreliable_ranges": effect.unreliable_ranges,
        "partner": next(iter(partner_shares(effect.subject, effect.curves)), None),
        "summary": effect.summary(),
    }


def survey(
    dataset: Dataset,
    request_of: Callable[[Hashable], Request],
    skip: Container[Hashable] = (),
    first: Iterable[Hashable] = (),
) -> Iterator[tuple[Finding, Effect | None]]:
    """Each feature in turn. One that the model fails on does not stop the others."""
    varying = set(dataset.varying)
    order = list(dict.fromkeys([*first, *dataset.columns]))
    ahead: dict[Hashable, Request | None] = {}
    for index, name in enumerate(order):
        if name in skip:
            continue
        if name not in varying:
            yield Finding(name, 0.0, 0.0, "negligible", NOTHING_TO_VARY, 0.0, 0.0), None
            continue
        effect: Effect | None
        try:
            with step(index, len(dataset.columns)):
                if name not in ahead:
                    coming = order[index : index + min(2 + 3 * index, _MOST_ANNOUNCED)]
                    ahead = _announced(
                        request_of, [n for n in coming if n in varying and n not in skip]
                    )
                request = ahead[name] or request_of(name)
                with request.subject.cache.one_of(len(varying)):
                    effect = request.effect()
                    finding = finding_of(effect)
        except ValueError as error:
            finding, effect = Finding(name, np.nan, np.nan, None, str(error)), None
        yield finding, effect


def _announced(
    request_of: Callable[[Hashable], Request], names: list[Hashable]
) -> dict[Hashable, Request | None]:
    """The requests that can be made, after one predict call that will check all their curves."""
    requests: dict[Hashable, Request | None] = dict.fromkeys(names)
    for name in names:
        with suppress(ValueError):  # it is raised again in the feature's turn
            requests[name] = request_of(name)
    if made := [request for request in requests.values() if request]:
        made[0].subject.expect([each.grid for each in made], made[0].output, made[0].scale)
    return requests
