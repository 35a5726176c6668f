"""Colours and strokes. All are mid-tones, to read on light and dark, from Okabe and Ito's set."""

from __future__ import annotations

from dataclasses import dataclass

from dice_widget.analysis.trust.verdict import Verdict

#: These stand for the colours of text and of the page, which the theme decides.
TEXT = "currentColor"
PAPER = "var(--dice-paper)"
GREY = "#9098a1"
CLOUD = "#4a90c8"
ORANGE = "#e69f00"
VERMILION = "#d55e00"
GREEN = "#009e73"
PINK = "#d6559f"
PURPLE = "#8a6fd1"
SLATE = "#66788f"
BROWN = "#a9713c"
TEAL = "#1b9fae"
RED = "#d1453b"

LEVELS = ("#3d8fd1", RED, GREEN, "#cc79a7", "#c9b500", PURPLE)
#: For up to twelve lines, where the first six are not enough.
MORE_LEVELS = (*LEVELS, TEAL, BROWN, "#8fae3a", "#6b7fb3", "#e8877a", GREY)
#: Low to high, changing in lightness as well as hue.
RAMP = ("#7a4fc4", "#2f86d0", "#2fb98a", "#d4c01a")

VERDICTS: dict[Verdict | None, str] = {
    "negligible": GREY,
    "reliable": GREEN,
    "noisy": "#86b83f",
    "link-only": CLOUD,
    "extrapolated": PURPLE,
    "partial": ORANGE,
    "misleading": VERMILION,
    None: GREY,
}


@dataclass(frozen=True)
class Ink:
    """A stroke `width` pixels wide, around an area of opacity `fill`."""

    color: str
    width: float = 0
    fill: float = 0
    dashed: bool = False
    #: Whether its strokes are so short that they show as dots.
    is_dot: bool = False


#: The inks that mean the same wherever they appear.
INKS = {
    "band": Ink(ORANGE, 0.8, fill=0.4),
    "pdp": Ink(TEXT, 2.4),
    "selected": Ink(PINK, 2.4),
}
