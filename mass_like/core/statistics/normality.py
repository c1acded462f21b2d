"""Mardia's multivariate skewness and kurtosis."""

import numpy as np

from ..columns import Array
from ..distances import squared_lengths
from ..estimators import RANK_TOLERANCE

_BLOCK = 2**16  # values


def affordable_rows(p: int, work: float) -> int:
    """How many rows of p variables ``mardia`` takes with about this many multiplications."""
    return int(max(work / (p * (p + 30) ** 2 / 3), np.sqrt(work / (p + 30)), 2 * p))


def mardia(x: Array, weights: Array) -> tuple[float, float] | None:
    """b1 and b2 of rows (n, p) with frequency weights (n,). None if their covariance is singular.

    The columns must be on a common scale.
    """
    shares = weights / weights.sum()
    x = x - shares @ x
    variances, axes = np.linalg.eigh((x.T * shares) @ x)
    if variances[0] <= RANK_TOLERANCE**2 * max(variances[-1], 1):
        return None
    z = x @ (axes / np.sqrt(variances))
    n, p = z.shape
    skewness = _by_pairs(z, shares) if 3 * n < p * p else _by_third_moments(z, shares)
    return skewness, float(shares @ squared_lengths(z) ** 2)


def _by_pairs(z: Array, shares: Array) -> float:
    """The mean over all pairs of rows of (z_i'z_j)^3."""
    total = 0.0
    for start in range(0, len(z), 256):
        products = z[start : start + 256] @ z.T
        total += shares[start : start + 256] @ (products * products * products) @ shares
    return float(total)


def _by_third_moments(z: Array, shares: Array) -> float:
    """The same, as the sum of squared third moments, which takes time linear in n."""
    (n, p), total = z.shape, 0.0
    step, columns = max(_BLOCK // p, 256), np.ascontiguousarray(z.T)
    for j in range(p):  # the moments whose lowest index is j; symmetry gives the others
        weighted = columns[j] * shares
        blocks = ((columns[j:, i : i + step], weighted[i : i + step]) for i in range(0, n, step))
        squares = np.square(sum(block * factor @ block.T for block, factor in blocks))
        total += squares[0, 0] + 3 * squares[:, 1:].sum()
    return float(total)
