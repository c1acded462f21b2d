"""Some of a sample's columns, without reading its rows again."""

from dataclasses import replace

import numpy as np

from .columns import Array, Columns
from .estimators import RANK_TOLERANCE, constant_columns
from .linalg import column_norms
from .moments import Moments, stack


def some_columns(x: Columns, kept: Array) -> Columns:
    """The columns at ``kept``, which are in increasing order. Nothing is copied."""
    if len(kept) == x.shape[1]:
        return x
    vectors = [vector for part in x.parts for vector in np.atleast_2d(part.T)]
    narrow = Columns.of(vectors[j] for j in kept)
    return narrow if x.index is None else narrow.take(x.index)


def moments_of_columns(moments: Moments, kept: Array) -> Moments:
    roots = tuple(stack([root[:, kept]], moments.spread) for root in moments.roots)
    means, remainders = moments.means[:, kept], moments.remainders[:, kept]
    return replace(moments, means=means, remainders=remainders, roots=roots)


def informative_columns(moments: Moments) -> Array:
    """The columns that vary within groups and, if the moments can tell, depend on no others."""
    root = moments.pooled_root
    kept = np.flatnonzero(~constant_columns(root, moments.means, moments.total))
    if not 0 < len(kept) <= min(len(root), moments.total - len(moments.counts)):
        return kept
    root = root[:, kept]
    unexplained = np.abs(np.linalg.qr(root, mode="r").diagonal())
    return kept[unexplained > RANK_TOLERANCE * column_norms(root)]
