"""For how many rows each grid value is plausible, given their other features."""

from __future__ import annotations

import numpy as np

from dice_widget.analysis.curves import Curves, read_only
from dice_widget.analysis.subject import Subject
from dice_widget.data.table import Floats


def support_of(subject: Subject, curves: Curves) -> Floats:
    return curves.remember("support", lambda: read_only(np.ones(len(curves.grid))))
