"""Leaving out one row at a time by refitting, for the rows that a downdate cannot do."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..columns import Array
from ..estimators import (
    Degenerate,
    Estimator,
    constant_columns,
    differing_columns,
    pooled,
    separate,
)
from ..measure import Sample, measure
from ..moments import Moments, Spread, merge
from ..projection import centre_of, project
from ..rules import linear_rule, quadratic_rule
from ..subsets import moments_of_columns


def moments_without_each(sample: Sample, spread: Spread, rows: Array) -> Iterator[Moments]:
    """For each of ``rows``, the moments of all others. Of a weight w, one copy is left out."""
    weights = np.ones(len(sample.codes)) if sample.weights is None else sample.weights.copy()
    weights[rows] -= 1
    others = replace(sample, weights=weights).take(np.flatnonzero(weights))
    once = replace(sample, weights=None)

    def halving(base: Moments, rows: Array) -> Iterator[Moments]:
        """It costs two merges a row, and unlike subtracting it loses no digits."""
        if len(rows) == 1:
            yield base
            return
        first, second = np.array_split(rows, 2)
        for out, back in ((first, second), (second, first)):
            yield from halving(merge([base, measure(once.take(back), spread)]), out)

    if len(rows):
        yield from halving(measure(others, spread), rows)


def refitted_densities(row: Array, moments: Moments, how: Estimator, shared: bool) -> Array:
    """A row's (1, p) log densities (K,) under lda, if ``shared``, or qda; NaN if there is no fit.

    An empty group has density zero.
    """
    present = np.flatnonzero(moments.counts)
    densities = np.full(len(moments.counts), -np.inf)
    if len(present) > 1:
        with suppress(Degenerate):
            model = _linear if shared else _quadratic
            densities[present] = model(row, moments.select(present), how)[:, 0]
            return densities
    return densities * np.nan


def _linear(row: Array, moments: Moments, how: Estimator) -> Array:
    """A column that varied only in the row left out, such as a rare dummy, is ignored."""
    flat = constant_columns(moments.pooled_root, moments.means, moments.total)
    kept = np.flatnonzero(~flat | differing_columns(moments.means) | how.has_ridge)
    if not len(kept):
        raise Degenerate("constant")
    moments = moments if len(kept) == len(flat) else moments_of_columns(moments, kept)
    shares = moments.counts / moments.total
    axes = project(moments, pooled(moments, how), shares, how.mle, how.tol).axes
    rule = linear_rule(moments.means, centre_of(moments.means, shares), axes, 0)
    return rule.values(row[:, kept], slice(None))


def _quadratic(row: Array, moments: Moments, how: Estimator) -> Array:
    rule = quadratic_rule(moments.means, separate(moments, how), "plug-in", moments.counts, False)
    return rule.values(row, slice(None))
