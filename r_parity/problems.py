"""Random, awkward problems for the differential test. A seed gives the same one each time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Problem:
    """Fit ``g ~ .`` to ``data`` with the options ``fit``, then classify it with ``predict``."""

    model: str
    data: pd.DataFrame
    fit: dict
    predict: dict


def random_problem(seed):
    rng = np.random.default_rng(seed)

    def chance(probability):
        return rng.random() < probability

    n_groups, p = rng.integers(2, 6), rng.integers(1, 7)
    sizes = rng.integers(p + 4, 40, n_groups)
    tiny = rng.random(n_groups) < rng.choice([0, 0, 0.3, 1], p=[0.4, 0.3, 0.2, 0.1])
    sizes[tiny] = rng.integers(1, p + 3, tiny.sum())
    y = rng.permutation(np.repeat(range(n_groups), sizes))
    n = len(y)

    x = rng.normal(size=(n, p)) * rng.uniform(0.5, 2, (n_groups, p))[y]
    x += rng.normal(size=(n_groups, p))[y] * 10 ** rng.uniform(-1, 1)
    if chance(0.1):
        x[rng.integers(n)] *= 30
    if chance(0.1):
        x = x.round()
    if p > 1 and chance(0.3):
        gap = 0 if chance(0.3) else 10 ** rng.uniform(-10, -1)
        x[:, -1] = x[:, :-1] @ rng.normal(size=p - 1) + gap * x[:, -1]
    if chance(0.03):
        x[:, 0] = y * rng.integers(2)
    if chance(0.2):
        x += 10 ** rng.uniform(0, 4, p)
    if chance(0.5):
        x *= 10 ** rng.uniform(-8, 8, rng.choice([1, p]))
    if chance(0.2):
        x[rng.random(x.shape) < 0.03] = np.nan

    data = pd.DataFrame(x).add_prefix("x")
    if chance(0.25):
        codes = rng.choice([-1, 0, 1, 2], n, p=[0.02, 0.48, 0.35, 0.15])
        data["f"] = pd.Categorical.from_codes(codes, list("uvwz")[: 3 + chance(0.2)], chance(0.3))
    data["g"] = pd.Categorical.from_codes(y, list("abcdef")[: n_groups + chance(0.05)])

    model = str(rng.choice(["lda", "qda"]))
    fit = {"method": str(rng.choice(["moment", "mle", "t"], p=[0.6, 0.3, 0.1]))}
    if chance(0.3):
        fit["prior"] = rng.dirichlet(np.full(len(data.g.cat.categories), 3)).tolist()
    if fit["method"] != "t" and chance(0.25):
        return Problem(model, data, fit | {"CV": True}, {})
    predict = {
        "method": str(rng.choice(["plug-in", "predictive", "debiased"], p=[0.7, 0.15, 0.15]))
    }
    if model == "lda" and chance(0.2):
        predict["dimen"] = int(rng.integers(1, 4))
    return Problem(model, data, fit, predict)
