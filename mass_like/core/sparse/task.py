"""Training rows as the sparse methods work on them: centred by group, and scaled."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from ..columns import Columns


@dataclass(frozen=True)
class Centred:
    """Working units are the original ones divided by `scale`.

    A column that is constant within every group has an infinite scale, so it is never selected.
    """

    residuals: ndarray  # rows less their group's mean, group by group, in working units (n, p)
    counts: ndarray  # (K,)
    means: ndarray  # in the original units (K, p)
    scale: ndarray  # (p,)

    @property
    def differences(self) -> ndarray:
        """Each later group's mean less the first's, in working units (p, K - 1)."""
        return np.ascontiguousarray(((self.means[1:] - self.means[0]) / self.scale).T)


@dataclass(frozen=True)
class Task:
    """Rows x (n, p), their group codes (n,), and the prior (K,).

    To standardize is to divide each column by its pooled within-group standard deviation.
    """

    x: Columns
    codes: ndarray
    prior: ndarray
    standardize: bool

    def sample(self, rows: ndarray | None = None) -> Centred:
        """The sample of these rows, or of all. It takes one copy of them."""
        rows = np.arange(len(self.codes)) if rows is None else rows
        counts = np.bincount(self.codes[rows], minlength=len(self.prior))
        residuals = self.x.read(rows[np.argsort(self.codes[rows], kind="stable")])
        means = np.empty((len(counts), self.x.shape[1]))
        for mean, group in zip(means, np.split(residuals, counts.cumsum()[:-1]), strict=True):
            mean[:] = group[0]  # A constant column then gives exact zeros.
            group -= mean
            mean += (shift := group.mean(axis=0))
            group -= shift
        spread = np.sqrt(np.einsum("ij,ij->j", residuals, residuals) / (len(rows) - len(counts)))
        varies = spread > 1e-15 * abs(means).max(axis=0)
        scale = np.where(varies, spread if self.standardize else 1.0, np.inf)
        residuals /= scale
        return Centred(residuals, counts, means, scale)
