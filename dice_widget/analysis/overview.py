"""One line of findings for every feature."""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from dice_widget.analysis.effect import Effect
from dice_widget.analysis.trust.verdict import Verdict, acts_only_when_missing
from dice_widget.data.dataset import Dataset
from dice_widget.kernels.progress import step

NOTHING_TO_VARY = "nothing to vary"
ONLY_WHEN_MISSING = "matters only if missing"


@dataclass(frozen=True)
class Finding:
    """`note` says why a feature has no curves, or what they leave out."""

    feature: Hashable
    importance: float
    missed_share: float
    verdict: Verdict | None
    note: str

    @property
    def hidden_pattern(self) -> float:
        """The size of what the PDP hides, in the prediction's units, if that is in doubt."""
        is_in_doubt = self.verdict in ("partial", "misleading")
        return self.importance * self.missed_share**0.5 if is_in_doubt else 0.0


def survey(
    dataset: Dataset,
    effect_of: Callable[[Hashable], Effect],
    skip: Container[Hashable] = (),
    first: Iterable[Hashable] = (),
) -> Iterator[tuple[Finding, Effect | None]]:
    """Each feature in turn. One that the model fails on does not stop the others."""
    varying = set(dataset.varying)
    for index, name in enumerate(dict.fromkeys([*first, *dataset.columns])):
        if name in skip:
            continue
        if name not in varying:
            yield Finding(name, 0.0, 0.0, "negligible", NOTHING_TO_VARY), None
            continue
        effect: Effect | None
        try:
            with step(index, len(dataset.columns)):
                effect = effect_of(name)
                note = effect.curves.grid.note
                if acts_only_when_missing(effect.subject, effect.curves):
                    note = ONLY_WHEN_MISSING
                finding = Finding(
                    name, effect.importance, effect.missed_share, effect.verdict, note
                )
        except ValueError as error:
            finding, effect = Finding(name, np.nan, np.nan, None, str(error)), None
        yield finding, effect
