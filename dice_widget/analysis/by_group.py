"""One feature's effect for each group of rows."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np

from dice_widget.analysis.effect import Effect
from dice_widget.data.grouping import grouping

#: The rarer levels beyond this many are pooled as "other".
MOST_GROUPS = 100


def effects_by(effect: Effect, by: Any) -> dict[Hashable, Effect]:
    """Groups without an explained row that has any weight are left out."""
    groups = grouping(effect.subject.dataset, by, MOST_GROUPS)
    codes, weights = groups.codes[effect.rows], effect.curves.weights
    members = {key: np.flatnonzero(codes == code) for code, key in enumerate(groups.keys)}
    return {key: effect.of_rows(own) for key, own in members.items() if weights[own].any()}
