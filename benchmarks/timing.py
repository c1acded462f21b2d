"""The least time of repeated runs, in Python and inside R."""

import time

from mass_like.interop.r_session import run_r

BUDGET = 0.4  # seconds of repeats; anything slower than five times this runs only once

_IN_R = """
loadNamespace("MASS")
{setup}
job <- function() {{ {code} }}
timed <- function(n) {{
    start <- Sys.time()
    for (i in seq_len(n)) job()
    as.numeric(Sys.time() - start, units = "secs") / n
}}
invisible(gc())
first <- system.time(answer <- job())[["elapsed"]]
number <- ceiling(0.01 / max(first, 0.001))
rounds <- if (first > 5 * budget) 0 else max(2, min(30, budget / max(first, 0.01)))
seconds <- if (rounds) min(replicate(rounds, timed(number))) else first
list(seconds = seconds, answer = {answer})
"""


def seconds(function):
    times, start = [], time.perf_counter()
    while not times or time.perf_counter() - start < BUDGET * (5 if len(times) < 3 else 1):
        began = time.perf_counter()
        function()
        times.append(time.perf_counter() - began)
    return min(times)


def seconds_in_r(code, setup="", answer="NULL", **variables):
    """The time that ``code`` takes, and the value of ``answer``, which may use its result."""
    script = _IN_R.format(setup=setup, code=code, answer=answer)
    result = run_r(script, budget=BUDGET, **variables)
    return float(result["seconds"][0]), result["answer"]
