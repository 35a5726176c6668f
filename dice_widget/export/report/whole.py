"""The parts of a report that are about whole models: additivity, pairs, cards and the list."""

from __future__ import annotations

from collections.abc import Hashable
from html import escape

from dice_widget.analysis.evidence.refits import has_refits
from dice_widget.analysis.evidence.skill import skill_warning
from dice_widget.analysis.overview import Finding
from dice_widget.analysis.text import HEADLINES, amount, counted, percent
from dice_widget.analysis.whole_model import interactions_of
from dice_widget.export.report.contents import Contents
from dice_widget.scene import html
from dice_widget.scene.drawing.palette import GREY, VERDICTS
from dice_widget.scene.overview_tab.cards import TAG_KEY
from dice_widget.scene.overview_tab.page import PAGE_SIZE, additivity_sentence, verdict_tally
from dice_widget.scene.pair_tab import ranking

_PAIRS = 6


def model_html(contents: Contents, model: Hashable) -> str:
    """How additive the model is, and which pairs keep it from being so."""
    request = contents.brief.requests[model]
    asked = request.subject, request.output, request.scale
    warning = skill_warning(request.subject, request.output)
    parts = [] if model is None else [html.text(contents.brief.title(model), "", "h3")]
    parts += [html.text(warning, "dice-warning")] if warning else []
    try:
        parts.append(html.banner(additivity_sentence(*asked), GREY))
        pairs = ranking.Ranking.of(interactions_of(*asked), most=_PAIRS)
        parts += [html.heading(ranking.TITLE), _pairs_table(contents, pairs)]
    except ValueError as error:  # each feature's own curves may still be had
        parts.append(html.banner(f"Not measured: {error}", GREY))
    return f'<div class="dice-part">{"".join(parts)}</div>'


def cards_html(contents: Contents) -> str:
    brief, gallery = contents.brief, contents.galleries[contents.brief.focus]
    request = brief.requests[brief.focus]
    first = {*contents.features[:PAGE_SIZE], *contents.chapters}
    names = [name for name in contents.features if name in first]
    gallery.draw(names)
    if brief.judged and has_refits(request.subject, None, request.scale):
        gallery.test(names)
    cards = gallery.cards(names, brief.selection, request.sigma, judged=brief.judged)
    quantity = request.subject.quantity(request.output, request.scale)
    notes = [f"Centred {quantity}, each card on its own scale."]
    if contents.chapters:
        notes.append("An underlined name leads to the feature's own section.")
    if contents.n_unwritten and brief.judged:
        notes.append(f"For want of room, {contents.n_unwritten:,} more that matter have none.")
    if any(card.tag for card in cards):
        notes.append(f"{TAG_KEY.capitalize()}.")
    linked = (_link(contents, name, card.html()) for name, card in zip(names, cards, strict=True))
    return (
        (html.heading("", model=brief.focus) if brief.focus is not None else "")
        + (html.keys(verdict_tally(gallery)) if brief.judged else "")
        + f'<div class="dice-cards">{"".join(linked)}</div>'
        + html.text(" ".join(notes), "dice-quiet", "p")
    )


def list_html(contents: Contents) -> str:
    """Every surveyed feature, with what each model makes of it."""
    judged = contents.brief.judged
    columns = ["importance", "verdict"] if judged else ["importance"]
    heads = [
        "<th>feature</th>"
        + "".join(f"<th>{each}</th>" for each in columns) * len(contents.galleries)
    ]
    if contents.brief.focus is not None:
        models = (
            f'<th colspan="{len(columns)}">{escape(str(each))}</th>' for each in contents.galleries
        )
        heads.insert(0, f"<th></th>{''.join(models)}")
    rows = [
        f"<td>{_link(contents, name, escape(str(name)))}</td>"
        + "".join(_cells(gallery.finding(name), judged) for gallery in contents.galleries.values())
        for name in contents.galleries[contents.brief.focus].ranked("importance")
    ]
    left = len(contents.dataset.columns) - len(rows)
    note = (
        f"Not listed: {counted(left, 'feature')} that moved a sample's predictions less than these."
    )
    return _table(heads, rows) + (html.text(note, "dice-quiet", "p") if left else "")


def _cells(finding: Finding, judged: bool) -> str:
    size = "" if finding.verdict is None else amount(finding.importance)
    cells = html.text(size, "dice-number", "td")
    if not judged:
        return cells
    if finding.verdict is None:
        return cells + html.text(finding.note, "dice-quiet", "td")
    notes = [f"hides {percent(finding.missed_share)}"] if finding.hidden_pattern else []
    notes += [finding.note] if finding.note else []
    dot = f'<i class="dice-dot" style="background:{VERDICTS[finding.verdict]}"></i>'
    aside = html.text("; ".join(notes), "dice-quiet", "span")
    return f"{cells}<td><span>{dot}{HEADLINES[finding.verdict]}</span> {aside}</td>"


def _pairs_table(contents: Contents, pairs: ranking.Ranking) -> str:
    rows = [
        f"<td>{' × '.join(_link(contents, name, escape(str(name))) for name in pair.features)}</td>"
        f'<td class="dice-length">{html.bar(pair.length)}</td>'
        + "".join(html.text(number, "dice-number", "td") for number in (pair.strength, pair.h2))
        for pair in pairs.pairs
    ]
    head = (
        '<th>pair</th><th></th><th class="dice-number">strength</th><th class="dice-number">H²</th>'
    )
    return (_table([head], rows) if rows else "") + html.text(pairs.note, "dice-quiet", "p")


def _table(heads: list[str], rows: list[str]) -> str:
    head, body = ("".join(f"<tr>{row}</tr>" for row in part) for part in (heads, rows))
    return f'<table class="dice-list"><thead>{head}</thead><tbody>{body}</tbody></table>'


def _link(contents: Contents, feature: Hashable, content: str) -> str:
    anchor = contents.chapters.get(feature)
    return content if anchor is None else f'<a href="#{anchor}">{content}</a>'
