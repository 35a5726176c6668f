import pytest


@pytest.fixture(params=["pandas", "polars", "pyarrow"])
def convert(request):
    """Turns a pandas frame into one of each data frame library."""
    from tests.data.cases import LIBRARIES

    return LIBRARIES[request.param]


@pytest.fixture
def no_warnings(recwarn):
    """Raising on a warning would not do: a fast path takes any error as a cue to fall back."""
    yield
    said = [f"{w.filename}: {w.message}" for w in recwarn]
    # ipywidgets 7 opens every widget through a class that ipykernel has since deprecated.
    assert [warning for warning in said if "ipykernel.comm.Comm" not in warning] == []
