"""The HTML that the widget and the report share. Every piece of user text is escaped here."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from html import escape
from importlib.resources import files

import numpy as np

from dice_widget.analysis.effect import Effect
from dice_widget.analysis.regions import Region
from dice_widget.analysis.text import percent
from dice_widget.analysis.trust.verdict import Verdict
from dice_widget.scene.cards import Card, subgroup_svgs
from dice_widget.scene.drawing.palette import VERDICTS, Ink
from dice_widget.scene.drawing.primitives import Key

STYLE = files(__package__).joinpath("html.css").read_text(encoding="utf-8")
#: Keeps MathJax 2 and 3 from typesetting dollar signs.
NO_MATH = ("tex2jax_ignore", "mathjax_ignore")


def text(content: object, css_class: str, tag: str = "div") -> str:
    return f'<{tag} class="{css_class}">{escape(str(content))}</{tag}>'


def verdict(sentence: str, verdict: Verdict | None, model: Hashable = None) -> str:
    headline, colon, rest = sentence.partition(":")
    name = "" if model is None else text(model, "dice-model", "span") + " "
    return (
        f'<div class="dice-verdict" role="status" style="border-color:{VERDICTS[verdict]}">'
        f"<span>{name}<b>{escape(headline)}{colon}</b>{escape(rest)}</span></div>"
    )


def caption(title: str, legend: Iterable[Key], after: str = "") -> str:
    keys = "".join(
        f"<span>{_swatch(ink)}{escape(label)}</span>"
        if ink
        else f"<hr><span>{escape(label)}</span>"
        for label, ink in legend
    )
    return f'<div class="dice-caption"><b>{escape(title)}</b>{keys}{after}</div>'


def _swatch(ink: Ink) -> str:
    if ink.fill:
        return f'<i style="height:9px;background:{ink.color};opacity:{ink.fill + 0.15:.2f}"></i>'
    if ink.is_dot:
        return f'<i style="width:6px;height:6px;border-radius:3px;background:{ink.color}"></i>'
    style = "dashed" if ink.dashed else "solid"
    return f'<i style="border-top:{ink.width}px {style} {ink.color}"></i>'


def color_ramp(colors: Sequence[str], labels: tuple[str, str]) -> str:
    gradient = f"linear-gradient(90deg,{','.join(colors)})"
    ramp = f'<i style="width:110px;height:9px;background:{gradient}"></i>'
    return f"<span>{escape(labels[0])} {ramp}{escape(labels[1])}</span>"


def partner_bars(shares: Mapping[Hashable, float], current: Hashable = None) -> list[str]:
    longest = max([0.5, *shares.values()])
    return [
        f'<div class="dice-partner{" dice-current" * bool(name == current)}">'
        f'{text(name, "dice-name", "span")}<span class="dice-bar">'
        f'<i style="width:{share / longest:.0%}"></i></span>'
        f"{text(f'{share:.2f}', 'dice-number', 'span')}</div>"
        for name, share in shares.items()
    ]


def subgroups(effect: Effect, regions: Sequence[Region], current: int | None = None) -> list[str]:
    whole = "the weight" if np.ptp(effect.curves.weights) else "rows"
    return [
        f'<div class="dice-subgroup{" dice-current" * (index == current)}">{svg}'
        f"<div>{_rule(region.rule)}"
        f"{text(f'{percent(region.share)} of {whole}', 'dice-quiet')}</div></div>"
        for index, (region, svg) in enumerate(
            zip(regions, subgroup_svgs(effect, regions), strict=True)
        )
    ]


def _rule(rule: str) -> str:
    """One condition to a line, with each comparison kept beside its number."""
    return text(re.sub("([<≤≥>=]) ", "\\1\xa0", rule).replace(" and ", "\nand "), "dice-rule")


def subgroups_remove(regions: Sequence[Region]) -> str:
    return f"remove {percent(sum(region.removed for region in regions))} of the disagreement"


def card(card: Card) -> str:
    lines = "\n".join(card.lines)
    body = text(lines, "dice-quiet dice-blank")
    if card.plot:
        body = card.plot.svg(card.paths) + text(lines, "dice-figures")
    title = text(card.title, "dice-name")
    return f'<div class="dice-card" style="border-top-color:{card.color}">{title}{body}</div>'


def table(rows: Iterable[tuple[object, object]]) -> str:
    cells = "".join(
        f"<tr>{text(name, 'dice-quiet', 'td')}{text(value, 'dice-value', 'td')}</tr>"
        for name, value in rows
    )
    return f'<table class="dice-table">{cells}</table>'
