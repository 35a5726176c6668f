"""How much of a model its PDPs explain together."""

from __future__ import annotations

from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.whole_model.dependence import dependence_of
from dice_widget.data.memory import remembered
from dice_widget.kernels.progress import step
from dice_widget.models.model import Scale


@remembered
def additivity_of(subject: Subject, output: int, scale: Scale) -> float:
    """The share of the predictions' variance that the sum of all PDPs explains, from 0 to 1."""
    names = subject.dataset.varying
    with step(0, len(names) + 1):
        dependence = dependence_of(subject, output, scale)
        residuals = predictions = dependence.predictions()
    for index, name in enumerate(names, start=1):
        with step(index, len(names) + 1, "Adding up the PDPs"):
            residuals = residuals - dependence.one_way(name)
    left, total = map(dependence.points.variance, (residuals, predictions))
    if left <= len(names) * dependence.noise or total <= dependence.noise:
        return 1.0
    return max(0.0, 1 - left / total)
