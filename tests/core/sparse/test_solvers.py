"""The solvers against their optimality conditions, and against a general linear program solver."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import linprog

from mass_like import MassLikeError
from mass_like.core.sparse.dantzig import Dantzig
from mass_like.core.sparse.hessians import Dense, Factored, Kronecker, Symmetric
from mass_like.core.sparse.lasso import Lasso
from mass_like.core.sparse.path import follow, series, solve


def covariance(rng, n, p, correlation=0.3):
    x = np.sqrt(1 - correlation) * rng.normal(size=(n, p))
    x += np.sqrt(correlation) * rng.normal(size=(n, 1))
    return np.cov(x.T * rng.uniform(0.5, 2, (p, 1)), bias=True)


def solved(problem, penalty):
    solution = solve(problem, penalty, "penalty")
    z = np.zeros_like(problem.target)
    z[solution.rows] = solution.values
    return z


def smallest_that_works(problem, penalty):
    with pytest.raises(MassLikeError, match="too small") as refusal:
        solve(problem, penalty, "penalty")
    return float(re.search(r"works is (\S+)\. ", str(refusal.value))[1])


def assert_stationary(gradient, z, penalty):
    norms = np.linalg.norm(z, axis=1)
    active = norms > 0
    expected = penalty * z[active] / norms[active, None]
    np.testing.assert_allclose(gradient[active], expected, atol=1e-8)
    assert (np.linalg.norm(gradient[~active], axis=1) <= penalty + 1e-8).all()


def least_l1(h, c, penalty):
    constraints = np.block([[h, -h], [-h, h]])
    return linprog(np.ones(2 * len(c)), constraints, np.r_[penalty + c, penalty - c]).fun


def least_residual(h, c):
    """min |h z - c| in the largest entry: no smaller penalty has a solution."""
    ones = np.ones((len(c), 1))
    constraints = np.block([[h, -ones], [-h, -ones]])
    return linprog(np.r_[0 * c, 1], constraints, np.r_[c, -c], bounds=(None, None)).fun


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("correlation", [0, 0.9, 0.9999])
def test_the_group_lasso_is_stationary(seed, correlation):
    rng = np.random.default_rng(seed)
    h, c = covariance(rng, 40, 25, correlation), rng.normal(size=(25, 1 + seed % 4))
    penalty = 10 ** rng.uniform(-3, 0)
    z = solved(Lasso(Dense(h), c), penalty)
    assert_stationary(c - h @ z, z, penalty)


@pytest.mark.parametrize("seed", range(6))
def test_a_wide_group_lasso_is_stationary_down_to_where_it_ends(seed):
    rng = np.random.default_rng(seed)
    factor, c = rng.normal(size=(15, 200)), rng.normal(size=(200, 1 + seed % 3))
    problem = Lasso(Factored(factor, 15), c)
    penalty = smallest_that_works(problem, 1e-3)
    z = solved(problem, penalty)
    assert_stationary(c - factor.T @ (factor @ z) / 15, z, penalty)
    smallest_that_works(problem, 0.97 * penalty)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("correlation", [0, 0.99])
def test_the_kronecker_lasso_is_stationary(seed, correlation):
    rng = np.random.default_rng(seed)
    a, b = covariance(rng, 30, 9, correlation), covariance(rng, 20, 9, correlation)
    penalty = abs(a - b).max() * 10 ** rng.uniform(-3, 0)
    z = solved(Lasso(Kronecker(a, b), (a - b).reshape(-1, 1)), penalty)
    assert_stationary((a - b - a @ z.reshape(9, 9) @ b).reshape(-1, 1), z, penalty)


def test_the_kronecker_lasso_gives_the_reference_before_symmetrizing():
    reference = json.loads((Path(__file__).parent / "reference/sparse_qda.json").read_text())
    x, y = np.array(reference["x"]), np.array(reference["y"])
    a, b = (np.cov(x[y == k].T, bias=True) for k in (1, 2))
    for case in reference["daqda"]:
        z = solved(Lasso(Kronecker(a, b), (a - b).reshape(-1, 1)), case["lambda_omega"])
        np.testing.assert_allclose(z.reshape(6, 6), case["omega_raw"], atol=1e-8)


@pytest.mark.parametrize("seed", range(12))
def test_the_dantzig_selector_is_feasible_and_least(seed):
    rng = np.random.default_rng(seed)
    p = 130 if seed == 0 else 20  # more than the first working set
    h, c = covariance(rng, p + 20, p, [0, 0.5, 0.99][seed % 3]), rng.normal(size=p)
    if seed % 2:  # A repeated variable makes the program degenerate.
        order = np.r_[:p, :3]
        h, c = h[np.ix_(order, order)], c[order]
    penalty = 10 ** rng.uniform(-2, 0)
    z = solved(Dantzig(Dense(h), c[:, None]), penalty)[:, 0]
    assert abs(h @ z - c).max() <= penalty * (1 + 1e-8)
    assert abs(z).sum() == pytest.approx(least_l1(h, c, penalty), rel=1e-7)


@pytest.mark.parametrize("seed", range(6))
def test_the_symmetric_dantzig_selector_is_least_among_all_matrices(seed):
    rng = np.random.default_rng(seed)
    p = 15 if seed == 0 else 7
    a, b = covariance(rng, 40, p), covariance(rng, 25, p)
    hessian, penalty = Symmetric(a, b), abs(a - b).max() * 10 ** rng.uniform(-2, 0)
    d = np.zeros((p, p))
    d[np.triu_indices(p)] = solved(Dantzig(hessian, hessian.pack(a - b)), penalty)[:, 0]
    d, h, c = (d + d.T).ravel() / 2, (np.kron(a, b) + np.kron(b, a)) / 2, (a - b).ravel()
    assert abs(h @ d - c).max() <= penalty * (1 + 1e-8)
    assert abs(d).sum() == pytest.approx(least_l1(h, c, penalty), rel=1e-7)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("form", ["dense lasso", "dense dantzig", "kronecker", "symmetric"])
def test_solutions_end_where_the_theory_says(seed, form):
    rng = np.random.default_rng(seed)
    a, b, c = covariance(rng, 6, 9), covariance(rng, 6, 9), rng.normal(size=(9, 1))
    problem, h, target = {
        "dense lasso": (Lasso(Dense(a), c), a, c),
        "dense dantzig": (Dantzig(Dense(a), c), a, c),
        "kronecker": (Lasso(Kronecker(a, b), (a - b).reshape(-1, 1)), np.kron(a, b), a - b),
        "symmetric": (
            Dantzig(Symmetric(a, b), Symmetric(a, b).pack(a - b)),
            (np.kron(a, b) + np.kron(b, a)) / 2,
            a - b,
        ),
    }[form]
    least = least_residual(h, target.ravel())
    for penalty in (0, 0.999 * least):
        assert least <= smallest_that_works(problem, penalty) <= 1.025 * least
    assert solved(problem, 1.001 * least).any()
    grid = series(problem.start().penalty, 0.001, 60)
    assert len(list(follow(problem, grid, np.inf))) == (grid >= least).sum()


@pytest.mark.parametrize("kind", [Lasso, Dantzig])
def test_a_variable_with_no_variance_bounds_the_penalty(kind):
    problem = kind(Dense(np.diag([1.0, 0.0])), np.array([[2.0], [0.5]]))
    np.testing.assert_allclose(solved(problem, 0.6), [[1.4], [0]])
    assert 0.5 <= smallest_that_works(problem, 0.4) <= 0.51


@pytest.mark.parametrize("kind", [Lasso, Dantzig])
def test_a_path_ends_at_its_limit_on_size(kind):
    problem = kind(Dense(np.eye(6)), np.arange(1.0, 7)[:, None])
    path = follow(problem, np.arange(6.5, 0, -1), 3)
    assert [len(solution.rows) for solution in path] == [0, 1, 2, 3]
