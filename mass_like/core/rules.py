"""Gaussian log densities under each of the prediction methods."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from .columns import Array, subtract_row
from .covariance import Covariance
from .scoring import Rule

# Expanding |z - mu|^2 is fastest, but multiplies rounding errors by |mu|^2.
_FARTHEST_EXPANDED = 1e5

Density = Callable[[Array], Array]  # squared distances (K, m) to log densities (K, m)


def squared_lengths(rows: Array) -> Array:
    return np.einsum("ij,ij->i", rows, rows)


def half_distances(z: Array, targets: Array, complete: bool = False) -> Array:
    """|z - target|^2 / 2 (K, m) from z (m, r) and targets (K, r).

    Unless ``complete``, a constant per row may be left out.
    """
    lengths = squared_lengths(targets)
    if lengths.max() > _FARTHEST_EXPANDED:
        return np.array([squared_lengths(z - target) for target in targets]) / 2
    halves = -targets @ z.T
    halves += lengths[:, None] / 2
    return np.maximum(halves + squared_lengths(z) / 2, 0) if complete else halves


def linear_rule(
    means: Array,
    centre: Array,
    axes: Array,
    n_scores: int,
    density: Callable[[Array, Array], Array] | None = None,
) -> Rule:
    """Classify in the space of ``axes`` (p, s), and report the first ``n_scores`` coordinates.

    ``density`` takes the rows (m, s) and the means (K, s) there; the default is the plug-in rule.
    """
    targets = (means - centre) @ axes
    n_groups = len(means)

    def values(block: Array, _: slice) -> Array:
        result = np.empty((n_groups + axes.shape[1], len(block)))
        z = np.matmul(axes.T, block.T, out=result[n_groups:]).T
        if density:
            result[:n_groups] = density(z, targets)
        else:
            np.negative(half_distances(z, targets), out=result[:n_groups])
        return result[: n_groups + n_scores]

    return Rule(centre, n_groups + n_scores, values)


def shared_distances(means: Array, centre: Array, covariance: Covariance) -> Rule:
    """Squared Mahalanobis distances to each mean under one covariance."""
    targets = covariance.whiten(means - centre)
    return Rule(
        centre, len(means), lambda x, _: 2 * half_distances(covariance.whiten(x), targets, True)
    )


def separate_distances(means: Array, covariances: Sequence[Covariance]) -> Rule:
    """Squared Mahalanobis distances to each mean under its own covariance."""

    def values(block: Array, _: slice) -> Array:
        distances, residuals = np.empty((len(means), len(block))), np.empty_like(block)
        for mean, covariance, out in zip(means, covariances, distances, strict=True):
            residuals[...] = block
            subtract_row(residuals, mean)
            out[:] = squared_lengths(covariance.whiten(residuals))
        return distances

    return Rule(None, len(means), values)


def quadratic_rule(
    means: Array, covariances: Sequence[Covariance], method: str, counts: Array, mle: bool
) -> Rule:
    distances = separate_distances(means, covariances)
    log_dets = np.array([covariance.log_det for covariance in covariances])
    density = _quadratic_density(method, counts, means.shape[1], log_dets, mle)
    return Rule(distances.centre, len(means), lambda x, rows: density(distances.values(x, rows)))


def mass_linear_density(method: str, counts: Array, p: int) -> Callable[[Array, Array], Array]:
    """MASS's "debiased" or "predictive" rule for lda, in the space of the discriminants."""
    n, total = counts[:, None], counts.sum()
    freedom = total - len(counts)

    def debiased(z: Array, targets: Array) -> Array:
        d = z.shape[1]
        return -d / n - half_distances(z, targets) * (freedom - d - 1) / freedom

    def predictive(z: Array, targets: Array) -> Array:
        distances = 2 * half_distances(z * np.sqrt(total / freedom), targets, complete=True)
        share = n / (n + 1)
        return p / 2 * np.log(share) - (freedom + 1) / 2 * np.log1p(distances * share / total)

    return debiased if method == "debiased" else predictive


def exact_linear_density(method: str, counts: Array, p: int, divisor: float) -> Density:
    """The "bayes" or "unbiased" rule for lda, whose covariance is W / divisor."""
    n, freedom = counts[:, None], counts.sum() - len(counts)
    if method == "unbiased":
        return lambda d: -((freedom - p - 1) * d / divisor - p / n) / 2
    share = n / (n + 1)
    return lambda d: p / 2 * np.log(share) - (freedom + 1) / 2 * np.log1p(share * d / divisor)


def _quadratic_density(method: str, counts: Array, p: int, log_dets: Array, mle: bool) -> Density:
    """Any of qda's rules. "debiased" and "predictive" are MASS's; they depart from theory."""
    n, log_det = counts[:, None], log_dets[:, None]
    if method == "plug-in":
        return lambda d: (d + log_det) * -0.5
    if method == "predictive":
        return lambda d: -(log_det + n * np.log1p(d / (n + 1)) + p * np.log(n + 1)) / 2
    if method == "debiased":
        bias = p * np.log((n - 1) / 2) - _digamma_sum(n, len(counts)) - p / n
        return lambda d: -(log_det + d * (n - p) / (n - 1) + bias) / 2
    divisor = n if mle else n - 1
    scatter_log_det = log_det + p * np.log(divisor)
    if method == "unbiased":
        constant = scatter_log_det - p / n - _digamma_sum(n, p)
        return lambda d: -((n - p - 2) * d / divisor + constant) / 2
    share = n / (n + 1)
    ratio = np.array([[math.lgamma(size / 2) - math.lgamma((size - p) / 2)] for size in counts])
    constant = ratio + (p * np.log(share) - scatter_log_det) / 2
    return lambda d: constant - n / 2 * np.log1p(share * d / divisor)


def _digamma_sum(n: Array, terms: int) -> Array:
    from scipy.special import digamma

    return digamma((n - np.arange(1, terms + 1)) / 2).sum(1, keepdims=True)
