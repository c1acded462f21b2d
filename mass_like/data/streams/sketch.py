"""A column of numbers in a few values that merge, and give its moments exactly."""

from dataclasses import dataclass

import numpy as np

from ...core.columns import Array


@dataclass(frozen=True, eq=False)
class Sketch:
    """Gauss's quadrature of the finite values: m weighted nodes share their first 2m moments.

    The nodes are measured from ``anchor``, so that a large offset costs no digits.
    """

    size: int  # the most nodes to keep
    anchor: float
    nodes: Array
    weights: Array
    count: int  # of the values that are not NA
    ends: tuple[float, float]
    has_na: bool

    @classmethod
    def of(cls, values: Array, size: int) -> "Sketch":
        known = values[~np.isnan(values)]
        finite = known[np.isfinite(known)]
        anchor = float(finite[0]) if len(finite) else 0.0
        rule = _quadrature(finite - anchor, np.ones(len(finite)), size)
        ends = known.min(initial=np.inf), known.max(initial=-np.inf)
        return cls(size, anchor, *rule, len(known), ends, len(known) < len(values))

    def merged(self, other: "Sketch") -> "Sketch":
        anchor = self.anchor if len(self.nodes) else other.anchor
        nodes = np.r_[self.nodes, other.nodes + (other.anchor - anchor)]
        rule = _quadrature(nodes, np.r_[self.weights, other.weights], self.size)
        ends = min(self.ends[0], other.ends[0]), max(self.ends[1], other.ends[1])
        count = self.count + other.count
        return Sketch(self.size, anchor, *rule, count, ends, self.has_na or other.has_na)

    @property
    def mean(self) -> float:
        if not np.isfinite(self.ends).all():
            return float(self.ends[0]) + float(self.ends[1])
        return self.anchor + float(np.average(self.nodes, weights=self.weights))

    def squares(self, centre: float | None = None) -> float:
        """The sum of squares around ``centre``, or around the mean."""
        if not np.isfinite(self.ends).all():
            return np.nan
        around = np.average(self.nodes, weights=self.weights) if centre is None else None
        residuals = self.nodes - (around if centre is None else centre - self.anchor)
        return float(self.weights @ residuals**2)

    def polynomials(self, degree: int) -> dict[str, Array]:
        """R's ``coefs`` of the orthogonal polynomials. The sketch needs degree + 1 nodes."""
        centres, links = _recurrence(self.nodes, self.weights, degree + 1)
        if len(links) < degree:
            raise ValueError("'degree' must be less than the number of distinct values")
        norms = self.count * np.cumprod(np.r_[1, links**2])
        return {"alpha": centres[:degree] + self.anchor, "norm2": np.r_[1, norms]}


def _quadrature(values: Array, weights: Array, size: int) -> tuple[Array, Array]:
    if len(values) <= size:
        return values, weights
    centres, links = _recurrence(values, weights, size)
    nodes, vectors = np.linalg.eigh(np.diag(centres) + np.diag(links, -1))
    return nodes, weights.sum() * vectors[0] ** 2


def _recurrence(values: Array, weights: Array, size: int) -> tuple[Array, Array]:
    """Lanczos's diagonal (m,) and off-diagonal (m - 1,); m < size if the values are that few."""
    basis = [np.sqrt(weights / weights.sum())]
    centres, links = [], list[float]()
    noise = 1e-13 * np.abs(values).max()
    while True:
        raised = values * basis[-1]
        centres.append(raised @ basis[-1])
        if len(basis) == size:
            break
        for vector in 2 * basis:  # twice, to remove what rounding leaves
            raised -= (raised @ vector) * vector
        if (length := float(np.linalg.norm(raised))) <= noise:
            break
        links.append(length)
        basis.append(raised / length)
    return np.array(centres), np.array(links)
