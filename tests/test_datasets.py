import pytest

from mass_like import datasets


def test_iris_has_the_values_of_r():
    assert datasets.iris().iloc[:, :4].sum().tolist() == pytest.approx([876.5, 458.6, 563.7, 179.9])


def test_each_call_gives_a_fresh_frame():
    edited = datasets.titanic()
    edited.loc[:, "Age"] = 0.0
    assert datasets.titanic().count()[["Survived", "Age", "Embarked"]].tolist() == [891, 714, 889]
