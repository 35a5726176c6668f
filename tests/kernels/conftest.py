import numpy as np
import pytest

from dice_widget.kernels import fast_path
from dice_widget.models.forms import ensemble


@pytest.fixture(params=["masks", "frontier"])
def either_form(request, monkeypatch):
    limit = np.inf if request.param == "masks" else 0
    monkeypatch.setattr(ensemble, "MAX_SHALLOW_NODES", limit)


@pytest.fixture
def small_blocks(monkeypatch):
    """Blocks of 50 rows, for a table of four numbers."""
    monkeypatch.setattr(fast_path, "BLOCK_BYTES", 50 * 4 * 8)
