"""imbalanced-learn: scikit-learn's ways, and pipelines whose samplers act only in `fit`."""

from __future__ import annotations

from typing import Any

from dice_widget.models.libraries.sklearn import ScikitLearn


class ImbalancedLearn(ScikitLearn):
    def acts_in_predict(self, step: Any) -> bool:
        return super().acts_in_predict(step) and not hasattr(step, "fit_resample")


LIBRARY = ImbalancedLearn()
