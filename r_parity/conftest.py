"""These tests need live R with MASS. Without it they fail: a skipped check proves nothing."""

from collections import defaultdict

import pytest

from mass_like.errors import MassLikeError
from mass_like.interop.r_session import run_r
from r_parity.answers import TOLERANCES


def pytest_addoption(parser):
    parser.addoption("--problems", type=int, default=200, help="size of the differential test")


@pytest.fixture(scope="session", autouse=True)
def live_r():
    try:
        run_r("loadNamespace('MASS'); NULL")
    except MassLikeError as error:
        pytest.fail(str(error), pytrace=False)


def pytest_terminal_summary(terminalreporter):
    """Each quantity's largest difference. It comes in the reports, which xdist passes on."""
    sizes = defaultdict(list)
    for outcome in ("passed", "failed"):
        for report in terminalreporter.getreports(outcome):
            case, found = dict(report.user_properties).get("differences", ("", {}))
            for name, size in found.items():
                sizes[name].append((size, case))
    if sizes:
        terminalreporter.section("largest differences from MASS")
        terminalreporter.line(f"{'quantity':10}{'cases':>6}{'largest':>10}{'allowed':>10}  where")
    for name in (name for name in TOLERANCES if name in sizes):
        size, case = max(sizes[name])
        figures = f"{len(sizes[name]):6}{size:10.2g}{TOLERANCES[name]:10.2g}"
        terminalreporter.line(f"{name:10}{figures}  {case if size else ''}".rstrip())
