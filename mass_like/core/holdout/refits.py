"""Leaving out one row at a time by refitting, for the rows that a downdate cannot do."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ..columns import Array
from ..estimators import Degenerate
from ..measure import Sample, measure
from ..moments import Moments, merge
from ..scoring import Rule


def refit_each(
    sample: Sample, moments: Moments, rows: Array, rule_of: Callable[[Moments], Rule]
) -> Iterator[Array]:
    """For each of ``rows``, its log densities (K,) when left out: NaN if there is no such fit.

    Of a row with weight w, one of w copies is left out. A group left empty has density zero.
    """
    weights = np.ones(len(sample.codes)) if sample.weights is None else sample.weights.copy()
    weights[rows] -= 1
    others = replace(sample, weights=weights).take(np.flatnonzero(weights))
    once = replace(sample, weights=None)

    def without_each(base: Moments, rows: Array) -> Iterator[Moments]:
        """Halving costs two merges a row, and unlike subtracting it loses no digits."""
        if len(rows) == 1:
            yield base
            return
        first, second = np.array_split(rows, 2)
        for out, back in ((first, second), (second, first)):
            yield from without_each(merge([base, measure(once.take(back), base.spread)]), out)

    for row, rest in zip(rows, without_each(measure(others, moments.spread), rows), strict=True):
        present = np.flatnonzero(rest.counts)
        densities = np.full(sample.n_groups, -np.inf)
        try:
            if len(present) < 2:
                raise Degenerate("few rows")
            rule = rule_of(rest.select(present))
        except Degenerate:
            yield densities * np.nan
            continue
        block = sample.x.read(slice(row, row + 1))
        densities[present] = rule.values(block, slice(0, 1))[: len(present), 0]
        yield densities
