"""How badly log densities classify rows whose groups are known."""

import numpy as np

from ..columns import Array
from ..scoring import decide, log_priors, to_posterior
from .roc import Curve, log_odds

LOSSES = ("error", "cost", "log_loss", "auc")


def mean_loss(
    loss: str, densities: Array, truth: Array, weights: Array, prior: Array, cost: Array | None
) -> float:
    """The weighted mean loss of log densities (K, m). For "auc" it is 1 - AUC."""
    if loss in ("error", "cost"):
        cost = cost if loss == "cost" else None
        chosen = decide(to_posterior(densities.copy(), prior), cost)
        each = chosen != truth if cost is None else cost[truth, chosen]
    else:
        scores = densities + log_priors(prior)
        if loss == "auc":
            groups = [k for k in range(len(prior)) if weights[truth == k].any()]
            areas = [Curve.of(log_odds(scores, k), truth == k, weights).area for k in groups]
            return 1 - float(np.mean(areas))
        each = np.logaddexp.reduce(scores) - scores[truth, np.arange(len(truth))]
    return float(weights @ np.where(weights > 0, each, 0) / weights.sum())
