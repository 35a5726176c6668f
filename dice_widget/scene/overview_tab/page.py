"""One page of the overview, for the screen and for figures."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.text import HEADLINES, counted, percent
from dice_widget.analysis.whole_model import additive_scale, additivity_of
from dice_widget.data.memory import remembered
from dice_widget.models.model import Scale
from dice_widget.scene.drawing.palette import CLOUD, VERDICTS, Ink
from dice_widget.scene.drawing.primitives import Key
from dice_widget.scene.overview_tab.cards import Card
from dice_widget.scene.overview_tab.gallery import Gallery

PAGE_SIZE = 24
QUESTION = "Which of these PDPs can be trusted?"

_ALL = 1 - 1e-6


class Paging(NamedTuple):
    """Page `number`, of 0 to `last`, holds these `names` out of `total`."""

    number: int
    last: int
    names: list[Hashable]
    total: int

    @classmethod
    def of(cls, ranked: list[Hashable], wanted: int) -> Paging:
        last = max(0, len(ranked) - 1) // PAGE_SIZE
        number = min(max(wanted, 0), last)
        return cls(number, last, ranked[number * PAGE_SIZE :][:PAGE_SIZE], len(ranked))

    @property
    def words(self) -> str:
        first = self.number * PAGE_SIZE
        shown = f"{first + 1:,}–{first + len(self.names):,} of " if self.last else ""
        return shown + counted(self.total, "feature")


class Page(NamedTuple):
    """`tally` says how many features have each verdict."""

    warning: str
    sentence: str
    tally: list[Key]
    title: str
    cards: list[Card]
    footer: str

    @property
    def legend(self) -> list[Key]:
        keys = {mark.label: mark.ink for card in self.cards for mark in card.marks}
        return [Key("rows", Ink(CLOUD, 1.2)), *(Key(*key) for key in keys.items())] if keys else []


@remembered
def additivity_sentence(subject: Subject, output: int, scale: Scale) -> str:
    """How much of the model its PDPs explain together."""
    try:
        share = additivity_of(subject, output, scale)
    except ValueError as error:  # the cards are of use without it
        return f"How much the PDPs explain together is not known. {error}"
    if share >= _ALL:
        return "The PDPs together explain all of this model: it is their sum."
    opening = f"The PDPs together explain {percent(share) if share > 0 else 'none'} of this model"
    if linked := additive_scale(subject, output, scale):
        where = subject.quantity(output, linked)
        return f"{opening}: the rest comes from the link, as effects on the {where} add up."
    rest = "the rest of the variance in its predictions" if share > 0 else "it"
    return f"{opening}: {rest} comes from features acting together."


def verdict_tally(gallery: Gallery) -> list[Key]:
    """The gravest verdict first."""
    counts = gallery.verdicts()
    return [
        Key(f"{headline} {counts[verdict]:,}", Ink(VERDICTS[verdict], 8, is_dot=True))
        for verdict, headline in reversed(HEADLINES.items())
        if counts[verdict]
    ]
