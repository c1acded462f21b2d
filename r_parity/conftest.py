"""These tests need live R with MASS. Without it they fail: a skipped check proves nothing."""

import pytest

from mass_like.errors import MassLikeError
from mass_like.interop.r_session import run_r


@pytest.fixture(scope="session", autouse=True)
def live_r():
    try:
        run_r("loadNamespace('MASS'); NULL")
    except MassLikeError as error:
        pytest.fail(str(error), pytrace=False)
