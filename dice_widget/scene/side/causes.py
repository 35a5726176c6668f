"""Why an effect's curves disagree: its partners and subgroups, as data and as HTML."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dice_widget.analysis.effect import Effect
from dice_widget.analysis.evidence.recurrence import Recurrence, first_split
from dice_widget.analysis.regions import Region
from dice_widget.analysis.text import percent
from dice_widget.analysis.trust.verdict import Verdict
from dice_widget.scene import html
from dice_widget.scene.drawing.limits import Limits, widened
from dice_widget.scene.drawing.palette import GREY, INKS, Ink
from dice_widget.scene.drawing.primitives import Mark
from dice_widget.scene.drawing.x_axis import XAxis
from dice_widget.scene.feature_tab.cloud import Cloud
from dice_widget.scene.level_order import level_order
from dice_widget.scene.svg import small_plot

PARTNERS_TITLE, SUBGROUPS_TITLE = "Interacts with", "Subgroups"

_PARTNERS_SHOWN = 6
_NO_PARTNERS: dict[Verdict, str] = {
    "negligible": "Nothing that matters: the feature hardly moves the curves.",
    "reliable": "Nothing that matters: the curves run parallel, or nearly.",
    "noisy": "Nothing that matters: the curves scatter, with little pattern.",
    "extrapolated": "Nothing stands out, but other columns determine this one, so the curves "
    "are of impossible rows.",
    "link-only": "Nothing: only the link bends the curves.",
}


class Partner(NamedTuple):
    """`length` is that of its bar, and `recurrence` says how often refits find it."""

    name: Hashable
    score: str
    length: float
    recurrence: str

    def html(self, is_current: bool = False) -> str:
        again = html.text(self.recurrence, "dice-number", "span") if self.recurrence else ""
        return (
            f'<div class="dice-partner{html.current(is_current)}">'
            f"{html.text(self.name, 'dice-name', 'span')}{html.bar(self.length)}"
            f"{html.text(self.score, 'dice-number', 'span')}{again}</div>"
        )


class Subgroup(NamedTuple):
    """A rule, with its rows' centred PDP against everyone's within the limits `x` and `y`."""

    lines: tuple[str, ...]
    size: str
    marks: tuple[Mark, ...]
    x: Limits
    y: Limits

    def html(self, is_current: bool = False) -> str:
        rule = "".join(html.text(line, "dice-rule") for line in self.lines)
        return (
            f'<div class="dice-subgroup{html.current(is_current)}">'
            f"{small_plot(self.x, self.y, self.marks)}"
            f"<div>{rule}{html.text(self.size, 'dice-quiet')}</div></div>"
        )


@dataclass(frozen=True)
class Causes:
    """Each note goes under its title."""

    partners: list[Partner]
    partners_note: str
    subgroups: list[Subgroup]
    subgroups_note: str

    @classmethod
    def of(
        cls,
        effect: Effect,
        shares: Mapping[Hashable, float],
        regions: Sequence[Region],
        recurrence: Recurrence | None = None,
    ) -> Causes:
        longest = max([0.5, *shares.values()])
        partners = [
            Partner(
                name,
                f"{share:.2f}",
                share / longest,
                f"{recurrence.partners.get(name, 0):.0%}" if recurrence else "",
            )
            for name, share in list(shares.items())[:_PARTNERS_SHOWN]
        ]
        if not partners:
            partners_note = _NO_PARTNERS.get(effect.verdict, "No single feature stands out here.")
        else:
            partners_note = "Last column: how often refits find it." if recurrence else ""
        removed = percent(sum(region.removed for region in regions))
        subgroups_note = f"They remove {removed} of the disagreement." if regions else ""
        if regions and recurrence:
            first = first_split(effect)
            share = recurrence.splits.get(first, 0)
            subgroups_note += f" The first split, on {first}, recurs in {share:.0%} of refits."
        return cls(partners, partners_note, _subgroups(effect, regions), subgroups_note)

    def html(self) -> str:
        """Both lists, for a page where nothing can be clicked."""
        parts = [
            html.heading(PARTNERS_TITLE),
            html.text(self.partners_note, "dice-quiet"),
            f'<div class="dice-partners">{"".join(each.html() for each in self.partners)}</div>',
        ]
        if self.subgroups:
            parts += [
                html.heading(SUBGROUPS_TITLE),
                html.text(self.subgroups_note, "dice-quiet"),
                f'<div class="dice-subgroups">{"".join(s.html() for s in self.subgroups)}</div>',
            ]
        return "".join(parts)


def _subgroups(effect: Effect, regions: Sequence[Region]) -> list[Subgroup]:
    x_axis = XAxis(effect.curves.grid, order=level_order([effect]))
    cloud = Cloud(effect, x_axis, centered=True)
    overall, means = cloud.mean(effect), [cloud.mean(region.effect) for region in regions]
    values = np.concatenate([overall, *means])
    limits = widened(values.min(), values.max(), effect.curves.noise)
    everyone = Mark("pdp", x_axis.curve(overall), Ink(GREY, 1.5))
    whole = "the weight" if effect.subject.dataset.full_weights is not None else "rows"
    return [
        Subgroup(
            _rule_lines(region.clauses),
            f"{percent(region.share)} of {whole}",
            (everyone, Mark("selected", x_axis.curve(mean), INKS["selected"])),
            (x_axis.low, x_axis.high),
            limits,
        )
        for region, mean in zip(regions, means, strict=True)
    ]


def _rule_lines(clauses: Sequence[str]) -> tuple[str, ...]:
    """A clause to a line. If that wraps, each comparison stays beside its number."""
    first, *rest = (re.sub("([<≤≥>=]) ", "\\1\xa0", clause) for clause in clauses)
    return (first, *(f"and {clause}" for clause in rest))
