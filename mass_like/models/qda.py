"""Quadratic discriminant analysis, plain or regularized."""

from typing import Any

import numpy as np

from ..core.columns import Array
from ..core.estimators import VARIANCE_FLOOR, Estimator, constant_columns, separate, spread_for
from ..errors import listing, warn
from . import options
from .diagnosis import explained
from .fitter import fitter
from .quadratic import QuadraticFit
from .regularization import ESTIMATES, moments_by
from .training import Source, Training


@fitter
def qda(
    source: Source,
    *,
    prior: Any = None,
    cost: Any = None,
    method: str = "moment",
    nu: float | None = None,
    seed: int = 0,
    alpha: float = 0.0,
    gamma: float = 0.0,
    reg_param: float = 0.0,
    blend: str = "covariances",
    diagonal: bool = False,
) -> QuadraticFit:
    """Quadratic discriminant analysis, as ``MASS::qda``. Options not listed are as in ``lda``.

    alpha: blend each group's covariance with the pooled one. 0 is qda and 1 is lda.
    blend: "covariances" averages the two, as klaR does; "counts" is Friedman's weighting.
    gamma: then shrink this far toward a multiple of the identity.
    reg_param: then shrink this far toward the identity itself, as scikit-learn does.
    diagonal: ignore correlations, which is Gaussian naive Bayes.

    >>> import mass_like as ml
    >>> iris = ml.datasets.iris()
    >>> int((ml.qda("Species ~ .", iris, CV=True).class_ != iris.Species).sum())
    4
    """
    method = options.choice("method", method, ESTIMATES)
    how = Estimator(
        mle=method == "mle",
        alpha=options.fraction("alpha", alpha),
        blend=options.choice("blend", blend, ["covariances", "counts"]),
        gamma=options.fraction("gamma", gamma),
        reg_param=options.fraction("reg_param", reg_param),
        diagonal=options.flag("diagonal", diagonal),
    )
    training = source(spread_for(how, shared=False))
    groups, plain = training.groups, training.moments
    priors, costs = groups.prior(prior, plain.counts / plain.total), groups.cost(cost)
    with explained(training):
        moments = moments_by(method, training, how, nu, seed)
        fitted = separate(moments, how)
    if how.diagonal and not (how.alpha or how.has_ridge):
        _warn_of_floors(training)
    heads = _heads(training) if how.is_plain and moments is plain else None
    return QuadraticFit(training, priors, costs, moments.means, method, how, fitted, heads)


def _heads(training: Training) -> Array | None:
    """Each group's first p rows (K, p, p)."""
    if training.rows is None:
        return None
    sample, p = training.rows.sample, len(training.design.columns)
    firsts = sample.first_rows(p, training.moments.counts)
    if sample.weights is not None:
        if (sample.weights % 1).any():
            return None
        firsts = [rows.repeat(np.minimum(sample.weights[rows], p).astype(int)) for rows in firsts]
    return sample.x.read(np.concatenate([rows[:p] for rows in firsts])).reshape(-1, p, p)


def _warn_of_floors(training: Training) -> None:
    moments, names = training.moments, training.design.columns
    for k, (group, root) in enumerate(zip(training.groups.names, moments.roots, strict=True)):
        constant = np.flatnonzero(constant_columns(root, moments.means[k, None], moments.counts[k]))
        if len(constant):
            warn(
                f"{listing(names[j] for j in constant)} is constant in group '{group}', so its "
                f"variance there is taken as {VARIANCE_FLOOR:g} of the pooled one. A small alpha "
                "gives a gentler fit."
            )
