import pytest


@pytest.fixture(params=["pandas", "polars", "pyarrow"])
def convert(request):
    """Turns a pandas frame into one of each data frame library."""
    from tests.data.cases import LIBRARIES

    return LIBRARIES[request.param]
