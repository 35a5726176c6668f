"""PyTorch modules, which take a tensor and have no `predict`."""

from __future__ import annotations

from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np

from dice_widget.models.libraries import as_dense
from dice_widget.models.library import Library
from dice_widget.models.scoring import Scoring


class PyTorch(Library):
    def hides_link(self, estimator: Any) -> bool:
        return True

    def scoring(self, estimator: Any) -> Scoring:
        has_own_way = hasattr(estimator, "predict") or hasattr(estimator, "predict_proba")
        if has_own_way or not hasattr(estimator, "modules"):
            return super().scoring(estimator)
        return Scoring(partial(_forward, _in_eval_mode(estimator)))


def _in_eval_mode(module: Any) -> Any:
    """A twin with the same weights. The user's module stays in its mode, and learns nothing."""
    import torch

    attributes = (value for part in module.modules() for value in vars(part).values())
    tensors = [*module.parameters(), *module.buffers(), *filter(torch.is_tensor, attributes)]
    return deepcopy(module, {id(tensor): tensor for tensor in tensors}).eval()


def _forward(module: Any, X: Any) -> np.ndarray:
    import torch

    weights = next(module.parameters(), torch.empty(0))
    has_embedding = any(isinstance(part, torch.nn.Embedding) for part in module.modules())
    takes_codes = has_embedding and np.asarray(X[:1]).dtype.kind in "iu"
    dtype = torch.long if takes_codes else weights.dtype
    with torch.no_grad():
        answer = module(torch.tensor(as_dense(X), dtype=dtype, device=weights.device)).cpu()
    return (answer.float() if answer.dtype == torch.bfloat16 else answer).numpy()


LIBRARY = PyTorch()
