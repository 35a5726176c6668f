"""One feature's part of a report: for each model its verdict, panes, partners and subgroups."""

from __future__ import annotations

import base64
import io
from collections.abc import Hashable
from dataclasses import replace
from html import escape

from PIL import Image

from dice_widget.analysis.core.request import Request
from dice_widget.analysis.effect import Effect
from dice_widget.analysis.evidence.refits import has_refits
from dice_widget.analysis.evidence.result import (
    features_with_evidence,
    read_evidence,
    recurrence_of,
)
from dice_widget.analysis.regions import regions_of
from dice_widget.analysis.trust.partners import partner_shares
from dice_widget.analysis.trust.sentence import verdict_sentence
from dice_widget.export.figure import figure_of, rendered
from dice_widget.export.report.contents import Brief
from dice_widget.models.isolation import hidden_warnings
from dice_widget.scene import html
from dice_widget.scene.choices import selected_part
from dice_widget.scene.feature_tab.overlays import Overlays
from dice_widget.scene.feature_tab.panes import Scene
from dice_widget.scene.notes import range_words
from dice_widget.scene.side.causes import Causes

_DPI = 150
_CSS_PIXELS_PER_INCH = 96


def chapter_html(brief: Brief, feature: Hashable, anchor: str) -> str:
    scenes, faults = _scenes(brief, feature)
    parts = [
        _model_part(model, scenes[model], [*scenes.values()])
        if model in scenes
        else html.verdict(f"No curves: {faults[model]}", None, model)
        for model in brief.requests
    ]
    back = '<a class="dice-back" href="#overview">↑ Overview</a>'
    heading = f"<h2>{html.text(feature, '', 'span')}{back}</h2>"
    return f'<section class="dice-chapter" id="{anchor}">{heading}{"".join(parts)}</section>'


def _scenes(brief: Brief, feature: Hashable) -> tuple[dict[Hashable, Scene], dict[Hashable, str]]:
    """Each model's scene, or why it has none."""
    given = {model: own for model, own in brief.current.items() if own.feature == feature}
    effects, faults = dict(given), {}
    for model, request in brief.requests.items():
        try:
            if model not in given:
                effects[model] = Request.checked(
                    request.subject, feature, **brief.options(model)
                ).effect()
        except ValueError as error:
            faults[model] = str(error)
    look = brief.look if given else replace(brief.look, stretch=None)
    scenes = {
        model: Scene(
            effect,
            look,
            selected_part(effect, brief.selection),
            judged=brief.judged,
            among=[*effects.values()],
            overlays=_overlays(brief, effect),
        )
        for model, effect in effects.items()
    }
    return scenes, faults


def _overlays(brief: Brief, effect: Effect) -> Overlays:
    """A report never refits, but it reads all that it can from refits that are at hand."""
    subject = effect.subject
    has_evidence = brief.judged and has_refits(subject, None, effect.curves.scale)
    observed = brief.show_observed and subject.outcome is not None
    return Overlays.of(effect, observed, brief.all_outputs, has_evidence and read_evidence(effect))


def _model_part(model: Hashable, scene: Scene, beside: list[Scene]) -> str:
    effect, evidence = scene.effect, scene.overlays.evidence
    head = [html.text(scene.overlays.warning, "dice-warning")] if scene.overlays.warning else []
    if scene.judged:
        sentence = verdict_sentence(effect.subject, effect.curves)
        head.append(html.verdict(sentence, effect.verdict, model))
    elif model is not None:
        head.append(html.heading("", model=model))
    if evidence:
        head.append(html.text(f"{evidence.sentence} {evidence.interval_sentence}", "dice-evidence"))
    side = f"<aside>{_causes(scene)}</aside>" if scene.judged else ""
    body = f'<div class="dice-columns">{_image(scene, beside)}{side}</div>'
    return f'<div class="dice-part">{"".join(head)}{body}</div>'


def _image(scene: Scene, beside: list[Scene]) -> str:
    """Each model has a figure of its own, so that its text keeps its size, on shared y axes."""
    figure = figure_of({None: scene}, with_sentences=False, beside=beside)
    with hidden_warnings("Glyph"):  # the text around the figure has every name in full
        image = Image.open(io.BytesIO(rendered(figure, "tiff", _DPI))).convert("RGB")
    # A palette takes a third of the bytes.
    png = io.BytesIO()
    image = image.quantize(method=Image.Quantize.FASTOCTREE)
    # The paper's colour has been averaged with its neighbours, and would show as a grey box.
    image.putpalette([255 if level > 252 else level for level in image.getpalette() or ()])
    image.save(png, "png")
    encoded = base64.b64encode(png.getvalue()).decode()
    width, height = (figure.get_size_inches() * _CSS_PIXELS_PER_INCH).round().astype(int)
    return (
        f'<img alt="PDP, ICE and d-ICE of {escape(str(scene.effect.feature))}" width="{width}" '
        f'height="{height}" src="data:image/png;base64,{encoded}">'
    )


def _causes(scene: Scene) -> str:
    effect, stretch = scene.effect, scene.look.stretch
    # Recurrence takes seconds on a wide table, and is of the whole axis.
    is_asked = scene.overlays.evidence and effect.feature in features_with_evidence(effect.subject)
    recurrence = recurrence_of(effect) if is_asked and stretch is None else None
    shares = partner_shares(effect.subject, effect.curves, stretch)
    causes = Causes.of(effect, shares, regions_of(effect), recurrence)
    where = range_words(effect.curves.grid, stretch)
    note = html.text(f"Partners {where}", "dice-quiet") if where else ""
    return f'{note}<div class="dice-causes">{causes.html()}</div>'
