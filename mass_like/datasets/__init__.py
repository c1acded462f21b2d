"""Two bundled data sets, with R's column names. Each call gives a fresh frame."""

from importlib.resources import files

import pandas as pd

__all__ = ["iris", "titanic"]


def iris() -> pd.DataFrame:
    """Sepal and petal sizes, in centimetres, of 50 flowers from each of three iris species.

    Collected by Edgar Anderson (1935) and published by R. A. Fisher (1936), "The use of multiple
    measurements in taxonomic problems". The values are those of R's ``iris``.

    >>> iris().Species.cat.categories.tolist()
    ['setosa', 'versicolor', 'virginica']
    """
    return _read("iris.csv").astype({"Species": "category"})


def titanic() -> pd.DataFrame:
    """891 passengers of the Titanic and whether they survived. 177 ages and 2 ports are missing.

    From ``titanic_train`` in the R package titanic (CC0), without names, tickets and cabins.

    >>> titanic().columns.tolist()
    ['Survived', 'Pclass', 'Sex', 'Age', 'SibSp', 'Parch', 'Fare', 'Embarked']
    """
    return _read("titanic.csv")


def _read(name: str) -> pd.DataFrame:
    with (files(__name__) / name).open("rb") as file:
        return pd.read_csv(file)
