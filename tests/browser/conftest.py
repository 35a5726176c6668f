import os

import pytest

from tests.browser.driver import CHROMIUM, Session, chromium, notebook_of
from tests.browser.servers import serving

SETUP = """
import time
import numpy as np, pandas as pd
from dice_widget import DiceWidget
X = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (400, 3)), columns=["x1", "x2", "x3"])
def criss_cross(X):
    return 0.2 * X.x1 - 5 * X.x2 + 10 * X.x2 * (X.x3 >= 0)
"""


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no chromium on PATH.")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def lab_server(browser, tmp_path_factory):
    with serving("lab", tmp_path_factory.mktemp("lab")) as server:
        yield server


@pytest.fixture(scope="module")
def _lab_session(browser, lab_server):
    session = Session(
        browser, lab_server, notebook_of("pass"), viewport={"width": 1280, "height": 1000}
    )
    session.run(SETUP)
    yield session
    session.close()


@pytest.fixture
def lab(_lab_session):
    """A notebook with `X` and `criss_cross` defined. Its console must stay free of errors."""
    _lab_session.errors.clear()
    yield _lab_session
    _lab_session.page.mouse.move(0, 0)
    _lab_session.run("w.close()")
    assert _lab_session.errors == []
