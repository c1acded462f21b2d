"""Wilks' lambda: its test, and forward selection of variables by it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..columns import Array
from ..estimators import Estimator, constant_columns
from ..linalg import column_norms
from ..moments import Moments
from .canonical import between_root


@dataclass(frozen=True)
class Step:
    """A column's entry: the factor by which it lowers lambda, and the F test of that."""

    column: int
    partial_lambda: float
    statistic: float
    pvalue: float


@dataclass(frozen=True)
class Forward:
    """Enter the column that lowers lambda most, while its p-value is below ``level``.

    Unless ``exact``, the tests after the first have klaR's one extra degree of freedom.
    """

    level: float
    most: int | None
    exact: bool

    def steps(self, moments: Moments) -> list[Step]:
        from scipy.special import fdtrc

        root, counts = moments.pooled_root, moments.counts
        constant = constant_columns(root, moments.means, moments.total)
        between = between_root(counts, moments.means)
        scale = np.where(constant, np.inf, column_norms(root))
        within, between = root / scale, between / scale
        hypothesis, steps = len(counts) - 1, list[Step]()
        while len(steps) != self.most and (error := moments.total - len(counts) - len(steps)) >= 1:
            left = np.einsum("ij,ij->j", within, within)
            left[left <= Estimator.tol**2] = np.inf  # entered already, constant or collinear
            gains = np.einsum("ij,ij->j", between, between) / left
            best = int((gains >= gains.max() * (1 - 1e-12)).argmax())  # a tie goes to the first
            statistic = gains[best] * error / hypothesis
            pvalue = fdtrc(hypothesis, error + bool(steps and not self.exact), statistic)
            if not (gains[best] and pvalue < self.level):
                break
            steps.append(Step(best, 1 / (1 + gains[best]), statistic, pvalue))
            _sweep(within, between, best)
        return steps


def rao_test(log_lambda: Any, p: Any, total: float, n_groups: int) -> tuple[Any, Any, Any, Any]:
    """Rao's F for equal means of p variables, its two degrees of freedom, and its p-value.

    ``log_lambda`` and ``p`` are numbers, or arrays of them.
    """
    from scipy.special import fdtrc

    h = n_groups - 1
    root = np.sqrt(np.maximum((p * h) ** 2 - 4, 1) / np.maximum(p**2 + h**2 - 5, 1))
    df1, df2 = p * h, root * (total - 1 - (p + n_groups) / 2) - p * h / 2 + 1
    statistic = np.expm1(-log_lambda / root) * df2 / df1
    return statistic, df1, df2, fdtrc(df1, df2, statistic)


def _sweep(within: Array, between: Array, column: int) -> None:
    """Adjust roots of W (r, p) and of T - W (K, p) for one column, in place.

    Sweeping roots keeps the digits that cross-products would lose, and needs no p x p matrix.
    """
    length = np.linalg.norm(within[:, column])
    pivot, gap = within[:, column] / length, between[:, column] / length
    slopes = pivot @ within
    within -= np.outer(pivot, slopes)
    between -= np.outer(gap, slopes)
    stretch = np.sqrt(1 + gap @ gap)  # between becomes (I + gap gap')^(-1/2) between
    between -= np.outer(gap / (stretch * (1 + stretch)), gap @ between)
