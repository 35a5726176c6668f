"""The model as a whole: how far it is the sum of its PDPs, and which pairs interact."""

from dice_widget.analysis.whole_model.additivity import additivity_of
from dice_widget.analysis.whole_model.interactions import (
    Interactions,
    interactions_of,
    strongest_partner,
)
from dice_widget.analysis.whole_model.leading import leading_feature, leading_features
from dice_widget.analysis.whole_model.link_only import additive_scale

__all__ = [
    "Interactions",
    "additive_scale",
    "additivity_of",
    "interactions_of",
    "leading_feature",
    "leading_features",
    "strongest_partner",
]
