"""Each training row's log densities under the fit to all other rows, by rank-one downdates.

A downdate gives NaN for rows that it cannot do exactly, such as those whose removal changes a
rank. Those are refitted.
"""

import numpy as np

from ..columns import Array, is_row_major, minus
from ..covariance import Covariance
from ..distances import separate_distances, squared_distances, squared_lengths
from ..estimators import RANK_TOLERANCE, Estimator, within_scale
from ..linalg import column_norms
from ..moments import Moments
from ..projection import centre_of, ignored_gaps
from ..scoring import Rule

# A downdate divides by the share of the determinant that is left, and so loses those digits.
LEAST_SLACK = 1e-4


def linear_downdate(moments: Moments, covariance: Covariance, how: Estimator, codes: Array) -> Rule:
    """For lda's own covariance."""
    counts, n_groups = moments.counts, len(moments.counts)
    divisor = how.pooled_divisor(moments.total, n_groups)
    centre = centre_of(moments.means, counts)
    targets = covariance.whiten(moments.means - centre)
    gaps = squared_distances(targets, targets)
    stretch = counts / np.where(counts > 1, counts - 1, np.nan)
    least_slack = _least_linear_slack(moments, covariance, how.tol)

    def values(block: Array, rows: slice) -> Array:
        own, each = codes[rows].astype(np.intp), np.arange(len(block))
        residuals = covariance.whiten(minus(block, centre))
        residuals -= targets.take(own, 0) if is_row_major(block) else targets.T.take(own, 1).T
        length, h = squared_lengths(residuals), stretch.take(own)
        along = targets @ residuals.T
        along = along[own, each] - along  # u'(m_own - m_k), where u is the residual
        slack = 1 - h * length / divisor
        slack[slack <= least_slack] = np.nan
        distances = np.square(length + along)
        distances *= h / (divisor * slack)
        distances += 2 * along + gaps.take(own, 1) + length
        distances[own, each] = h * h * length / slack
        return distances * (-(divisor - 1) / divisor / 2)

    return Rule(n_groups, values)


def _least_linear_slack(moments: Moments, covariance: Covariance, tol: float) -> float:
    """Rows with no more slack than this could change which directions ``tol`` keeps."""
    scale = within_scale(moments)
    weakest = (
        1 / column_norms(covariance.coefficients(np.eye(covariance.rank)) * scale[:, None]).max()
    )
    least = max(LEAST_SLACK, (tol / weakest) ** 2)
    if covariance.rank == len(scale):
        return least
    # What a singular fit ignores turns with the columns' scales, which each row moves a little.
    root = moments.pooled_root
    ignored = (root - covariance.colour(covariance.whiten(root))) / column_norms(root)
    turn = np.abs(ignored_gaps(moments, covariance)).max() + np.square(ignored).sum() / weakest
    return max(least, 1 - 1e-10 * weakest / max(turn, 1e-300))


def quadratic_downdate(
    moments: Moments, covariances: tuple[Covariance, ...], how: Estimator, codes: Array
) -> Rule:
    """For qda's own covariances."""
    counts, p = moments.counts, moments.means.shape[1]
    distances_to = separate_distances(moments.means, covariances)
    log_dets = np.array([covariance.log_det for covariance in covariances])
    divisor = np.where(counts > p + 1, counts if how.mle else counts - 1, np.nan)
    stretch, rescale = counts / (counts - 1), (divisor - 1) / divisor
    roots = np.abs([covariance.colour(np.eye(p)) for covariance in covariances])
    weakest = (roots.diagonal(0, 1, 2) / roots.sum(1)).min(1)  # errs on the low side
    least_slack = np.maximum(LEAST_SLACK, (RANK_TOLERANCE / weakest) ** 2)

    def values(block: Array, rows: slice) -> Array:
        own, each = codes[rows].astype(np.intp), np.arange(len(block))
        distances = distances_to.values(block, rows)
        length, h = distances[own, each], stretch.take(own)
        slack = 1 - h * length / divisor.take(own)
        slack[slack <= least_slack.take(own)] = np.nan
        change = np.log(slack) - p * np.log(rescale).take(own)
        distances[own, each] = h * h * length / slack * rescale.take(own) + change
        return (distances + log_dets[:, None]) * -0.5

    return Rule(len(counts), values)
