"""Can this partial dependence plot be trusted, where, and if not, why?"""

from __future__ import annotations

from importlib.metadata import version
from typing import TYPE_CHECKING

from dice_widget.analysis.effect import Effect
from dice_widget.analysis.evidence.result import Evidence
from dice_widget.analysis.joint import Joint
from dice_widget.analysis.regions import Region
from dice_widget.explainer import DiceExplainer
from dice_widget.models.model import ModelError

if TYPE_CHECKING:
    from dice_widget.ui.widget import DiceWidget

__all__ = ["DiceExplainer", "DiceWidget", "Effect", "Evidence", "Joint", "ModelError", "Region"]


__version__ = version("dice-widget")

# Hidden from type checkers, which would take it to mean that every name exists.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # Imported on first use, so that scripts which only compute never load the widget libraries.
        if name == "DiceWidget":
            from dice_widget.ui.widget import DiceWidget

            return DiceWidget
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
