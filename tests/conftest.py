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
    # ipywidgets 7 itself calls what ipykernel and traitlets have since deprecated.
    theirs = "ipykernel.comm.Comm", "Deprecated in traitlets 4.1"
    assert [warning for warning in said if not any(text in warning for text in theirs)] == []
