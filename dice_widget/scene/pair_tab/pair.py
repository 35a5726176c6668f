"""All that the Pair tab says of one pair, for the screen and for figures."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace

from dice_widget.analysis.joint import Joint
from dice_widget.analysis.text import HEADLINES, amount, percent, sample_words
from dice_widget.scene.drawing.palette import CLOUD, GREEN, GREY, ORANGE, VERMILION
from dice_widget.scene.drawing.primitives import Pane
from dice_widget.scene.drawing.x_axis import USUAL_WIDTH
from dice_widget.scene.notes import small_print
from dice_widget.scene.pair_tab.heat_map import ColorBar, HeatMap
from dice_widget.scene.pair_tab.level_lines import LevelLines, side_along
from dice_widget.scene.pair_tab.surface import Surface

QUESTION = "Do these two features interact?"

USUAL_HEIGHT, _PIXELS_PER_LEVEL = 420, 13
#: Strengths as shares of the predictions' standard deviation.
_STRONG_FROM, _SLIGHT_BELOW = 0.1, 0.03
_STRONG_H2 = 0.1


@dataclass(frozen=True)
class PairScene:
    """As lines, the `pane` has no `color_bar`."""

    pane: Pane
    color_bar: ColorBar | None
    sentence: str
    color: str
    footer: str
    #: What goes above the sentence if the model does not predict y.
    warning: str = ""


def pair_scene(
    joint: Joint,
    *,
    interaction: bool = False,
    as_lines: bool = True,
    judged: bool = True,
    model: Hashable = None,
    choice: str = "",
    width: float = USUAL_WIDTH,
) -> PairScene:
    """`choice` says how the second feature was chosen. Like the sentence, it waits for `judged`."""
    surface = Surface(joint, is_interaction=interaction, is_judged=judged)
    if as_lines and (along := side_along(joint)) is not None:
        pane, height, color_bar = LevelLines(surface, along).pane(width), USUAL_HEIGHT, None
    else:
        heat_map, up = HeatMap(surface), surface.cells[1]
        height = (
            max(USUAL_HEIGHT, _PIXELS_PER_LEVEL * len(up)) if up.x_axis.slotted else USUAL_HEIGHT
        )
        pane, color_bar = heat_map.pane(width, height), heat_map.color_bar()
    sentence, color = _verdict(joint) if judged else (QUESTION, GREY)
    notes = [choice if judged else "", sample_words(joint.subject.dataset), _left_out(surface)]
    return PairScene(
        replace(pane, height=height), color_bar, sentence, color, small_print(model, notes)
    )


def _verdict(joint: Joint) -> tuple[str, str]:
    h2 = f"H² = {joint.h2:.2f}" if joint.h2 >= 0.005 else "H² < 0.01"
    if not joint.strength:
        if joint.swept_interaction.any():
            return "No interaction among the rows (H² = 0): there the two effects add up.", GREEN
        return "No interaction (H² = 0): the effects of these two features simply add up.", GREEN
    if joint.parallel_scale:
        scale = joint.subject.quantity(joint.output, joint.parallel_scale)
        return (
            f"{HEADLINES['link-only']}: the two effects on the {scale} add up, or nearly. "
            f"The link gives them a strength of {amount(joint.strength)} here ({h2}).",
            CLOUD,
        )
    grade, color = "Some interaction", ORANGE
    if joint.strength < _SLIGHT_BELOW * joint.spread:
        grade, color = "Slight interaction", GREEN
    elif joint.strength >= _STRONG_FROM * joint.spread and joint.h2 >= _STRONG_H2:
        grade, color = "Strong interaction", VERMILION
    return (
        f"{grade}: together they shift the {joint.quantity} by about {amount(joint.strength)} "
        f"from the sum of their own effects ({h2}).",
        color,
    )


def _left_out(surface: Surface) -> str:
    levels = [
        f"{grid.feature.title}: {grid.note}"
        for grid in surface.joint.axes
        if grid.note and grid.feature.is_category
    ]
    share = surface.share_beyond
    beyond = [f"{percent(share)} of rows lie beyond the axes"] if share > 0 else []
    return " · ".join([*levels, *beyond])
