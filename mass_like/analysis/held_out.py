"""Scoring each training row by a fit that has not seen it.

Scores (K, M) are log posteriors up to a constant per row. They are NaN where there is no fit.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..core.columns import Array, Columns
from ..core.measure import measure
from ..core.scoring import apply
from ..core.subsets import informative_columns, moments_of_columns, some_columns, without_each
from ..data.matrix import MatrixDesign
from ..display.progress import progress
from ..errors import MassLikeError, listing, silenced
from ..models.fit import Fit
from ..models.linear import LinearFit
from ..models.quadratic import QuadraticFit
from ..models.refitting import refit
from ..models.training import Rows, Training
from .folds import Folds, has_whole_weights
from .selected import SelectedFit

RESCUING_ALPHA = 0.1  # blends in the pooled covariance where a fold leaves a group's singular

Refit = Callable[..., Fit]  # (fit, training, **changes)


def is_tuned(fit: Fit) -> bool:
    """Whether the groups' labels chose any of the model's settings or variables."""
    automatic = isinstance(fit, LinearFit) and fit.estimator.standardized
    return automatic or isinstance(fit, SelectedFit) or getattr(fit, "tuning", None) is not None


def has_exact_leave_one_out(fit: Fit, rows: Rows) -> bool:
    if not isinstance(fit, LinearFit | QuadraticFit) or is_tuned(fit):
        return False
    return fit.method in ("moment", "mle") and has_whole_weights(rows.sample)


def starting_point(fit: Fit) -> Training:
    """What the model was made from, before any variables were selected."""
    return fit.candidates if isinstance(fit, SelectedFit) else fit.training


def log_priors(priors: Array) -> Array:
    """A column (K, 1) that turns log densities into scores."""
    with np.errstate(divide="ignore"):
        return np.log(priors)[:, None]


def held_out_scores(fit: Fit, folds: Folds, fit_again: Refit = refit) -> tuple[Array, list[str]]:
    """The scores of the folds' entries, and notes on any folds that could not take the model."""
    if not folds.one_by_one:
        scores, remarks = _by_refitting(fit, folds, fit_again)
    else:
        scores, remarks = np.full((len(fit.groups), len(folds.numbers)), np.nan), []
        if has_exact_leave_one_out(fit, folds.rows):
            scores = _by_downdating(fit, folds.rows)
        if len(rest := np.flatnonzero(np.isnan(scores).any(0))):
            refitted, remarks = _by_refitting(fit, folds.leaving_out(rest), fit_again)
            scores[:, rest] = refitted[:, : len(rest)]
    total = len(folds.numbers) if folds.one_by_one else len(folds.members)
    notes = [f"In {n:,} of {total:,} folds, {text}" for text, n in Counter(remarks).most_common(5)]
    if np.isnan(scores).all():
        raise MassLikeError(f"no fold can be scored. {notes[0]} Use more folds, or new data.")
    return scores, notes


def _by_downdating(fit: Fit, rows: Rows) -> Array:
    with silenced(), np.errstate(divide="ignore"):
        scores = np.log(fit.leave_one_out(fresh=True).values)
    return scores[:, rows.complete] if rows.padded and rows.complete is not None else scores


def _by_refitting(fit: Fit, folds: Folds, fit_again: Refit) -> tuple[Array, list[str]]:
    training, sample, members = starting_point(fit), folds.sample, folds.members
    spread, always = training.moments.spread, np.flatnonzero(folds.numbers < 0)
    parts = [measure(sample.take(test), spread) for test in members]
    base = [measure(sample.take(always), spread)] if len(always) else []
    # As in MASS, leaving out one row leaves the priors: else they would always lean against it.
    fixed = folds.one_by_one or fit.training.call.options.get("prior") is not None
    scores, remarks = np.full((len(fit.groups), len(folds.numbers)), np.nan), []
    rounds = enumerate(zip(members, without_each(parts, base), strict=True))
    for number, (test, moments) in progress(rounds, "Cross-validating", len(members)):
        others = sample.take(np.flatnonzero(folds.numbers != number))
        rows = Rows(others, folds.rows.request, range(len(others.codes)))
        rest = replace(training, moments=moments, rows=rows, witness=None)
        priors = fit.priors if fixed else moments.counts
        whole = _Attempt(rest, np.arange(len(priors)), np.arange(sample.x.shape[1]), {})
        failure = "there is only one group."
        for attempt in _attempts(fit, whole, priors):
            try:
                scores[:, test] = attempt.scores(fit, fit_again, priors, sample.x.take(test))
            except MassLikeError as error:
                failure = str(error)
            else:
                remarks += attempt.remarks
                break
        else:
            remarks.append(f"there is no fit, so their rows are not counted: {failure}")
    return scores, remarks


@dataclass(frozen=True, eq=False)
class _Attempt:
    """A fold's training rows, cut down to these of the fit's groups and columns."""

    training: Training
    groups: Array
    columns: Array
    changes: dict[str, Any]
    remarks: tuple[str, ...] = ()

    def scores(self, fit: Fit, fit_again: Refit, priors: Array, x: Columns) -> Array:
        groups = self.groups
        prior = priors[groups] / priors[groups].sum()
        scores = np.full((len(priors), x.shape[0]), -np.inf)
        scores[groups] = log_priors(prior)
        if len(self.columns):
            cost = None if fit.costs is None else fit.costs[np.ix_(groups, groups)]
            fitted = fit_again(fit, self.training, prior=prior, cost=cost, **self.changes)
            densities = apply(fitted.rule(prior), some_columns(x, self.columns))
            scores[groups] += densities[: len(groups)]
        return scores

    def noting(self, remark: str) -> "_Attempt":
        return replace(self, remarks=(*self.remarks, remark))

    def with_columns(self, kept: Array) -> "_Attempt":
        if not len(kept):
            return replace(self, columns=kept)
        training, rows = self.training, self.training.fresh_rows("a fold")
        sample = replace(rows.sample, x=some_columns(rows.sample.x, kept))
        training = replace(
            training,
            design=MatrixDesign(len(kept), tuple(training.design.columns[j] for j in kept)),
            moments=moments_of_columns(training.moments, kept),
            rows=replace(rows, sample=sample),
        )
        return replace(self, training=training, columns=self.columns[kept])

    def with_groups(self, is_kept: Array) -> "_Attempt":
        """Only groups of at most one row may go, as those add nothing to a pooled scatter."""
        if is_kept.all():
            return self
        training, rows = self.training, self.training.fresh_rows("a fold")
        groups, kept = training.groups, np.flatnonzero(is_kept)
        sample = rows.sample.take(np.flatnonzero(is_kept[rows.sample.codes]))
        codes = kept.searchsorted(sample.codes).astype(sample.codes.dtype)
        training = replace(
            training,
            groups=replace(groups, used=tuple(groups.used[k] for k in kept)),
            moments=training.moments.select(kept),
            rows=replace(rows, sample=replace(sample, codes=codes, n_groups=len(kept))),
        )
        lost = listing(groups.names[k] for k in np.flatnonzero(~is_kept))
        smaller = replace(self, training=training, groups=self.groups[kept])
        return smaller.noting(f"group {lost} has too few training rows to be predicted.")


def _attempts(fit: Fit, attempt: _Attempt, priors: Array) -> Iterator[_Attempt]:
    """The model itself and then, for a fold that cannot take it, ever less like it."""
    for least_rows in (0, 1):
        is_kept = attempt.training.moments.counts > least_rows
        if is_kept.sum() < 2 or not priors[attempt.groups[is_kept]].any():
            return
        if least_rows and is_kept.all():
            return
        attempt = attempt.with_groups(is_kept)
        yield from _for_these_groups(fit, attempt)


def _for_these_groups(fit: Fit, attempt: _Attempt) -> Iterator[_Attempt]:
    if isinstance(fit, SelectedFit):
        steps = fit.selection.steps(attempt.training.moments)
        attempt = attempt.with_columns(np.sort([step.column for step in steps]))
    yield attempt
    names, kept = attempt.training.design.columns, informative_columns(attempt.training.moments)
    if len(kept) < len(names):
        lost = listing(names[j] for j in np.setdiff1d(np.arange(len(names)), kept))
        attempt = attempt.with_columns(kept).noting(
            f"{lost} is constant or collinear, and left out."
        )
        yield attempt
    if isinstance(fit, QuadraticFit) and fit.method in ("moment", "mle") and not fit.alpha:
        yield replace(attempt, changes={"alpha": RESCUING_ALPHA}).noting(
            f"a group's covariance is singular, so alpha={RESCUING_ALPHA} stands in."
        )
