"""The few kinds of thing that a pane is made of."""

from __future__ import annotations

import io
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from PIL import Image

from dice_widget.data.tables.base import Floats
from dice_widget.scene.drawing.palette import Ink


class Path(NamedTuple):
    """Lines or outlines in data coordinates, with NaN after each piece."""

    x: Floats
    y: Floats

    @classmethod
    def of_pieces(cls, x: Floats, y: Floats) -> Path:
        """One piece per row of `x` and `y`, which broadcast."""
        pieces = (np.pad(a, [(0, 0), (0, 1)], constant_values=np.nan) for a in _float_pair(x, y))
        return cls(*(piece.ravel() for piece in pieces))

    @classmethod
    def of_boxes(cls, left: Floats, right: Floats, bottom: Floats, top: Floats) -> Path:
        left, right, bottom, top = np.broadcast_arrays(left, right, bottom, top)
        return cls.of_pieces(
            np.column_stack([left, left, right, right, left]),
            np.column_stack([bottom, top, top, bottom, bottom]),
        )

    @classmethod
    def of_dots(cls, x: Floats, y: Floats, nudge: float) -> Path:
        """Strokes too short to see, whose round caps make the dots."""
        return cls.of_pieces(x[:, None] + [0, nudge], y[:, None])

    def vertices(self) -> tuple[Floats, np.ndarray]:
        """The (k, 2) points without the gaps, and whether each starts a piece."""
        is_drawn = np.isfinite(self.y)
        return np.column_stack(self)[is_drawn], np.append(True, ~is_drawn[:-1])[is_drawn]

    def joined(self, *others: Path) -> Path:
        return Path(*(np.concatenate(part) for part in zip(self, *others, strict=True)))


NO_PATH = Path(np.empty(0), np.empty(0))


def _float_pair(x: Floats, y: Floats) -> list[Floats]:
    return [np.atleast_2d(a).astype(np.float64) for a in np.broadcast_arrays(x, y)]


@dataclass(frozen=True)
class Picture:
    """An image over a box in data coordinates. Equal pictures need not be rendered twice."""

    key: Hashable
    x: tuple[float, float] = field(compare=False)
    y: tuple[float, float] = field(compare=False)
    render: Callable[[], Image.Image] = field(compare=False)
    #: What its colours mean.
    legend: Sequence[Key] = field(default=(), compare=False)

    def png(self) -> bytes:
        buffer = io.BytesIO()
        self.render().save(buffer, "png", compress_level=1)
        return buffer.getvalue()


class Key(NamedTuple):
    """One entry of a legend. Without `ink` it is a heading."""

    label: str
    ink: Ink | None = None


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: tuple[float, ...]
    labels: tuple[str, ...]
    title: str = ""
    #: Degrees by which the labels are turned to fit.
    slant: int = 0

    def share(self, positions: Floats) -> Floats:
        """How far along the axis each position lies, from 0 to 1."""
        return (positions - self.low) / (self.high - self.low)

    def at(self, share: float) -> float:
        return self.low + share * (self.high - self.low)


class Mark(NamedTuple):
    """A path in one ink. It is in the legend if it has a `label` and there is anything to draw."""

    name: str
    path: Path
    ink: Ink
    label: str = ""


class Point(NamedTuple):
    """Where the pointer is, and how large a pixel is there, in data coordinates."""

    x: float
    y: float
    x_per_pixel: float
    y_per_pixel: float


class Entry(NamedTuple):
    """One line of a readout."""

    label: str
    value: str
    ink: Ink | None = None


class Readout(NamedTuple):
    """What to show at the pointer: values, `marks` over the pane, and an upright guide at `x`."""

    title: str
    entries: Sequence[Entry]
    marks: Sequence[Mark] = ()
    x: float | None = None


@dataclass(frozen=True)
class Pane:
    """All that the widget and the figure need. `marks` are drawn in order, over `picture`."""

    title: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    picture: Picture | None = None
    read: Callable[[Point], Readout | None] | None = None
    #: Of the plot alone, in pixels.
    height: int = 400

    @property
    def paths(self) -> dict[str, Path]:
        """What is drawn, by name."""
        return {mark.name: mark.path for mark in self.marks if len(mark.path.x)}

    @property
    def legend(self) -> list[Key]:
        """A key to each labelled mark, the topmost first, and then to the picture."""
        drawn = (mark for mark in reversed(self.marks) if mark.label and len(mark.path.x))
        keys = [Key(mark.label, mark.ink) for mark in drawn]
        return [*keys, *self.picture.legend] if self.picture else keys
