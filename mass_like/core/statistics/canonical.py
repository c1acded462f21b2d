"""Canonical analysis: the directions that maximize between-group over within-group scatter."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..columns import Array
from ..covariance import Covariance
from ..projection import centre_of


@dataclass(frozen=True, eq=False)
class Canonical:
    """``axes`` (p, d) have unit variance within groups, and w'Bw / w'Ww is ``eigenvalues`` (d,).

    Unlike MASS's discriminants, they weight the groups by their counts and never by priors.
    """

    axes: Array
    eigenvalues: Array

    @classmethod
    def of(cls, counts: Array, means: Array, covariance: Covariance, divisor: float) -> Self:
        """From the covariance W / divisor."""
        values, directions = _decomposed(covariance.whiten(between_root(counts, means)))
        return cls(covariance.coefficients(directions), values**2 / divisor)

    @classmethod
    def within(cls, counts: Array, means: Array, axes: Array, divisor: float) -> Self:
        """In the span of ``axes`` (p, s), which whiten W / divisor, and with their signs."""
        values, turn = _decomposed(between_root(counts, means) @ axes)
        return cls(axes @ turn * np.where(turn.diagonal() < 0, -1, 1), values**2 / divisor)


def between_root(counts: Array, means: Array) -> Array:
    """R (K, p), with R'R the between-group scatter B."""
    gaps = means - means[0]
    return np.sqrt(counts)[:, None] * (gaps - centre_of(gaps, counts))


def _decomposed(root: Array) -> tuple[Array, Array]:
    _, values, directions = np.linalg.svd(root, full_matrices=False)
    return values[: len(root) - 1], directions[: len(root) - 1].T
