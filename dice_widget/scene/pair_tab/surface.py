"""The numbers that a pair shows, whether as a map or as lines."""

from __future__ import annotations

import numpy as np

from dice_widget.analysis.joint import Joint
from dice_widget.scene.drawing.limits import widened
from dice_widget.scene.drawing.ticks import value_text
from dice_widget.scene.pair_tab.cells import Cells, row_counts


class Surface:
    """A two-way PDP, or its interaction alone.

    Attributes
    ----------
    values, counts : ndarray, shaped like `Joint.swept`
    limits : (float, float)
        What the colours or the vertical axis span.
    """

    def __init__(self, joint: Joint, *, is_interaction: bool, is_judged: bool) -> None:
        self.joint, self.is_interaction, self.is_judged = joint, is_interaction, is_judged
        self.cells = Cells(joint, 0), Cells(joint, 1)
        self.counts = row_counts(joint, *self.cells)
        self.is_weighted = joint.subject.dataset.full_weights is not None
        swept = joint.swept
        low, high = widened(swept.min(), swept.max(), 1e-8 * np.abs(swept).max())
        self._precision = (high - low) / 300
        if is_interaction:
            # Never zoom so far that a trace of interaction looks like a pattern.
            reach = max(float(np.abs(joint.swept_interaction).max()), (high - low) / 20)
            self.values, self.limits = joint.swept_interaction, (-reach, reach)
            self.title = f"Average {joint.quantity}: the interaction alone"
        else:
            self.values, self.limits = swept, (low, high)
            self.title = f"Average {joint.quantity}"

    @property
    def share_beyond(self) -> float:
        """The share of the rows that lie in no cell."""
        return round(1 - self.counts.sum() / len(self.joint.subject.dataset.rows), 5)

    def text(self, value: float, *, signed: bool = False) -> str:
        text = value_text(value, self._precision)
        return f"+{text}" if signed and value > 0 and text != "0" else text

    def count_text(self, count: float) -> str:
        return f"{count:,.1f}, weighted" if self.is_weighted else f"{count:,.0f}"
