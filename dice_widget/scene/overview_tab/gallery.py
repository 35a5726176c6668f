"""The overview's cards: gathering, ordering and filtering them, in bounded memory."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dice_widget.analysis.core.request import Request
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.effect import DEFAULT_SIGMA, Effect
from dice_widget.analysis.evidence.result import floor_of
from dice_widget.analysis.overview import Finding, survey
from dice_widget.analysis.text import HEADLINES, amount, percent
from dice_widget.analysis.trust.verdict import IN_DOUBT, Verdict
from dice_widget.analysis.whole_model import leading_features
from dice_widget.data.memory import Remembering
from dice_widget.kernels.progress import step
from dice_widget.scene.drawing.palette import GREY, ORANGE, VERDICTS
from dice_widget.scene.overview_tab.cards import Card, Measure
from dice_widget.scene.overview_tab.thumbnail import Thumbnail

#: Beyond this, only the cards that are asked for have a plot.
THUMBNAIL_BYTES = 48 << 20


def matches(name: Hashable, search: str) -> bool:
    return all(word in str(name).casefold() for word in search.casefold().split())


class Gallery(Remembering):
    """Every feature's finding, and as many plots as fit in `THUMBNAIL_BYTES`.

    `options` are those of `Request.checked`. One thread may `gather` and `draw` while another
    reads.
    """

    def __init__(self, subject: Subject, options: Mapping[str, Any]) -> None:
        self.dataset, self._subject, self._options = subject.dataset, subject, options
        self._findings: dict[Hashable, Finding] = {}
        self._has_curves: set[Hashable] = set()
        self._plots: dict[Hashable, Thumbnail] = {}
        self._is_real: dict[Hashable, bool] = {}
        self.nbytes = 0

    def __len__(self) -> int:
        return len(self._findings)

    def finding(self, name: Hashable) -> Finding:
        return self._findings[name]

    def gather(self, names: Container[Hashable] | None = None) -> None:
        """Compute the findings that are still lacking, of all features or of `names`.

        Those that are likely to matter come first.
        """
        skip = {*self._findings}
        if names is not None:
            skip |= {name for name in self.dataset.columns if name not in names}
        output = self._subject.model.outputs.index(self._options.get("target"))
        order = leading_features(self._subject, output)
        for finding, effect in survey(self.dataset, self._request, skip, order):
            if effect:
                self._has_curves.add(finding.feature)
                if self.nbytes < THUMBNAIL_BYTES:
                    self._keep(effect)
            self._findings[finding.feature] = finding

    def lacks(self, names: Sequence[Hashable]) -> list[Hashable]:
        """Those of these cards that are still to get their plots."""
        return [name for name in names if name in self._has_curves and name not in self._plots]

    def draw(self, names: Sequence[Hashable]) -> None:
        """Give these cards their plots, at the cost of the oldest others."""
        spare = [name for name in reversed(self._plots) if name not in names]
        lacking = self.lacks(names)
        for index, name in enumerate(lacking):
            with step(index, len(lacking)):
                self._keep(self._request(name).effect())
            while spare and self.nbytes > THUMBNAIL_BYTES:
                self.nbytes -= self._plots.pop(spare.pop()).nbytes

    def untested(self, names: Sequence[Hashable]) -> list[Hashable]:
        """Those of these cards that are still to be compared with the noise floor."""
        return [name for name in names if name in self._has_curves and name not in self._is_real]

    def test(self, names: Sequence[Hashable]) -> None:
        """Mark these cards by what the refits say. Refits the learner if that is yet to be done."""
        untested = self.untested(names)
        for index, name in enumerate(untested):
            with step(index, len(untested)):
                self._is_real[name] = floor_of(self._request(name).effect()).interacts

    def ranked(self, order: str = "hidden_pattern", search: str = "") -> list[Hashable]:
        """The features whose names match `search`, by a number of `Finding`, greatest first."""

        def rank(finding: Finding) -> tuple[float, ...]:
            # The PDP of a feature without effect hides nearly all of nothing.
            is_void = order == "missed_share" and finding.verdict == "negligible"
            size = 0.0 if is_void else getattr(finding, order)
            if finding.verdict is None:
                return (-1.0,)
            matters = finding.verdict != "negligible"
            return size, matters, finding.only_when_missing, finding.importance

        found = [each for each in list(self._findings.values()) if matches(each.feature, search)]
        return [finding.feature for finding in sorted(found, key=rank, reverse=True)]

    def verdicts(self) -> Counter[Verdict | None]:
        return Counter(finding.verdict for finding in list(self._findings.values()))

    def cards(
        self,
        names: Sequence[Hashable],
        selection: Sequence[int] = (),
        sigma: float = DEFAULT_SIGMA,
        *,
        judged: bool = True,
    ) -> list[Card]:
        """Cards that are not `judged` hold no hint of the verdict."""
        selected = np.asarray(selection, dtype=np.intp)
        sizes = [each.importance for each in list(self._findings.values()) if each.verdict]
        greatest = max(sizes, default=0.0) or 1.0
        return [
            self._card(self._findings[name], selected, sigma, greatest, judged) for name in names
        ]

    def _request(self, name: Hashable) -> Request:
        return Request.checked(self._subject, name, **self._options)

    def _keep(self, effect: Effect) -> None:
        plot = self._plots[effect.feature] = Thumbnail(effect)
        self.nbytes += plot.nbytes

    def _card(
        self, finding: Finding, selected: np.ndarray, sigma: float, greatest: float, judged: bool
    ) -> Card:
        title, verdict = str(finding.feature), finding.verdict
        if verdict is None or finding.feature not in self._has_curves:
            return Card(title, note=finding.note)
        plot = self._plots.get(finding.feature)
        sizes = [("importance", finding.importance, GREY)]
        if judged and finding.hidden_pattern:
            sizes.append(("hidden pattern", finding.hidden_pattern, ORANGE))
        card = Card(
            title,
            plot,
            plot.marks(selected, sigma) if plot else (),
            note="…",
            measures=tuple(
                Measure(label, amount(size), size / greatest, color) for label, size, color in sizes
            ),
        )
        if not judged:
            return card
        return replace(
            card,
            headline=(
                finding.note.capitalize() if finding.only_when_missing else HEADLINES[verdict]
            ),
            hides=f"hides {percent(finding.missed_share)}" if verdict in IN_DOUBT else "",
            is_real=self._is_real.get(finding.feature),
            color=VERDICTS[verdict],
        )
