"""Call a model under the settings that held when it was given, from any thread or process."""

from __future__ import annotations

import sys
from contextlib import nullcontext
from typing import Any

from dice_widget.models.quiet import ignoring
from dice_widget.models.scoring import Method


class Conditions:
    def __init__(self) -> None:
        # scikit-learn keeps settings such as `transform_output` for each thread.
        sklearn = sys.modules.get("sklearn")
        self._settings = sklearn.get_config() if sklearn else None

    def call(self, method: Method, X: Any) -> Any:
        # The columns were checked at the start, and this would be said at every batch.
        with ignoring("X (does not have valid|has) feature names"), self._configured():
            return method(X)

    def _configured(self) -> Any:
        if self._settings is None:
            return nullcontext()
        from sklearn import config_context

        return config_context(**self._settings)
