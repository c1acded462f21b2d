"""How well scores rank one group above the rest."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..columns import Array


def log_odds(scores: Array, group: int) -> Array:
    """Of one group against the rest (N,), from log posteriors up to a constant per row (K, N).

    Posteriors round to 1 from log odds of 37, and would tie.
    """
    rest = np.delete(scores, group, axis=0)
    top = rest.max(0, initial=-1e300)  # finite, even where the rest have no prior
    rest -= top
    with np.errstate(divide="ignore"):
        return scores[group] - top - np.log(np.exp(rest, out=rest).sum(0))


@dataclass(frozen=True, eq=False)
class Curve:
    """The false and true positive rates of accepting scores from each threshold up.

    The first point accepts nothing. A rate is NaN if there are no rows of its kind.
    """

    thresholds: Array
    false_rates: Array
    true_rates: Array

    @classmethod
    def of(cls, scores: Array, is_positive: Array, weights: Array) -> Self:
        order = scores.argsort()[::-1]
        scores, is_positive, weights = scores[order], is_positive[order], weights[order]
        last_of_ties = np.append(scores[1:] != scores[:-1], True)
        counts = [
            np.append(0, (weights * kind).cumsum()[last_of_ties])
            for kind in (~is_positive, is_positive)
        ]
        with np.errstate(invalid="ignore", divide="ignore"):
            return cls(np.append(np.inf, scores[last_of_ties]), *(c / c[-1] for c in counts))

    @property
    def area(self) -> float:
        """The chance that a positive row outranks a negative one, with ties as a half."""
        heights = (self.true_rates[1:] + self.true_rates[:-1]) / 2
        return float((np.diff(self.false_rates) * heights).sum())
