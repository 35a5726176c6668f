"""Colours and strokes. All are mid-tones, to read on light and dark, from Okabe and Ito's set."""

from __future__ import annotations

from dataclasses import dataclass

from dice_widget.analysis.trust.verdict import Verdict

#: Stands for the colour of text, which the theme decides.
TEXT = "currentColor"
GREY = "#9098a1"
CLOUD = "#4a90c8"
ORANGE = "#e69f00"
VERMILION = "#d55e00"
GREEN = "#009e73"
PINK = "#d6559f"
PURPLE = "#8a6fd1"

LEVELS = ("#3d8fd1", "#d1453b", GREEN, "#cc79a7", "#c9b500", PURPLE)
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

    @property
    def is_dot(self) -> bool:
        return self.width > 5


#: In drawing order.
INKS = {
    "unreliable": Ink(VERMILION, fill=0.11),
    "between": Ink(TEXT, 1, dashed=True),
    "histogram": Ink(GREY, fill=0.38),
    "unsupported": Ink(PURPLE, 0.8, fill=0.13),
    "band": Ink(ORANGE, 0.8, fill=0.4),
    "selected band": Ink(PINK, 0.8, fill=0.3),
    "spread": Ink(ORANGE, 1.5, fill=0.4),
    "pdp": Ink(TEXT, 2.4),
    "ale": Ink(GREEN, 2, dashed=True),
    "selected": Ink(PINK, 2.4),
    "row": Ink(VERMILION, 2),
    "own value": Ink(VERMILION, 9),
    "few rows": Ink("#20262c", 2),
    "some rows": Ink("#20262c", 3.8),
    "many rows": Ink("#20262c", 6),
}
