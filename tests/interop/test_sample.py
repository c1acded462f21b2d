"""Answers from R 4.4's set.seed(seed); sample(n, size, replace) - 1."""

import pytest

from mass_like import MassLikeError, r_sample


@pytest.mark.parametrize(
    ("n", "seed", "replace", "expected"),
    [
        (150, 1, False, [67, 128, 42, 13]),
        (10, 123, False, [2, 9, 1, 7, 5, 8, 0, 6, 4, 3]),
        (6, -5, True, [0, 0, 3, 3, 3, 3, 5, 4]),
        (10000000, 42, False, [3207140, 4248728, 4818147]),
        (20000000, 42, False, [3207140, 4818147, 9511545]),
        (1000000000000, 0, True, [606730739523, 716865287073, 56099943610]),
    ],
)
def test_the_rows_that_r_picks(n, seed, replace, expected):
    assert r_sample(n, len(expected), seed=seed, replace=replace).tolist() == expected


@pytest.mark.parametrize("n", [0, 1, 2, 70_000])
def test_the_default_is_a_permutation(n):
    assert sorted(r_sample(n, seed=1)) == list(range(n))


def test_a_fraction_is_dropped_from_the_size():
    assert len(r_sample(891, 0.7 * 891, seed=1)) == 623


@pytest.mark.parametrize(
    ("n", "size", "seed", "message"),
    [
        (3, 4, 1, "larger than the population"),
        (-1, 0, 1, "n must"),
        (2.5, 1, 1, "n must"),
        ([1, 2], 1, 1, "n must"),
        (3, float("nan"), 1, "size must"),
        (3, 1, 2**31, "seed must"),
        (3, 1, None, "seed must"),
    ],
)
def test_refusals(n, size, seed, message):
    with pytest.raises(MassLikeError, match=message):
        r_sample(n, size, seed=seed)
