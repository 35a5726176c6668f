"""The lists that stand beside a plot: partners and subgroups, or the strongest pairs."""

from __future__ import annotations

from matplotlib.axes import Axes

from dice_widget.export.sheet import BOLD, LINE, QUIET, Sheet
from dice_widget.scene.drawing.palette import CLOUD
from dice_widget.scene.pair_tab.ranking import TITLE, Ranking
from dice_widget.scene.side.causes import PARTNERS_TITLE, SUBGROUPS_TITLE, Causes

#: The width that the lists are laid out for.
SIDE_INCHES = 2.7

_WIDTH = 72 * SIDE_INCHES
_THUMBNAIL = 42, 30


def draw_causes(ax: Axes, causes: Causes, inches: float, aside: str = "") -> float:
    """On an Axes that is `inches` high. Returns the inches that it needs, which may be more."""
    sheet = Sheet(ax, _WIDTH)
    y = _heading(sheet, 0, f"{PARTNERS_TITLE} {aside}".strip(), causes.partners_note)
    for partner in causes.partners:
        right = _WIDTH - (26 if partner.recurrence else 0)
        sheet.text(0, y, str(partner.name), right - 66)
        sheet.bar(right - 62, y, 38 * partner.length, CLOUD)
        sheet.text(right, y, partner.score, ha="right", **QUIET)
        sheet.text(_WIDTH, y, partner.recurrence, ha="right", **QUIET)
        y += LINE + 3
    if causes.subgroups:
        y = _heading(sheet, y + 8, SUBGROUPS_TITLE, causes.subgroups_note)
    width, height = _THUMBNAIL
    for subgroup in causes.subgroups:
        top = y
        sheet.plot((1, width), (top + 1, top + height), subgroup.x, subgroup.y, subgroup.marks)
        for line in subgroup.lines:
            y = sheet.paragraph(width + 7, y, line, _WIDTH - width - 7, size=7.5)
        sheet.text(width + 7, y, subgroup.size, size=7.5, **QUIET)
        y = max(y + LINE, top + height) + 7
    sheet.finish(max(y, 72 * inches))
    return y / 72


def draw_ranking(ax: Axes, ranking: Ranking, inches: float) -> None:
    """On an Axes that is `inches` high."""
    sheet = Sheet(ax, _WIDTH)
    y = _heading(sheet, 0, TITLE, "")
    if ranking.pairs:
        sheet.text(_WIDTH - 30, y, "strength", ha="right", **QUIET)
        sheet.text(_WIDTH, y, "H²", ha="right", **QUIET)
        y += LINE + 2
    for pair in ranking.pairs:
        sheet.text(0, y, pair.title, _WIDTH, **(BOLD if pair.is_current else {}))
        sheet.bar(0, y + LINE, (_WIDTH - 80) * pair.length, CLOUD)
        sheet.text(_WIDTH - 30, y + LINE, pair.strength, ha="right", **QUIET)
        sheet.text(_WIDTH, y + LINE, pair.h2, ha="right", **QUIET)
        y += 2 * LINE + 3
    y = sheet.paragraph(0, y + 2, ranking.note, _WIDTH, size=7.5, **QUIET)
    sheet.finish(max(y, 72 * inches))


def _heading(sheet: Sheet, y: float, title: str, note: str) -> float:
    y = sheet.paragraph(0, y, title, _WIDTH, size=9.5, **BOLD)
    return sheet.paragraph(0, y + 1, note, _WIDTH, size=7.5, **QUIET) + 3
