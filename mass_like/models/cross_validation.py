"""``CV=True``: downdates for most rows, and refits for the rest."""

from collections.abc import Callable

import numpy as np

from ..core.columns import Array
from ..core.leave_one_out import refit_each
from ..core.moments import Moments
from ..core.scoring import Rule, classify, decide, to_posterior
from ..display.progress import progress
from ..errors import MassLikeError, listing, warn
from .fit import Fit
from .new_data import Cases
from .prediction import Prediction


def leave_one_out(
    fit: Fit,
    fresh: bool,
    method: str,
    downdate: Callable[[Array], Rule],
    rule_of: Callable[[Moments], Rule],
) -> Prediction:
    """``downdate`` takes the rows' groups; ``rule_of`` fits the model to other moments."""
    training = fit.training
    if method not in ("moment", "mle"):
        raise MassLikeError(
            f"cannot use leave-one-out CV with method '{method}'. Use evaluate(fit, cv=10)."
        )
    rows = (training.fresh_rows if fresh else training.checked_rows)("leave-one-out CV")
    sample = rows.sample
    if sample.weights is not None and (sample.weights % 1).any():
        raise MassLikeError("leave-one-out CV needs whole weights, as it leaves out one copy.")
    with np.errstate(all="ignore"):
        codes, posterior = classify(downdate(sample.codes), sample.x, fit.priors, fit.costs)
    hard = np.flatnonzero(codes < 0)
    if len(hard):
        refits = refit_each(sample, training.moments, hard, rule_of)
        densities = np.array(list(progress(refits, "Leaving out", len(hard)))).T
        posterior[:, hard] = to_posterior(densities, fit.priors)
        codes[hard] = decide(posterior[:, hard], fit.costs)
        _warn_of_small_groups(fit, sample.codes[hard], codes[hard] < 0)
    return Cases.of_rows(training, rows).prediction(codes, posterior)


def _warn_of_small_groups(fit: Fit, groups: Array, failed: Array) -> None:
    names = np.array(fit.groups.names)
    if failed.any():
        warn(
            f"leave-one-out gives NA for {failed.sum()} row(s) of group "
            f"{listing(names[np.unique(groups[failed])])}: without such a row the model cannot be "
            "fitted. Use fewer variables, or regularize with rda, gamma or reg_param."
        )
    alone = groups[~failed & (fit.training.moments.counts[groups] == 1)]
    if len(alone):
        warn(
            f"group {listing(names[alone])} has one row, so leave-one-out can only assign that "
            "row to another group."
        )
