"""Time building a design matrix, beside R's model.matrix and formulaic.

Run with ``python benchmarks/design.py``; R is reached through rpy2. Each time is the best of
several runs, from the formula's text and a frame to a full matrix of floats. "parts" is what a fit
uses instead: the same columns, without copying them into one matrix.
"""

import formulaic
import numpy as np
import pandas as pd
from timing import seconds, seconds_in_r

from mass_like.data.frames import as_table, model_matrix
from mass_like.formula import model_frame, parse_formula


def simulate(n_rows, n_columns, factors=None):
    rng = np.random.default_rng(1)
    data = pd.DataFrame(rng.normal(size=(n_rows, n_columns))).add_prefix("x")
    data["y"] = pd.Categorical.from_codes(rng.integers(3, size=n_rows), ["a", "b", "c"])
    for name, n_levels in {"f": 5, "g": 3}.items() if factors else ():
        levels = np.array([f"level{k}" for k in range(n_levels)])
        data[name] = pd.Series(rng.choice(levels, n_rows), dtype=factors)
    return data


def parts(text, data):
    frame = model_frame(parse_formula(text), as_table(data))
    frame.missing(floats=False)
    return frame.encode()


def compare(title, text, data):
    # formulaic would code the groups as a matrix too, so it is given only the right side.
    right = text.partition("~")[2].replace(".", " + ".join(data.columns.drop("y")))
    times = {
        "mass_like": seconds(lambda: model_matrix(text, data)),
        "parts": seconds(lambda: parts(text, data)),
        "R": seconds_in_r("model.matrix(as.formula(text), data)", text=text, data=data)[0],
        "formulaic": seconds(lambda: formulaic.model_matrix(right, data)),
    }
    ratio = min(times["R"], times["formulaic"]) / times["mass_like"]
    cells = "".join(f"{name} {1000 * time:<10.3f}" for name, time in times.items())
    print(f"{title:<30}{cells}ms   {ratio:.1f}x the faster peer", flush=True)


if __name__ == "__main__":
    mixed = "y ~ f * g + f:x0 + x1 * x2 + I(x3**2)"
    compare("150 x 4", "y ~ .", simulate(150, 4))
    compare("150, factors", mixed, simulate(150, 4, "category"))
    compare("1,000,000 x 20", "y ~ .", simulate(1_000_000, 20))
    compare("1,000,000, factors", mixed, simulate(1_000_000, 4, "category"))
    compare("1,000,000, text", mixed, simulate(1_000_000, 4, object))
    compare("500 x 2,000", "y ~ .", simulate(500, 2000))
