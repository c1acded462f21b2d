"""Draws the pictures in this folder: ``python docs/images/draw.py``."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import mass_like as ml


def side_by_side():
    return Figure((10, 4.2), layout="constrained").subplots(1, 2)


def save(axes, name):
    np.ravel(axes)[0].figure.savefig(Path(__file__).with_name(f"{name}.png"), dpi=100)


def main():
    iris, titanic = ml.datasets.iris(), ml.datasets.titanic()
    flowers = ml.lda("Species ~ .", iris)
    save(flowers.plot(pca=True, ax=Figure((10, 3.4), layout="constrained").subplots()), "scores")

    left, right = side_by_side()
    ml.plot_boundary(flowers, ax=left)
    ml.plot_boundary(ml.qda("Species ~ Sepal.Length + Sepal.Width", iris), ax=right)
    save(left, "boundary")

    left, right = side_by_side()
    survival = ml.lda("Survived ~ Age + Fare + Sex + Pclass", titanic, cost={(1, 0): 3})
    ml.plot_cutoff(survival, ax=left)
    ml.plot_roc(survival, ax=right)
    save(left, "cutoff")

    left, right = side_by_side()
    ml.plot_tuning(ml.rda("Species ~ .", iris, loss="log_loss"), ax=left)
    ml.plot_tuning(ml.msda("Species ~ .", iris), ax=right)
    save(left, "tuning")


if __name__ == "__main__":
    main()
