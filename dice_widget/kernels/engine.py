"""Choose the kernel for a model."""

from __future__ import annotations

import numpy as np

from dice_widget.data.table import Floats, Sweep, Table
from dice_widget.kernels.predict import predict_ice
from dice_widget.models.model import Model, Scale


class Engine:
    def __init__(self, model: Model, table: Table, n_jobs: int | None) -> None:
        self.model = model
        self.table = table

    def ice(self, table: Table, sweep: Sweep, output: int, scale: Scale) -> tuple[Floats, str]:
        return predict_ice(self.model, table, sweep, output, scale), "predict"

    def predictions(self, output: int, scale: Scale) -> Floats:
        return self.model.predict(self.table.native(), scale)[:, output].astype(np.float64)
