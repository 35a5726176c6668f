"""The pairs that interact most, as a list."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import NamedTuple

from dice_widget.analysis.text import amount, counted
from dice_widget.analysis.whole_model.interactions import Interactions
from dice_widget.scene import html

TITLE = "Strongest pairs"


class RankedPair(NamedTuple):
    """`length` is the strength as a share of the greatest."""

    features: tuple[Hashable, Hashable]
    strength: str
    h2: str
    length: float
    is_current: bool

    @property
    def title(self) -> str:
        return " × ".join(map(str, self.features))

    def html(self) -> str:
        first, second = (html.text(name, "dice-name", "span") for name in self.features)
        return (
            f'<div class="dice-ranked{html.current(self.is_current)}">'
            f'<div class="dice-names">{first}<span class="dice-quiet">×</span>{second}</div>'
            f"{html.bar(self.length)}{html.text(self.strength, 'dice-number', 'span')}"
            f"{html.text(self.h2, 'dice-number', 'span')}</div>"
        )


@dataclass(frozen=True)
class Ranking:
    """`note` says what is not listed."""

    pairs: list[RankedPair]
    note: str

    @classmethod
    def of(
        cls, interactions: Interactions, current: Collection[Hashable] = (), most: int = 10
    ) -> Ranking:
        found = interactions.frame[interactions.frame.strength > 0]
        pairs = [
            RankedPair(
                pair,
                amount(strength),
                f"{h2:.2f}" if h2 >= 0.005 else "<0.01",
                strength / found.strength.iloc[0],
                {*pair} == {*current},
            )
            for pair, strength, h2 in found.head(most).itertuples()
        ]
        if not pairs:
            rest = "No pair interacts."
        elif len(found) > most:
            rest = f"And {counted(len(found) - most, 'weaker pair')}."
        else:
            rest = ""
        return cls(pairs, f"{rest} {interactions.note}".strip())

    def columns_html(self) -> str:
        if not self.pairs:
            return ""
        names = "<span>strength</span><span>H²</span>"
        return f'<div class="dice-ranked dice-quiet dice-column-names">{names}</div>'
