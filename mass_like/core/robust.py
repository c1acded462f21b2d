"""Robust moments: those that, put into the usual formulas, give the "t" or "mve" estimate."""

import math
from dataclasses import replace
from itertools import combinations

import numpy as np

from .columns import Array, Columns
from .covariance import Covariance
from .distances import squared_lengths
from .estimators import RANK_TOLERANCE, Degenerate, Estimator, pooled, separate
from .linalg import invert_upper, upper_factor
from .measure import Sample, measure
from .moments import Moments, Spread
from .scoring import Rule, apply
from .threads import map_tasks

_MOST_ITERATIONS = 500
_MOST_LISTED_SUBSETS = 5000


def robust_moments(
    sample: Sample, plain: Moments, how: Estimator, method: str, nu: float, seed: int
) -> Moments:
    """The robust counterpart of the sample's ``plain`` moments, pooled or separate as they are."""
    if sample.weights is not None:
        copies = np.repeat(np.arange(len(sample.codes)), sample.weights.astype(int))
        sample = replace(sample, weights=None).take(copies)
    rng = np.random.default_rng(seed)
    if plain.spread is Spread.POOLED:
        start, n = pooled(plain, how), plain.total
        if method == "t":
            means, root = _student(sample, plain, start, nu)
            root = root * np.sqrt(nu / (nu - 2) * (n - sample.n_groups))
        else:
            means, root = plain.means, _ellipsoid(sample, plain.means, start, rng)[1] * np.sqrt(n)
        return replace(plain, means=means, roots=(root,))
    means, roots = plain.means.copy(), []
    for k, start in enumerate(separate(plain, how)):
        x = sample.x.take(np.flatnonzero(sample.codes == k))
        group = Sample(x, np.zeros(x.shape[0], np.int8), 1)
        try:
            if method == "t":
                means[k], root = _student(group, plain.select(np.array([k])), start, nu)
            else:
                shift, root = _ellipsoid(group, means[k, None], start, rng)
                means[k] += shift
        except Degenerate as error:
            raise Degenerate("no robust fit", k, error.columns) from None
        roots.append(root * np.sqrt(plain.counts[k] - 1))
    return replace(plain, means=means, roots=tuple(roots))


def _student(sample: Sample, plain: Moments, start: Covariance, nu: float) -> tuple[Array, Array]:
    """Means (K, p) and a root of the scale matrix of a t distribution, by reweighting.

    It stays in the space that ``start`` spans, so that the rank cannot change on the way.
    """
    factor = np.sqrt((1 + start.rank / nu) / plain.total)
    moments, weights = plain, np.ones(len(sample.codes))
    for _ in range(_MOST_ITERATIONS):
        root = upper_factor(start.whiten(moments.roots[0]) * factor)
        if root.diagonal().min() < 1e-10:
            break
        whitener = start.coefficients(invert_upper(root))
        previous, weights = weights, 1 / (1 + _distances(sample, moments.means, whitener) / nu)
        moments = measure(replace(sample, weights=weights), Spread.POOLED)
        if np.abs(weights - previous).max() < 0.01:
            return moments.means, moments.roots[0] * factor
    raise Degenerate("no robust fit")


def _distances(sample: Sample, means: Array, whitener: Array) -> Array:
    """Each row's squared distance from its own group's mean (N,)."""

    def values(block: Array, rows: slice) -> Array:
        return squared_lengths((block - means.take(sample.codes[rows], 0)) @ whitener)

    return apply(Rule(1, values), sample.x)[0]


def _ellipsoid(
    sample: Sample, means: Array, start: Covariance, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The residuals' mean (p,) and covariance root, by the minimum volume ellipsoid."""
    from scipy.special import chdtri

    residuals = sample.x.read() - means[sample.codes]
    z = start.whiten(residuals)  # the search is affine invariant, and this drops collinearity
    n, p = z.shape
    half = (n + p + 1) // 2
    if half >= n:
        raise Degenerate("no robust fit")
    distances = _enclose(z, _subsets(n, p + 1, rng), half)
    radius = np.partition(distances, half - 1)[half - 1] * (1 + 1e-12)  # tied rows stay together
    distances = _enclose(z, np.flatnonzero(distances <= radius)[None], half)
    limit = chdtri(p, 0.025) * np.quantile(distances, half / n) / chdtri(p, 1 - half / n)
    kept = residuals[distances < limit]
    moments = measure(Sample(Columns.of([kept]), np.zeros(len(kept), np.int8), 1), Spread.POOLED)
    return moments.means[0], moments.roots[0] / np.sqrt(len(kept) - 1)


def _subsets(n: int, size: int, rng: np.random.Generator) -> Array:
    """Row numbers (subsets, size): all subsets if there are few, else random ones."""
    if math.comb(n, size) < _MOST_LISTED_SUBSETS:
        return np.array(list(combinations(range(n), size)))
    subsets = np.empty((min(500 * size, 3000), size), int)
    for j, last in enumerate(range(n - size, n)):  # Floyd's sampling, for all subsets at once
        drawn = rng.integers(last + 1, size=len(subsets))
        subsets[:, j] = np.where((subsets[:, :j] == drawn[:, None]).any(1), last, drawn)
    return subsets


def _enclose(z: Array, subsets: Array, half: int) -> Array:
    """All rows' squared distances (n,) under the subset whose ellipsoid is smallest."""
    step = max(1, 2**18 // z.size)
    batches = [subsets[start : start + step] for start in range(0, len(subsets), step)]
    lifted = np.concatenate([z.T, np.ones((1, len(z)))])
    volume, distances = map_tasks(
        lambda batch: _smallest(lifted, z[batch], half),
        batches,
        lambda found: min(found, key=lambda pair: pair[0]),
    )
    if not np.isfinite(volume):
        raise Degenerate("no robust fit")
    return distances


def _smallest(lifted: Array, subsets: Array, half: int) -> tuple[float, Array]:
    """Of ellipsoids shaped like ``subsets`` (s, m, p) and grown to hold ``half`` the rows, the
    least log volume, and the rows' distances (n,) under it. ``lifted`` is z' above ones."""
    count, _, p = subsets.shape
    centres = subsets.mean(1, keepdims=True)
    roots = np.linalg.qr(subsets - centres, mode="r")
    diagonals = np.abs(roots.diagonal(axis1=1, axis2=2))
    singular = (diagonals <= RANK_TOLERANCE * np.linalg.norm(roots, axis=1) + 1e-12).any(1)
    roots[singular] = np.eye(p)
    whiteners = np.linalg.inv(roots)
    maps = np.concatenate([whiteners, -centres @ whiteners], axis=1).transpose(0, 2, 1)
    whitened = (maps.reshape(-1, p + 1) @ lifted).reshape(count, p, -1)
    distances = np.einsum("spn,spn->sn", whitened, whitened)
    radii = np.partition(distances, half - 1, axis=1)[:, half - 1]
    volumes = np.where(singular, np.inf, p * np.log(radii) + 2 * np.log(diagonals).sum(1))
    return volumes.min(), distances[volumes.argmin()]
