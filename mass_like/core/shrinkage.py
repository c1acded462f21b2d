"""Choosing the amount of shrinkage from the data."""

import numpy as np

from .estimators import constant_columns
from .linalg import column_norms
from .measure import Sample
from .moments import Moments
from .threads import map_tasks


def ledoit_wolf(sample: Sample, moments: Moments) -> float:
    """Ledoit and Wolf's weight on the identity, for the standardized within-group residuals."""
    root, n = moments.pooled_root, moments.total
    varies = ~constant_columns(root, moments.means, n)
    scale = np.where(varies, column_norms(root), np.inf)

    def fourth_powers(rows: slice) -> float:
        residuals = sample.x.read(rows)
        residuals -= moments.means[sample.codes[rows]]
        residuals /= scale
        powers = np.einsum("ij,ij->i", residuals, residuals) ** 2
        return powers.sum() if sample.weights is None else powers @ sample.weights[rows]

    unit = root / scale
    size = np.square(unit @ unit.T).sum()  # of the correlation matrix, without forming it
    distance = size - varies.sum()
    noise = sum(map_tasks(fourth_powers, sample.x.blocks())) - size / n
    return float(np.clip(noise / distance, 0, 1)) if distance > 1e-12 else 0.0
