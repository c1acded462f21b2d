"""How often a rule errs on groups that are normal."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..columns import Array
from ..covariance import Covariance, Full
from ..distances import negative_half_distances
from ..rules import quadratic_rule
from ..scoring import decide, to_posterior
from ..threads import map_tasks
from .thresholds import regions

_REPLICATES = 16  # independent scramblings, whose spread gives the standard error
_FEWEST_POINTS, _MOST_POINTS = 2**6, 2**13  # per replicate
_WORK = 2**28  # multiplications per replicate, roughly
_SOBOL_DIMENSIONS = 64  # in later ones, quasi-random points are no better than random ones


@dataclass(frozen=True, eq=False)
class Normals:
    """K normal groups in d dimensions, and the log densities by which a rule judges them.

    ``colours[k]`` turns standard normal rows (m, d) into group k's residuals, and
    ``log_densities`` turns rows (m, d) into (K, m), up to a constant per row.
    """

    means: Array
    colours: Sequence[Callable[[Array], Array]]
    log_densities: Callable[[Array], Array]

    @classmethod
    def spherical(cls, means: Array) -> Self:
        """Groups of covariance I. With no dimensions, they cannot be told apart."""
        means = means if means.size else np.zeros((len(means), 1))
        return cls(means, [lambda z: z] * len(means), negative_half_distances(means))

    @classmethod
    def separate(cls, means: Array, covariances: Sequence[Covariance]) -> Self:
        means = means - means[0]
        rule = quadratic_rule(means, covariances, "plug-in", np.ones(len(means)), False)
        # The signs of a root are arbitrary, and must not move the points.
        colours = [(Full.of(c.root) if isinstance(c, Full) else c).colour for c in covariances]
        return cls(means, colours, lambda x: rule.values(x, slice(None)))

    def at(self, group: int, z: Array) -> Array:
        """The log densities (K, m) at the rows of ``group`` that standard normals (m, d) give."""
        return self.log_densities(self.means[group] + self.colours[group](z))


def error_rates(normals: Normals, prior: Array, cost: Array, seed: int) -> Array:
    """Estimates (R, K, K) of P(predicted | true) for the rule of least expected cost.

    In one dimension there is one, which is exact.
    """
    n_groups, d = normals.means.shape
    regret = cost - cost.min(1, keepdims=True)
    if d == 1:
        return np.array([[_on_a_line(normals, k, prior, regret) for k in range(n_groups)]])
    affordable = _WORK / (n_groups**2 * d * (min(d, 500) + 100))
    n = 2 ** int(np.log2(np.clip(affordable, _FEWEST_POINTS, _MOST_POINTS)))
    draw = _normal_points(n, d)

    def replicate(rng: np.random.Generator) -> Array:
        z = draw(rng)
        chosen = (decide(to_posterior(normals.at(k, z), prior), regret) for k in range(n_groups))
        return np.array([np.bincount(codes, minlength=n_groups) for codes in chosen]) / n

    return np.array(map_tasks(replicate, np.random.default_rng(seed).spawn(_REPLICATES)))


def _on_a_line(normals: Normals, group: int, prior: Array, cost: Array) -> Array:
    """One group's rates (K,). The log densities are quadratics, so three points fix them."""
    left, middle, right = normals.at(group, np.array([[-1.0], [0.0], [1.0]])).T
    polynomials = np.column_stack([middle, (right - left) / 2, (right + left) / 2 - middle])
    boundaries, chosen = regions(polynomials, prior, cost)
    edges = [-math.inf, *boundaries, math.inf]
    return np.bincount(chosen, list(map(_mass, edges, edges[1:])), len(prior))


def _mass(low: float, high: float) -> float:
    """The standard normal probability of an interval, with all its digits in either tail."""
    low, high = (-high, -low) if high < 0 else (low, high)
    return (math.erfc(low / math.sqrt(2)) - math.erfc(high / math.sqrt(2))) / 2


def _normal_points(n: int, d: int) -> Callable[[np.random.Generator], Array]:
    """A source of scrambled Sobol points (n, d) that are each standard normal."""
    from scipy.special import ndtri
    from scipy.stats.qmc import Sobol

    Sobol(1, bits=30)  # The first one loads SciPy's tables, which is not safe among threads.

    def draw(rng: np.random.Generator) -> Array:
        even = Sobol(min(d, _SOBOL_DIMENSIONS), bits=30, seed=rng).random(n)
        even += 2.0**-31  # the middle of each cell, which is never 0
        return np.hstack([ndtri(even), rng.standard_normal((n, d - even.shape[1]))])

    return draw
