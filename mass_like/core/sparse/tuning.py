"""Choosing among penalties by cross-validation."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy import ndarray

from ..scoring import decide, to_posterior
from .task import Task

# Some candidates' numbers (L,), and their log densities (K, L, m), up to a constant per row.
Scored = tuple[list[int], ndarray]


class Search(Protocol):
    """M candidate penalties, or pairs of them, from the largest down."""

    @property
    def task(self) -> Task: ...

    @property
    def penalties(self) -> ndarray:
        """(M, 1) or (M, 2). The first candidate selects nothing."""

    @property
    def selected(self) -> ndarray:
        """How many variables each candidate selects on all the rows (M,)."""

    def log_densities(self, train: ndarray, test: ndarray) -> Iterable[Scored]:
        """At the rows `test`, of the candidates that can be fitted to the rows `train`."""


@dataclass(frozen=True, eq=False)
class Tuning:
    """The candidates that had a solution in every fold, and the position of the one chosen."""

    penalties: ndarray
    loss: ndarray
    se: ndarray
    selected: ndarray
    chosen: int


def cross_validate(
    search: Search, held_out: Iterable[ndarray], cost: ndarray | None, one_se: bool
) -> Tuning:
    """Compare candidates on each fold's test rows, weighted so that groups count as their prior.

    The loss is the mean `cost` (K, K; true groups in rows) of the decisions, with ties going to the
    better Brier score; without `cost`, it is that score. With `one_se`, the choice is the largest
    penalty within a standard error of the least loss.
    """
    codes, prior = search.task.codes, search.task.prior
    weights = (prior * len(codes) / np.bincount(codes))[codes]
    folds, sizes = [], []
    for test in held_out:
        truth, weight = codes[test], weights[test] / len(test)
        certain = np.eye(len(prior))[:, None, truth]
        fold = np.full((len(search.penalties), 2), np.nan)
        for numbers, scores in search.log_densities(np.delete(np.arange(len(codes)), test), test):
            posterior = to_posterior(scores.reshape(len(prior), -1), prior)
            fold[numbers] = ((posterior.reshape(scores.shape) - certain) ** 2 @ weight).sum(0)[
                :, None
            ]
            if cost is not None:
                called = decide(posterior, cost).reshape(scores.shape[1:])
                fold[numbers, 0] = cost[truth, called] @ weight
        folds.append(fold)
        sizes.append(len(test))
    solved = ~np.isnan(folds).any(axis=(0, 2))
    by_fold, penalties = np.array(folds)[:, solved], search.penalties[solved]
    # Rounding makes ties of equal sums, and of posteriors that are all but certain.
    unit = 1.0 if cost is None else abs(cost).max() or 1.0
    loss, brier = (np.average(by_fold, axis=0, weights=sizes) / [unit, 1]).round(9).T
    loss, se = loss * unit, by_fold[..., 0].std(axis=0, ddof=1) / np.sqrt(len(sizes))
    chosen = np.lexsort([brier, loss])[0]
    if one_se:
        larger = (penalties >= penalties[chosen]).all(axis=1)
        chosen = (larger & (loss <= loss[chosen] + se[chosen])).argmax()
    return Tuning(penalties, loss, se, search.selected[solved], int(chosen))
