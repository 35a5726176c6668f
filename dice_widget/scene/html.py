"""The pieces of HTML that the widget and the report share. They escape all text."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from html import escape
from importlib.resources import files

from dice_widget.analysis.trust.verdict import Verdict
from dice_widget.scene.drawing.palette import CLOUD, TEXT, VERDICTS, Ink
from dice_widget.scene.drawing.primitives import Key

STYLE = files(__package__).joinpath("html.css").read_text(encoding="utf-8")
#: Keeps MathJax 2 and 3 from typesetting dollar signs.
NO_MATH = ("tex2jax_ignore", "mathjax_ignore")

#: A value of up to this many letters is never broken across lines.
_UNBROKEN = 16


def text(content: object, css_class: str, tag: str = "div") -> str:
    return f'<{tag} class="{css_class}">{escape(str(content))}</{tag}>'


def verdict(sentence: str, verdict: Verdict | None, model: Hashable = None) -> str:
    return banner(sentence, VERDICTS[verdict], model)


def banner(sentence: str, color: str, model: Hashable = None, aside: str = "") -> str:
    """A sentence that is bold up to its first colon. `aside` is HTML to go under it."""
    headline, colon, rest = sentence.partition(":")
    return (
        f'<div class="dice-verdict" role="status" style="border-color:{color}">'
        f"<span>{_model_name(model)}<b>{escape(headline)}{colon}</b>{escape(rest)}{aside}</span></div>"
    )


def heading(title: str, aside: str = "", model: Hashable = None) -> str:
    quiet = text(aside, "dice-quiet", "span")
    return f'<div class="dice-heading">{_model_name(model)}{escape(title)} {quiet}</div>'


def caption(title: str, legend: Iterable[Key]) -> str:
    return f'<div class="dice-caption"><b>{escape(title)}</b>{_keys(legend)}</div>'


def keys(legend: Iterable[Key]) -> str:
    """A legend without a title."""
    return f'<span class="dice-caption dice-keys">{_keys(legend)}</span>'


def bar(length: float, color: str = CLOUD) -> str:
    """`length` runs from 0 to 1."""
    return f'<span class="dice-bar"><i style="width:{length:.1%};background:{color}"></i></span>'


def current(is_current: bool) -> str:
    """The class to add to an item of a list."""
    return " dice-current" if is_current else ""


def table(rows: Iterable[tuple[object, object]]) -> str:
    def value_cell(value: object) -> str:
        is_short = len(str(value)) <= _UNBROKEN
        return text(value, "dice-value dice-unbroken" if is_short else "dice-value", "td")

    cells = "".join(
        f"<tr>{text(name, 'dice-quiet', 'td')}{value_cell(value)}</tr>" for name, value in rows
    )
    return f'<table class="dice-table">{cells}</table>'


def _model_name(model: Hashable) -> str:
    return "" if model is None else text(model, "dice-model", "span") + " "


def _keys(legend: Iterable[Key]) -> str:
    """In runs, which move to the next line as a whole. A heading starts one."""
    runs = [""]
    for label, ink in legend:
        if ink is None:
            runs.append("")
        runs[-1] += f"<span>{_swatch(ink) if ink else ''}{escape(label)}</span>"
    return "".join(f'<span class="dice-run">{run}</span>' for run in runs if run)


def _swatch(ink: Ink) -> str:
    color = "var(--dice-text)" if ink.color == TEXT else ink.color
    if ink.fill:
        return f'<i style="height:9px;background:{color};opacity:{ink.fill + 0.15:.2f}"></i>'
    if ink.is_dot:
        size = f"{min(ink.width, 8):g}px"
        return f'<i style="width:{size};height:{size};border-radius:50%;background:{color}"></i>'
    style = "dashed" if ink.dashed else "solid"
    return f'<i style="border-top:{ink.width}px {style} {color}"></i>'
