"""A report's sections, in order, on one page."""

from __future__ import annotations

from html import escape
from importlib.metadata import version
from importlib.resources import files

from dice_widget.analysis.evidence.refits import has_refits
from dice_widget.analysis.text import counted, sample_words
from dice_widget.export.report.chapter import chapter_html
from dice_widget.export.report.contents import Brief, Contents
from dice_widget.export.report.whole import cards_html, list_html, model_html
from dice_widget.kernels.progress import span, step
from dice_widget.scene import html

_STYLE = files(__package__).joinpath("report.css").read_text(encoding="utf-8")
_TITLE = "Can these partial dependence plots be trusted?"
_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{models}: {title}</title>
<style>{style}</style></head>
<body class="dice"><h1>{title}</h1>
{body}
</body></html>
"""
_TERMS = {
    "ICE": "One row's prediction as one feature is varied and the rest are held.",
    "PDP": "The partial dependence plot: the mean of those curves.",
    "d-ICE": "Their slopes. Where these differ between rows, the PDP does not speak for them all.",
    "Orange band": "How much the rows differ in their change just there. No confidence interval.",
    "Importance": "How far the feature moves predictions, in their units, interactions included.",
}
_VERDICT_TERMS = {
    "Hides": "The share of the feature's effect that the PDP does not show.",
    "Interacts with": "The share of the disagreement that goes with each other feature. Shares "
    "overlap, so they need not add up to 1.",
    "Strength, H²": "The size of a pair's interaction: in the prediction's units, and as a share "
    "of the pair's effect.",
}
_EVIDENCE_TERMS = {
    "Interval": "How the PDP's shape would vary with another sample of rows, at 95%, point by "
    "point. It leaves out the learner's bias, and takes the rows to be independent.",
    "Noise floor": "The spread of slopes that this learner makes of outcomes without interaction.",
}


def report_html(brief: Brief) -> str:
    with span(0, 0.3, "Surveying the features"):
        contents = Contents(brief)
    with span(0.3, 0.5, "Measuring the whole model"):
        sections = []
        if brief.judged:
            title = "The model" if len(brief.requests) == 1 else "The models"
            parts = "".join(model_html(contents, model) for model in brief.requests)
            sections.append(_section("models", title, parts))
        sections.append(_section("overview", "Overview", cards_html(contents)))
    for index, (feature, anchor) in enumerate(contents.chapters.items()):
        with span(0.5, 1, "Drawing the features"), step(index, len(contents.chapters)):
            sections.append(chapter_html(brief, feature, anchor))
    sections += [
        _section("features", "All features", list_html(contents)),
        _section("terms", "Terms", _terms(brief)),
        _section("settings", "Settings", html.table(_settings(contents).items())),
    ]
    models = ", ".join(map(brief.title, brief.requests))
    body = "\n".join([_scope(contents, models), _navigation(contents), *sections])
    return _PAGE.format(models=escape(models), title=_TITLE, style=html.STYLE + _STYLE, body=body)


def _section(anchor: str, title: str, content: str) -> str:
    return f'<section id="{anchor}"><h2>{title}</h2>{content}</section>'


def _scope(contents: Contents, models: str) -> str:
    dataset = contents.dataset
    size = f"{counted(len(dataset.columns), 'feature')} and {sample_words(dataset)}"
    return html.text(
        f"{models}, on {size}. The findings are about the model, not about causes.",
        "dice-scope",
        "p",
    )


def _navigation(contents: Contents) -> str:
    places = [(anchor, str(feature)) for feature, anchor in contents.chapters.items()]
    ends = [("features", "All features"), ("terms", "Terms"), ("settings", "Settings")]
    groups = (
        "".join(f'<a href="#{anchor}">{escape(name)}</a>' for anchor, name in group)
        for group in ([("overview", "Overview"), *ends], places)
    )
    return "".join(f"<nav>{group}</nav>" for group in groups)


def _terms(brief: Brief) -> str:
    terms = dict(_TERMS)
    if brief.judged:
        terms |= _VERDICT_TERMS
        if any(has_refits(request.subject) for request in brief.requests.values()):
            terms |= _EVIDENCE_TERMS
    return f"<dl>{''.join(f'<dt>{term}</dt><dd>{text}</dd>' for term, text in terms.items())}</dl>"


def _settings(contents: Contents) -> dict[str, object]:
    brief = contents.brief
    request = brief.requests[brief.focus]
    options = {name: own for name, own in brief.options(brief.focus).items() if own is not None}
    if len(request.subject.model.outputs) == 1:
        del options["target"]
    return {
        "model": ", ".join(map(brief.title, brief.requests)),
        "explained": request.subject.quantity(request.output, request.scale),
        "rows": sample_words(contents.dataset),
        **options,
        **brief.settings,
        "random_state": contents.dataset.seed,
        "dice_widget": version("dice-widget"),
    }
