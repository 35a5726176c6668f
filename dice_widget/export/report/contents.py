"""What a report is asked to cover, and which features get a card or a chapter in it."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from numbers import Integral
from operator import itemgetter
from typing import Any

from dice_widget.analysis.core.request import Request
from dice_widget.analysis.core.usage import movements
from dice_widget.analysis.effect import Effect
from dice_widget.analysis.evidence.result import features_with_evidence
from dice_widget.analysis.overview import Finding
from dice_widget.kernels.progress import span, step
from dice_widget.scene.feature_tab.panes import Look
from dice_widget.scene.overview_tab.gallery import Gallery

#: Chapters for one model. Several models share one and a half times as many figures.
_CHAPTERS, _CHAPTERS_IF_WIDE = 16, 10
#: Of a table with more features than the first, only the second number get curves and a verdict.
_NARROW, _SHORTLIST = 120, 48


@dataclass(frozen=True)
class Brief:
    """
    Attributes
    ----------
    requests : dict
        By model, of any feature: its subject, output, scale, window and band serve them all. A
        lone model's name is None.
    grids : dict
        `grid_resolution` and `percentiles`.
    current : dict
        By model, the effect of a feature that comes first, on whatever grid it has.
    focus : Hashable
        The model whose cards are shown.
    judged : bool
        False leaves out the verdicts and all that would give them away.
    settings : dict
        Anything more to list at the end.
    """

    requests: Mapping[Hashable, Request]
    grids: Mapping[str, Any]
    max_features: int | None = None
    current: Mapping[Hashable, Effect] = field(default_factory=dict)
    focus: Hashable = None
    look: Look = field(default_factory=Look)
    selection: Sequence[int] = ()
    order: str = "hidden_pattern"
    judged: bool = True
    show_observed: bool = True
    all_outputs: bool = False
    settings: Mapping[str, object] = field(default_factory=dict)

    def __post_init__(self) -> None:
        most = self.max_features
        if most is not None and (not isinstance(most, Integral) or most < 0):
            raise ValueError(f"max_features must be None or a whole number, not {most!r}.")

    def options(self, model: Hashable) -> dict[str, Any]:
        """Keywords of `Request.checked` for any feature."""
        request = self.requests[model]
        shared = request.shared_options(**self.grids)
        return shared | {"window": request.window, "sigma": request.sigma}

    def title(self, model: Hashable) -> str:
        """The name that the user gave the model, with what kind of model it is."""
        kind = self.requests[model].subject.model.name
        return kind if model is None or str(model) == kind else f"{model} ({kind})"


class Contents:
    """
    Attributes
    ----------
    galleries : dict
        By model, the findings on `features`.
    features : list
        Those that were surveyed, in the order of the cards.
    chapters : dict
        The anchor of each feature that has a chapter, in their order.
    n_unwritten : int
        How many more features matter than have a chapter.
    """

    def __init__(self, brief: Brief) -> None:
        self.brief = brief
        self.dataset = brief.requests[brief.focus].subject.dataset
        current = [effect.feature for effect in brief.current.values()][:1]
        asked = [features_with_evidence(request.subject) for request in brief.requests.values()]
        with span(0, 0.2):
            names = {*current, *chain(*asked), *self._shortlist()}
        self.galleries = {
            model: Gallery(request.subject, brief.options(model))
            for model, request in brief.requests.items()
        }
        for index, gallery in enumerate(self.galleries.values()):
            with span(0.2, 1), step(index, len(self.galleries)):
                gallery.gather(names)
        self.features = self.galleries[brief.focus].ranked(brief.order)

        mattering = self._mattering()
        wanted = [*current, *(chain(*asked) if brief.judged else ()), *mattering]
        chosen = list(dict.fromkeys(wanted))[: self._most_chapters()]
        ordered = dict.fromkeys([*current, *(name for name in self.features if name in chosen)])
        self.chapters = {name: f"feature-{at + 1}" for at, name in enumerate(ordered)}
        self.n_unwritten = len(set(mattering) - set(self.chapters))

    def _most_chapters(self) -> int:
        if self.brief.max_features is not None:
            return self.brief.max_features
        most = _CHAPTERS if len(self.dataset.columns) <= _NARROW else _CHAPTERS_IF_WIDE
        return min(most, max(4, 3 * most // (2 * len(self.galleries))))

    def _mattering(self) -> list[Hashable]:
        """By turns, the most important and those whose PDP hides the most, of each model."""
        orders = ["importance", "hidden_pattern"] if self.brief.judged else ["importance"]
        rankings = [
            [name for name in gallery.ranked(order) if self._matters(gallery.finding(name))]
            for gallery in self.galleries.values()
            for order in orders
        ]
        return _by_turns(rankings)

    def _matters(self, finding: Finding) -> bool:
        if not self.brief.judged:
            return finding.importance > 0
        return finding.verdict not in (None, "negligible") or finding.only_when_missing

    def _shortlist(self) -> list[Hashable]:
        if len(self.dataset.columns) <= _NARROW:
            return list(self.dataset.columns)
        names = self.dataset.varying
        rankings = []
        for request in self.brief.requests.values():
            sizes = movements(request.subject, request.output, names)
            rankings.append(sorted(names, key=sizes.__getitem__, reverse=True))
        return _by_turns(rankings)[:_SHORTLIST]


def _by_turns(rankings: Sequence[Sequence[Hashable]]) -> list[Hashable]:
    """The first of each ranking, then the second of each, and so on, without repeats."""
    places = [(at, name) for ranking in rankings for at, name in enumerate(ranking)]
    return list(dict.fromkeys(name for _, name in sorted(places, key=itemgetter(0))))
