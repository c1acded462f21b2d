"""Cross-validation folds."""

import numpy as np
from numpy.typing import NDArray


def stratified_folds(
    codes: NDArray[np.integer], n_folds: int, seed: int | None
) -> NDArray[np.intp]:
    """The fold, from 0 to ``n_folds - 1``, of each row, given its group code (n,).

    Rows are shuffled within their groups and dealt out like cards, so the folds' sizes differ by at
    most one, overall and within every group.
    """
    shuffled = np.random.default_rng(seed).permutation(len(codes))
    dealt = shuffled[np.argsort(codes[shuffled], kind="stable")]
    folds = np.empty(len(codes), dtype=np.intp)
    folds[dealt] = np.arange(len(codes)) % n_folds
    return folds
