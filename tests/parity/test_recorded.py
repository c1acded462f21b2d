"""lda and qda against MASS's answers, as ``python -m r_parity.record`` recorded them."""

import pytest

from r_parity import record
from r_parity.answers import differences, failures, our_answer_beside
from r_parity.cases import RECORDED


def test_the_record_has_every_case_once():
    assert list(record.load()) == list(map(str, RECORDED))


@pytest.mark.parametrize("case", RECORDED, ids=str)
def test_case(case):
    theirs = record.load()[str(case)]
    ours = record.abridged(our_answer_beside(case, theirs))
    assert ours.get("text", []) == list(theirs.get("text", []))
    assert not failures(differences(ours, theirs))
