"""What the panes can show beside an effect. Each part takes further calls to a model."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from dice_widget.analysis.core.curves import Curves
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.effect import Effect
from dice_widget.analysis.evidence.observed import Observed, observed_of
from dice_widget.analysis.evidence.result import Evidence, evidence_of
from dice_widget.analysis.evidence.skill import skill_warning
from dice_widget.data.memory import remembered
from dice_widget.data.tables.base import Floats
from dice_widget.kernels.progress import step

#: More lines than this could not be told apart.
_MOST_OUTPUTS = 12


@dataclass(frozen=True)
class Overlays:
    observed: Observed | None = None
    #: The result of `output_pdps`.
    outputs: Mapping[int, Floats] | None = None
    evidence: Evidence | None = None
    #: What the rows of X say of the model's skill.
    skill: str = ""

    @classmethod
    def of(
        cls, effect: Effect, observed: bool, outputs: bool, evidence: bool | Evidence
    ) -> Overlays:
        """The parts that are asked for, and any warning. Evidence refits the learner."""
        subject, curves = effect.subject, effect.curves
        if observed and subject.outcome is None:
            raise ValueError("show_observed needs the outcome. Give y to the explainer.")
        if not isinstance(evidence, Evidence) and evidence:
            evidence = evidence_of(effect)
        return cls(
            observed_of(subject, curves) if observed else None,
            output_pdps(subject, curves) if outputs and len(subject.model.outputs) > 1 else None,
            evidence or None,
            skill_warning(subject, curves.output),
        )

    @property
    def warning(self) -> str:
        """Says so if the model has no skill. Refits can tell that of one which has overfitted."""
        return self.evidence.warning if self.evidence else self.skill


@remembered
def output_pdps(subject: Subject, curves: Curves) -> dict[int, Floats]:
    """By output, the PDP of each class or quantile. Of very many, those next to the explained."""
    count = len(subject.model.outputs)
    first = max(0, min(curves.output - _MOST_OUTPUTS // 2, count - _MOST_OUTPUTS))
    outputs, pdps = range(first, min(first + _MOST_OUTPUTS, count)), {}
    for index, output in enumerate(outputs):
        with step(index, len(outputs)):
            other = subject.curves(curves.grid, output, curves.scale)
        pdps[output] = other.weights @ other.swept
    return pdps
