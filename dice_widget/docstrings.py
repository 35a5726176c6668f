"""Descriptions of the parameters that several public calls share, so that each is written once."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

_TEXT = """
feature : label or int
    The feature's label, or its column's position.
grid : sequence, optional
    The values to set the feature to, in place of the default grid.
grid_resolution : int, default=100
    The most points in the default grid.
percentiles : (float, float), optional
    An even grid between these quantiles, such as (0.05, 0.95). By default the grid spans all
    the data but isolated wild values, on an axis that suits its distribution.
window : float or "step", default=0.05
    The width over which a change is read, as a share of the axis. "step" takes the raw
    difference between neighbouring points.
sigma : float, default=2.0
    The band's half-width, in standard deviations of that change.
target : class label or output, optional
    By default the second of two classes, else the first class or output.
scale : {"response", "link", "log"}, default="response"
    The prediction or probability, the model's raw score, or the log of the prediction.
"""
_PARAMETERS = {entry.partition(" ")[0]: entry for entry in re.split(r"\n(?=\w)", _TEXT.strip())}


def with_shared_parameters(function: F) -> F:
    """Replace each line of the docstring such as `{grid, window}` by those parameters."""

    def described(line: re.Match[str]) -> str:
        entries = (_PARAMETERS[name] for name in line[2].split(", "))
        return textwrap.indent("\n".join(entries), line[1])

    function.__doc__ = re.sub(r"(?m)^( *)\{([\w, ]+)\}$", described, function.__doc__ or "")
    return function
