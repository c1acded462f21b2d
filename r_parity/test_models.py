"""lda and qda against live MASS, case by case."""

from dataclasses import replace

import numpy as np
import pytest

from r_parity import record
from r_parity.answers import (
    TOLERANCES,
    answer_of_mass,
    differences,
    failures,
    our_answer,
    our_answer_beside,
)
from r_parity.cases import CASES, GLASS, IRIS, PAINTERS, RECORDED, Case


@pytest.mark.parametrize("case", CASES, ids=str)
def test_case(case, record_property):
    theirs = answer_of_mass(case)
    ours = our_answer_beside(case, theirs)
    found = differences(ours, theirs)
    record_property("differences", (str(case), found))
    assert ours.get("text", []) == list(theirs.get("text", []))
    assert not failures(found)


@pytest.mark.parametrize("data", [GLASS, PAINTERS], ids=lambda data: data.name)
def test_signs_with_many_groups(data):
    case = Case("lda", data)
    assert our_answer(case)["text"] == list(answer_of_mass(case)["text"])


def test_another_model_is_caught():
    case = Case("lda", IRIS)
    found = differences(our_answer(replace(case, fit={"method": "mle"})), answer_of_mass(case))
    assert set(failures(found)) == {"scaling", "svd", "x", "posterior", "text"}


@pytest.mark.parametrize("name", TOLERANCES)
def test_one_wrong_value_is_caught(name):
    case = Case("qda" if name == "ldet" else "lda", IRIS)
    ours, theirs = our_answer(case), answer_of_mass(case)
    values = np.array(ours[name], dtype=object if name in ("lev", "text") else float)
    for change in [" "] if values.dtype == object else [1e-6, np.nan]:
        values.flat[0] += change
        assert set(failures(differences(ours | {name: values}, theirs))) == {name}
    del ours[name]
    assert set(failures(differences(ours, theirs))) == {name}


@pytest.mark.parametrize("case", RECORDED[::10], ids=str)
def test_the_record_holds_what_r_says(case):
    live, recorded = record.abridged(answer_of_mass(case)), record.load()[str(case)]
    assert not failures(differences(live, recorded)).keys() & {"means", "posterior", "class"}
