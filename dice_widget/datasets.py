"""Data for trying the widget, with no download."""

from __future__ import annotations

import pandas as pd
from sklearn.datasets import load_breast_cancer

_COLUMNS = [
    "mean concave points",
    "worst radius",
    "worst texture",
    "worst smoothness",
    "worst concave points",
    "worst symmetry",
]


def load_reference() -> tuple[pd.DataFrame, pd.Series]:
    """Six columns of the Wisconsin breast cancer data, each scaled to [0, 1], and the diagnosis.

    The data are by Wolberg, Street and Mangasarian, and ship with scikit-learn.
    """
    data = load_breast_cancer(as_frame=True)
    X = data.data[_COLUMNS]
    diagnosis = pd.Series(data.target_names[data.target], name="diagnosis", dtype=object)
    return (X - X.min()) / (X.max() - X.min()), diagnosis
