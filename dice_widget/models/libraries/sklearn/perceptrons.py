"""Read scikit-learn's multi-layer perceptrons."""

from typing import Any

import numpy as np

from dice_widget.models import links
from dice_widget.models.forms.reading import NetworkReading, as_floats, tolerance_of

TYPES = frozenset({"MLPClassifier", "MLPRegressor"})

_ACTIVATIONS: dict[str, Any] = {
    "relu": None,
    "identity": lambda units: units,
    "tanh": lambda units: np.tanh(units, out=units),
    "logistic": lambda units: links.logistic(lambda _: units, 0, 1),
}
_LINKS: dict[str, links.Link] = {
    "identity": links.identity,
    "exp": links.exponential,
    "logistic": links.logistic,
    "softmax": links.softmax,
}


def read(network: Any) -> NetworkReading:
    return NetworkReading(
        weights=network.coefs_,
        biases=network.intercepts_,
        activation=_ACTIVATIONS[network.activation],
        link=_LINKS[network.out_activation_],
        encode=as_floats,
        tolerance=tolerance_of(network.coefs_[0]),
    )
