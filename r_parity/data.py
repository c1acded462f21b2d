"""The data of the parity cases: R's own data sets, the bundled ones, and simulated ones."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd

import mass_like as ml
from mass_like.interop.r_session import run_r


@dataclass(frozen=True)
class Data:
    """A frame and the formula to fit to it. ``source`` is "R", "bundled" or "simulated"."""

    name: str
    formula: str
    source: str
    load: Callable[[], pd.DataFrame]


def from_r(name, formula, code=None):
    """``code`` gives the frame. By default it is the data set of that name in MASS."""
    return Data(name, formula, "R", cache(partial(run_r, code or f"MASS::{name}")))


def bundled(name, formula):
    return Data(name, formula, "bundled", getattr(ml.datasets, name))


def simulated(name, sizes, p, change=lambda x: x):
    """Normal groups of these sizes in p variables, which ``change`` may then spoil."""

    @cache
    def load():
        # Unlike default_rng, RandomState's stream is frozen, and recorded answers depend on it.
        random = np.random.RandomState(list(name.encode()))
        y = random.permutation(np.repeat(range(len(sizes)), sizes))
        x = random.normal(size=(len(y), p)) * random.uniform(0.6, 1.6, (len(sizes), p))[y]
        x += random.normal(size=(len(y), 1)) + random.normal(size=(len(sizes), p))[y] / p**0.25
        frame = pd.DataFrame(change(x)).add_prefix("x")
        return frame.assign(g=pd.Categorical.from_codes(y, list("abcdefghijkl")[: len(sizes)]))

    return Data(name, "g ~ .", "simulated", load)
