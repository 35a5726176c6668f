"""imbalanced-learn: scikit-learn's ways, and pipelines whose samplers act only in `fit`."""

from __future__ import annotations

from types import MappingProxyType
from typing import Any

from dice_widget.models.libraries.sklearn import ScikitLearn
from dice_widget.models.libraries.sklearn.readers import READERS


class ImbalancedLearn(ScikitLearn):
    # They resample in `fit`, and predict as the classes that they extend.
    readers = MappingProxyType(
        {
            "BalancedBaggingClassifier": READERS["BaggingClassifier"],
            "BalancedRandomForestClassifier": READERS["RandomForestClassifier"],
            "EasyEnsembleClassifier": READERS["BaggingClassifier"],
            "RUSBoostClassifier": READERS["AdaBoostClassifier"],
        }
    )

    def acts_in_predict(self, step: Any) -> bool:
        return super().acts_in_predict(step) and not hasattr(step, "fit_resample")


LIBRARY = ImbalancedLearn()
