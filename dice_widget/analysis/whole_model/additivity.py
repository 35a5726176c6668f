"""How much of a model its PDPs explain together."""

from __future__ import annotations

from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.whole_model.dependence import dependence_of
from dice_widget.analysis.whole_model.tree_sum import tree_sum_of
from dice_widget.data.memory import remembered
from dice_widget.kernels.progress import span, step
from dice_widget.models.model import Scale

MAX_FEATURES = 2_000


@remembered
def additivity_of(subject: Subject, output: int, scale: Scale) -> float:
    """The share of the predictions' variance that the sum of all PDPs explains, from 0 to 1."""
    tree_sum = tree_sum_of(subject, output, scale)
    names = list(tree_sum.feature_columns(subject.dataset) if tree_sum else subject.dataset.varying)
    if len(names) > MAX_FEATURES and not tree_sum:
        raise ValueError(
            f"Additivity takes a PDP of every feature, and {len(names):,} is over the limit of "
            f"{MAX_FEATURES:,} for a model that is no plain sum of trees."
        )
    with span(0, 0.2):
        dependence = dependence_of(subject, output, scale)
    with span(0.2, 0.25):
        residuals = predictions = dependence.predictions()
    with span(0.25, 1, "Adding up the PDPs"):
        for index, name in enumerate(names):
            with step(index, len(names)):
                residuals = residuals - dependence.one_way(name)
    left, total = map(dependence.points.variance, (residuals, predictions))
    if left <= len(names) * dependence.noise or total <= dependence.noise:
        return 1.0
    return max(0.0, 1 - left / total)
