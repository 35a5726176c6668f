import numpy as np
import pytest

from dice_widget.kernels import fast_path
from dice_widget.kernels.trees import tree_kernel


@pytest.fixture(params=["masks", "frontier"])
def either_form(request, monkeypatch):
    limit = np.inf if request.param == "masks" else 0
    monkeypatch.setattr(tree_kernel, "MAX_MASK_NODES_PER_TREE", limit)


@pytest.fixture
def small_blocks(monkeypatch):
    """Blocks of 50 rows, for a table of four numbers."""
    monkeypatch.setattr(fast_path, "BLOCK_BYTES", 50 * 4 * 8)
