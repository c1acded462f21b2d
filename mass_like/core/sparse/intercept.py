"""Turning a two-group score into log posterior odds, for L scores (n, L) at once.

Rows come group by group, with `counts` (2,), and high scores point to the first. Rows are
weighted so that the groups count as much as their prior (2,).
"""

import numpy as np
from numpy import ndarray


def _weights(counts: ndarray, prior: ndarray) -> ndarray:
    """Each row's share of the prior (n,): positive in the first group, negative in the second."""
    return np.repeat(prior / counts * [1, -1], counts)


def quantiles(scores: ndarray, counts: ndarray, most: int) -> tuple[ndarray, ndarray]:
    """At most `most` evenly spaced scores of each group, to stand for all; and how many each has.

    Every threshold's error is then within 1 / `most` of what it is on all the rows.
    """
    if counts.max() <= most:
        return scores, counts
    kept, parts = np.minimum(counts, most), []
    for group, size in zip(np.split(scores.T, counts[:1], axis=1), kept, strict=True):
        parts.append(np.sort(group)[:, (2 * np.arange(size) + 1) * group.shape[1] // (2 * size)])
    return np.hstack(parts).T, kept


def best_threshold(scores: ndarray, counts: ndarray, prior: ndarray) -> ndarray:
    """The midpoint of the gap between scores that misclassifies least (L,); the widest, in a tie.

    It is NaN where no gap does better than calling every row the likelier group.
    """
    order = np.argsort(scores, axis=0)
    ranked = np.take_along_axis(scores, order, axis=0)
    gaps = np.diff(ranked, axis=0)
    errors = prior[1] + _weights(counts, prior)[order[:-1]].cumsum(axis=0)
    errors[gaps <= 1e-12 * (ranked[-1] - ranked[0])] = np.inf
    least = errors.min(axis=0)
    best, column = np.where(errors <= least + 1e-10, gaps, -1).argmax(axis=0), np.arange(len(least))
    middle = ranked[best, column] + gaps[best, column] / 2
    return np.where(least < prior.min() - 1e-10, middle, np.nan)


def logistic_slope(scores: ndarray, counts: ndarray, prior: ndarray) -> ndarray:
    """The positive slope (L,) of a logistic regression through zero of the group on the score.

    Platt's targets, (n + 1) / (n + 2) in place of 1, keep it finite when the groups separate.
    """
    weights = _weights(counts, prior)
    margins, weights = scores * np.sign(weights)[:, None], abs(weights)
    targets = np.repeat((counts + 1) / (counts + 2), counts)[:, None]
    floor = 1e-3 / abs(scores).max(axis=0)
    slope = floor
    for _ in range(100):  # The derivative is convex, so Newton's steps rise to its root.
        fitted = (1 + np.tanh(slope * margins / 2)) / 2
        curvature = weights @ (margins**2 * fitted * (1 - fitted))
        step = weights @ (margins * (targets - fitted)) / curvature
        slope, before = np.maximum(slope + step, floor), slope
        if (slope - before <= 1e-3 * slope).all():  # The error is about the step squared.
            break
    return slope
