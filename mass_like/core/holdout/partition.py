"""A sample split into folds: each fold's moments, and its scores under a rule of its own."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..columns import Array
from ..measure import Sample, measure
from ..moments import Moments, Spread, merge
from ..scoring import Rule, apply

_MOST_CELLS = 128


@dataclass(frozen=True, eq=False)
class Partition:
    """``numbers`` (N,) has each row's fold, from 0. Rows of fold -1 are never held out."""

    sample: Sample
    numbers: Array

    @cached_property
    def members(self) -> list[Array]:
        """The rows of each fold, from fold 0."""
        sizes = np.bincount(self.numbers + 1)
        order = self.numbers.astype(np.min_scalar_type(-len(sizes))).argsort(kind="stable")
        return np.split(order, sizes.cumsum()[:-1])[1:]

    @cached_property
    def _is_coarse(self) -> bool:
        """Whether folds are few and large: then reading rows in order beats gathering each fold."""
        (n, p), cells = self.sample.x.shape, len(self.members) * self.sample.n_groups
        is_large = n >= 20 * p * cells and not self.sample.x.is_small
        return is_large and cells <= _MOST_CELLS and self.numbers.min() >= 0

    def without(self, number: int) -> Sample:
        """The rows outside one fold."""
        return self.sample.take(np.flatnonzero(self.numbers != number))

    def measure(self, spread: Spread) -> tuple[list[Moments], list[Moments]]:
        """Each fold's moments, and those of fold -1 if there is one. Raises NotFinite."""
        sample, size = self.sample, self.sample.n_groups
        if not self._is_coarse:
            always = np.flatnonzero(self.numbers < 0)
            base = [measure(sample.take(always), spread)] if len(always) else []
            return [measure(sample.take(rows), spread) for rows in self.members], base
        cells = np.arange(len(self.members) * size).reshape(-1, size)
        codes = (self.numbers * size + sample.codes).astype(np.int16)
        by_cell = replace(sample, codes=codes, n_groups=cells.size)
        moments = measure(by_cell, Spread.SEPARATE if spread is Spread.POOLED else spread)
        parts = [moments.select(fold) for fold in cells]
        if spread is Spread.POOLED:
            parts = [replace(part, spread=spread, roots=(part.pooled_root,)) for part in parts]
        return parts, []

    def scores(self, rules: Iterable[Rule]) -> Array:
        """(K, N), by one rule for each fold. Fold -1 gets NaN."""
        x, size = self.sample.x, self.sample.n_groups
        if not self._is_coarse:
            scores = np.full((size, x.shape[0]), np.nan)
            for rows, rule in zip(self.members, rules, strict=True):
                scores[:, rows] = apply(rule, x.take(rows))
            return scores
        rules = list(rules)

        def values(block: Array, rows: slice) -> Array:
            scores = np.empty((size, len(block)))
            for number, rule in enumerate(rules):
                own = np.flatnonzero(self.numbers[rows] == number)
                scores[:, own] = rule.values(block[own], rows)
            return scores

        return apply(Rule(size, values), x)


def without_each(parts: Sequence[Moments], base: Sequence[Moments]) -> Iterator[Moments]:
    """For each part in turn, the merge of ``base`` and all the other parts."""
    if len(parts) == 1:
        yield base[0]
        return
    first, second = parts[: len(parts) // 2], parts[len(parts) // 2 :]
    yield from without_each(first, [merge([*base, *second])])
    yield from without_each(second, [merge([*base, *first])])
