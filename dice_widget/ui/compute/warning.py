"""The warning that goes above the verdict of any tab, if the model does not predict y."""

from __future__ import annotations

from dice_widget.analysis.evidence.skill import skill_warning
from dice_widget.data.memory import remembered
from dice_widget.ui.compute.analysis import Analysis
from dice_widget.ui.compute.needs import Need


def warning_need(analysis: Analysis) -> Need[str]:
    return Need("verdict", _warning, (analysis,), analysis.model)


@remembered
def _warning(analysis: Analysis) -> str:
    return skill_warning(analysis.request.subject, analysis.request.output)
