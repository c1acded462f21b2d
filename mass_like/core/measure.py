"""From rows to moments, in one pass over cache-sized blocks."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce

import numpy as np

from .columns import Array, Columns, minus
from .linalg import invert_upper
from .moments import Moments, Spread, merge, stack
from .threads import map_tasks

# Cross-products multiply rounding errors by the variance inflation. Past this, use QR.
_LARGEST_INFLATION = 1e5


class NotFinite(Exception):
    """The rows hold NaN or an infinity."""


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows (N, p), their groups' codes 0..K-1 (N,), and optional positive weights (N,)."""

    x: Columns
    codes: Array
    n_groups: int
    weights: Array | None = None

    def take(self, positions: Array) -> "Sample":
        weights = None if self.weights is None else self.weights[positions]
        return Sample(self.x.take(positions), self.codes[positions], self.n_groups, weights)

    def first_rows(self, most: int, sizes: Array) -> list[Array]:
        """The positions of each group's first ``most`` rows, given the groups' sizes."""
        wanted = np.minimum(sizes, most).astype(int)
        end = 8 * most * self.n_groups
        while True:
            found = np.bincount(self.codes[:end], minlength=self.n_groups)
            if end >= len(self.codes) or (found >= wanted).all():
                break
            end *= 16
        order = self.codes[:end].argsort(kind="stable")
        starts = found.cumsum() - found
        return [order[a : a + n] for a, n in zip(starts, np.minimum(found, most), strict=True)]


def measure(sample: Sample, spread: Spread) -> Moments:
    """The sample's moments. Raises NotFinite.

    Cross-products are fastest. Where they would lose digits, or be larger than the rows
    themselves, the rows are factored by QR instead.
    """
    (n, p), n_groups = sample.x.shape, sample.n_groups
    sizes = np.bincount(sample.codes, minlength=n_groups)
    anchors = np.zeros((n_groups, p))
    anchors[sizes > 0] = sample.x.read(np.concatenate(sample.first_rows(1, sizes)))
    least_rows = 32 * n_groups + (0 if spread is Spread.DIAGONAL else 4 * p)
    blocks = sample.x.blocks(least_rows) or [slice(0, 0)]
    freedom = n - n_groups if spread is Spread.POOLED else sizes.min() - 1
    if spread is not Spread.DIAGONAL and freedom >= p and not sample.x.is_small:
        with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
            return _by_cross_products(sample, spread, anchors, blocks)
    return map_tasks(
        lambda rows: _Block.read(sample, rows, anchors).moments(spread, anchors),
        blocks,
        lambda parts: reduce(lambda a, b: merge([a, b]), parts),
    )


@dataclass(frozen=True, eq=False)
class _Block:
    """Rows sorted by group, each less its group's anchor: a row of that group."""

    values: Array
    runs: list[slice]
    counts: Array
    sums: Array
    root_weights: Array | None

    @classmethod
    def read(cls, sample: Sample, rows: slice, anchors: Array) -> "_Block":
        order = sample.codes[rows].argsort(kind="stable")
        order += rows.start
        groups = np.arange(sample.n_groups, dtype=sample.codes.dtype)
        edges = sample.codes.take(order).searchsorted(groups).tolist() + [len(order)]
        runs = list(map(slice, edges, edges[1:]))
        values = sample.x.read(order)
        weights = np.ones(len(order)) if sample.weights is None else sample.weights[order]
        sums = np.empty_like(anchors)
        for run, anchor, total in zip(runs, anchors, sums, strict=True):
            minus(values[run], anchor, values[run])
            np.matmul(weights[run], values[run], out=total)
        if not np.isfinite(sums).all():
            raise NotFinite
        if sample.weights is None:
            return cls(values, runs, np.diff(edges).astype(float), sums, None)
        counts = np.array([weights[run].sum() for run in runs])
        return cls(values, runs, counts, sums, np.sqrt(weights)[:, None])

    def pieces(self, spread: Spread) -> list[Array]:
        """The weighted rows behind each scatter matrix."""
        values = self.values if self.root_weights is None else self.values * self.root_weights
        return [values] if spread is Spread.POOLED else [values[run] for run in self.runs]

    def moments(self, spread: Spread, anchors: Array) -> Moments:
        offsets = self.sums / np.where(self.counts > 0, self.counts, 1)[:, None]
        for run, offset in zip(self.runs, offsets, strict=True):
            minus(self.values[run], offset, self.values[run])
        roots = [stack([piece], spread) for piece in self.pieces(spread)]
        return Moments.around(spread, self.counts, anchors, offsets, roots)


def _by_cross_products(
    sample: Sample, spread: Spread, anchors: Array, blocks: list[slice]
) -> Moments:
    """Raises LinAlgError if the result would be inaccurate."""

    def products(rows: slice) -> list[Array]:
        block = _Block.read(sample, rows, anchors)
        pieces = block.pieces(spread)
        cross = np.empty((len(pieces), anchors.shape[1], anchors.shape[1]))
        for piece, out in zip(pieces, cross, strict=True):
            np.matmul(piece.T, piece, out=out)
        return [block.counts, block.sums, cross]

    def add_up(parts: Iterator[list[Array]]) -> list[Array]:
        totals = next(parts)
        for part in parts:
            for total, term in zip(totals, part, strict=True):
                total += term
        return totals

    counts, sums, scatter = map_tasks(products, blocks, add_up)
    offsets = sums / np.where(counts > 0, counts, 1)[:, None]
    squares = scatter.diagonal(axis1=1, axis2=2).copy()
    scatter -= sums.T @ offsets if spread is Spread.POOLED else sums[:, :, None] * offsets[:, None]
    roots = np.linalg.cholesky(scatter).transpose(0, 2, 1)
    inflation = squares * np.square(invert_upper(roots)).sum(2)
    if not (inflation.max() < _LARGEST_INFLATION and squares.min() > 1e-280):
        raise np.linalg.LinAlgError
    return Moments.around(spread, counts, anchors, offsets, roots)
