"""Random problems, and lda and qda by their definitions, for tests to compare with."""

import numpy as np
from scipy.special import softmax


def problem(n, p, n_groups, seed=0):
    """Correlated rows (n, p) in overlapping groups of near equal size, and their codes (n,)."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n) % n_groups)
    x = rng.normal(size=(n, p)) * rng.uniform(0.7, 1.4, (n_groups, p))[y]
    x += rng.normal(size=(n_groups, p))[y] * 1.5 / np.sqrt(p)
    return x @ (np.eye(p) + rng.normal(size=(p, p)) * 0.3 / np.sqrt(p)), y


def covariances(model, x, y, method="moment"):
    """Each group's covariance (K, p, p)."""
    groups = [x[y == k] for k in np.unique(y)]
    scatter = np.array([(g - g.mean(0)).T @ (g - g.mean(0)) for g in groups])
    freedom = np.array([len(g) - (method == "moment") for g in groups])
    if model.__name__ == "lda":
        return np.array([scatter.sum(0) / freedom.sum()] * len(groups))
    return scatter / freedom[:, None, None]


def posterior(model, x, y, new, prior=None, method="moment"):
    """Bayes' rule under the fitted normals (len(new), K)."""
    levels, counts = np.unique(y, return_counts=True)
    logs = []
    for k, covariance in zip(levels, covariances(model, x, y, method), strict=True):
        gaps = new - x[y == k].mean(0)
        distances = (gaps * np.linalg.solve(covariance, gaps.T).T).sum(1)
        logs.append(-(distances + np.linalg.slogdet(covariance)[1]) / 2)
    return softmax(np.transpose(logs) + np.log(counts if prior is None else prior), axis=1)


def refitted(model, x, y, rows=None, **options):
    """Posteriors of ``rows``, each by the fit to all other rows, with the priors held fixed."""
    x, y = np.asarray(x, float).reshape(len(y), -1), np.asarray(y)
    options = {"prior": np.unique(y, return_counts=True)[1] / len(y), **options}
    return np.concatenate(
        [
            model(np.delete(x, i, 0), np.delete(y, i), **options).predict(x[[i]]).posterior
            for i in (range(len(y)) if rows is None else rows)
        ]
    )


def assert_close(actual, expected, tolerance=1e-10):
    """Equal in shape, free of NaN, and within an absolute tolerance."""
    assert np.shape(actual) == np.shape(expected)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance, equal_nan=False)
