"""One HTML page with everything found about a feature. It has no script and loads nothing."""

from __future__ import annotations

import base64
from collections.abc import Hashable, Iterable, Mapping
from html import escape

from dice_widget.analysis.regions import regions_of
from dice_widget.analysis.trust.partners import partner_shares
from dice_widget.analysis.trust.sentence import verdict_sentence
from dice_widget.export.figure import figure_of, rendered
from dice_widget.scene import html
from dice_widget.scene.feature_tab.panes import Scene
from dice_widget.scene.notes import range_words
from dice_widget.scene.overview_tab.cards import Card
from dice_widget.scene.side.causes import Causes

_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{style}
body {{ max-width: 960px; margin: 24px auto; padding: 0 16px; background: #fff; }}
h1 {{ font-size: 22px; overflow-wrap: anywhere; }}
h2 {{ font-size: 15px; margin: 24px 0 6px; }}
img {{ display: block; max-width: 100%; margin-top: 8px; }}
.dice .dice-verdict {{ height: auto; margin-bottom: 4px; }}
.dice-partners, .dice-subgroups, .dice .dice-table {{ max-width: 480px; }}
</style></head>
<body class="dice"><h1>{title}</h1>
{body}
</body></html>
"""


def report_html(
    scenes: Mapping[Hashable, Scene], cards: Iterable[Card], settings: Mapping[str, object]
) -> str:
    first = next(iter(scenes.values()))
    figure = figure_of(scenes, with_sentences=False)
    png = base64.b64encode(rendered(figure, "png")).decode()
    name = escape(str(first.effect.feature))
    judged = {model: scene for model, scene in scenes.items() if scene.judged}
    body = [
        *(_verdict(model, scene) for model, scene in judged.items()),
        f'<img alt="PDP, ICE and d-ICE of {name}" width="{figure.get_figwidth() * 110:.0f}" '
        f'src="data:image/png;base64,{png}">',
        *(_causes(model, scene) for model, scene in judged.items()),
        f"<h2>Overview of all features{_of(settings.get('focus'))}</h2>",
        f'<div class="dice-cards">{"".join(card.html() for card in cards)}</div>',
        f"<h2>Traits</h2>{html.table(settings.items())}",
    ]
    title = f"Can the partial dependence plot of {name} be trusted?"
    return _PAGE.format(title=title, style=html.STYLE, body="\n".join(body))


def _verdict(model: Hashable, scene: Scene) -> str:
    effect = scene.effect
    return html.verdict(verdict_sentence(effect.subject, effect.curves), effect.verdict, model)


def _causes(model: Hashable, scene: Scene) -> str:
    effect, stretch = scene.effect, scene.look.stretch
    causes = Causes.of(
        effect, partner_shares(effect.subject, effect.curves, stretch), regions_of(effect)
    )
    where = escape(range_words(effect.curves.grid, stretch))
    return f"<h2>Why the rows disagree {where}{_of(model)}</h2>{causes.html()}"


def _of(model: object) -> str:
    return "" if model is None else f" ({escape(str(model))})"
