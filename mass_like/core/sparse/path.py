"""Following a sparse problem's solution down from the penalty at which it is zero."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy import ndarray

from mass_like.errors import MassLikeError

EXACT, ROUGH = 1e-12, 1e-5  # tolerances on the optimality conditions: for answers, for tuning
_STRIDE = 0.8  # of the penalty, between warm starts


@dataclass(frozen=True)
class Solution:
    """The nonzero `rows` (s,) of z at a penalty, and their `values` (s, q)."""

    penalty: float
    rows: ndarray
    values: ndarray


class Problem(Protocol):
    """A problem in H and a target c (m, q): a `Lasso` or a `Dantzig`."""

    @property
    def hessian(self) -> Any: ...

    @property
    def target(self) -> ndarray: ...

    def start(self) -> Solution:
        """The zero solution, at the smallest penalty that gives it."""

    def step(self, start: Any, penalty: float, tolerance: float, most: float) -> Solution | None:
        """The verified solution at a smaller penalty; None if none is found in `most` rows."""


def row_norms(z: ndarray) -> ndarray:
    """The Euclidean norm of each row of z (m, q)."""
    return np.sqrt(np.einsum("ij,ij->i", z, z))


def series(top: float, ratio: float, count: int) -> ndarray:
    """Penalties that fall geometrically from `top` to `ratio` times it."""
    return top * np.geomspace(1, ratio, count if top > 0 else 1)


def follow(problem: Problem, penalties: Iterable[float], most: float) -> Iterator[Solution]:
    """Rough solutions at falling penalties, until there is none with at most `most` rows."""
    solution = problem.start()
    for penalty in penalties:
        if penalty < solution.penalty:
            if (following := problem.step(solution, penalty, ROUGH, most)) is None:
                return
            solution = following
        yield solution


def solve(problem: Problem, penalty: float, name: str, remedy: str = "") -> Solution:
    """The solution at one penalty, or a refusal that gives the smallest penalty with one."""
    if penalty == 0 and (z := problem.hessian.solve(problem.target)) is not None:
        rows = np.flatnonzero(z.any(axis=1))
        return Solution(0.0, rows, z[rows])
    solution = problem.start()
    lowest = penalty or 1e-6 * solution.penalty
    while lowest < solution.penalty:
        goal = max(_STRIDE * solution.penalty, lowest)
        following = problem.step(solution, goal, EXACT if goal == lowest else ROUGH, np.inf)
        if following is None:
            lowest = _smallest(problem, solution, goal)
            break
        solution = following
    if lowest == penalty:
        return solution
    raise MassLikeError(
        f"the {name} {penalty:g} is too small for these data: with a singular or nearly singular "
        "covariance there is no solution, or none sparse enough to compute. The smallest that "
        f"works is {_round_up(lowest):g}. Use that or more, or leave penalty out to tune it"
        f"{remedy}."
    )


def _smallest(problem: Problem, solved: Solution, failed: float) -> float:
    """The smallest penalty that can be solved, to 1%, by bisection."""
    while solved.penalty > 1.01 * failed:
        middle = math.sqrt(solved.penalty * failed)
        if (solution := problem.step(solved, middle, EXACT, np.inf)) is None:
            failed = middle
        else:
            solved = solution
    return solved.penalty


def _round_up(value: float) -> float:
    unit = 10.0 ** (math.floor(math.log10(value)) - 2)
    return math.ceil(value / unit) * unit
