"""The overview's cards: gathering, ordering and filtering them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence

import numpy as np

from dice_widget.analysis.effect import Effect
from dice_widget.analysis.overview import ONLY_WHEN_MISSING, Finding, survey
from dice_widget.analysis.text import percent
from dice_widget.data.dataset import Dataset
from dice_widget.data.feature import number_text
from dice_widget.scene.cards import Card, Thumbnail
from dice_widget.scene.drawing.palette import VERDICTS


def matches(name: Hashable, search: str) -> bool:
    return all(word in str(name).casefold() for word in search.casefold().split())


class Overview:
    def __init__(self, dataset: Dataset, effect_of: Callable[[Hashable], Effect]) -> None:
        self.dataset, self._effect_of = dataset, effect_of
        self._cards: dict[Hashable, tuple[Finding, Thumbnail | None]] = {}

    def __len__(self) -> int:
        return len(self._cards)

    def gather(self) -> Iterator[None]:
        """Compute the cards that are still lacking, pausing after each."""
        for finding, effect in survey(self.dataset, self._effect_of, skip=self._cards):
            self._cards[finding.feature] = finding, Thumbnail(effect) if effect else None
            yield

    def ranked(self, order: str, search: str = "") -> list[Hashable]:
        def rank(finding: Finding) -> tuple[bool, bool, float]:
            # The PDP of a feature without effect hides nearly all of nothing.
            counts = finding.verdict not in ("negligible", None)
            size = getattr(finding, order if counts else "importance")
            return counts, finding.note == ONLY_WHEN_MISSING, float(np.nan_to_num(size, nan=-1))

        findings = [finding for finding, _ in list(self._cards.values())]
        findings.sort(key=rank, reverse=True)
        return [finding.feature for finding in findings if matches(finding.feature, search)]

    def cards(
        self, names: Sequence[Hashable], selection: list[int], sigma: float, *, judged: bool
    ) -> list[Card]:
        selected = np.zeros(self.dataset.full.n_rows, dtype=bool)
        selected[selection] = True
        return [
            Card(
                str(finding.feature),
                plot,
                plot.paths(selected, sigma) if plot else {},
                _lines(finding, judged) if plot else [finding.note],
                VERDICTS[finding.verdict if judged else None],
            )
            for finding, plot in map(self._cards.__getitem__, names)
        ]


def _lines(finding: Finding, judged: bool) -> list[str]:
    verdict = str(finding.verdict)
    if finding.note == ONLY_WHEN_MISSING:
        verdict = finding.note
    elif finding.verdict != "negligible":
        verdict += f", hides {percent(finding.missed_share)}"
    importance = number_text(finding.importance, finding.importance / 20)
    return [verdict] * judged + [f"importance {importance}"]
