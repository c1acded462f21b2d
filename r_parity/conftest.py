"""These tests need live R with MASS. Without it they fail: a skipped check proves nothing."""

from collections import Counter

import pytest

from mass_like.errors import MassLikeError
from mass_like.interop.r_session import run_r
from r_parity.answers import TOLERANCES


def pytest_addoption(parser):
    parser.addoption("--problems", type=int, default=100, help="size of the differential test")


@pytest.fixture(scope="session", autouse=True)
def live_r():
    try:
        run_r("loadNamespace('MASS'); NULL")
    except MassLikeError as error:
        pytest.fail(str(error), pytrace=False)


def pytest_terminal_summary(terminalreporter):
    """The tables are made from the tests' reports, which xdist passes on from its workers."""
    reports = terminalreporter.getreports("passed") + terminalreporter.getreports("failed")
    properties = [dict(report.user_properties) for report in reports]
    for name, title, lines_of in [
        ("differences", "largest differences from MASS", _largest_differences),
        ("verdicts", "random problems", _verdict_counts),
    ]:
        if values := [found[name] for found in properties if name in found]:
            terminalreporter.section(title)
            terminalreporter.line("\n".join(lines_of(values)))


def _largest_differences(cases):
    yield f"{'quantity':10}{'cases':>6}{'largest':>10}{'allowed':>10}  where"
    for name, allowed in TOLERANCES.items():
        if sizes := [(found[name], case) for case, found in cases if name in found]:
            size, case = max(sizes)
            yield f"{name:10}{len(sizes):6}{size:10.2g}{allowed:10.2g}  {case if size else '-'}"


def _verdict_counts(batches):
    for verdict, count in sum(map(Counter, batches), Counter()).most_common():
        yield f"{count:6}  {verdict}"
