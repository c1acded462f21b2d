"""The group lasso in its covariance form: minimize tr(z'Hz) / 2 - tr(c'z) + penalty * sum |z_j|."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy import ndarray

from mass_like.core.sparse.hessians import Dense, Factored, Kronecker, Sweeper
from mass_like.core.sparse.path import Solution, row_norms

_MOST_NEWTON = 1700  # unknowns; past this, a dense Newton step costs too much


@dataclass(frozen=True)
class _Point(Solution):
    gradient: ndarray  # c - H z (m, q)


@dataclass(frozen=True)
class Lasso:
    """Solved on a working set of rows, which grows until all rows are optimal."""

    hessian: Dense | Factored | Kronecker
    target: ndarray

    @cached_property
    def _weights(self) -> ndarray:
        """What turns each row's gradient into a move in the norm of H; 0 for an empty row of H."""
        root = self.hessian.root
        return np.divide(1, root, out=np.zeros_like(root), where=root > 0)

    @cached_property
    def _unit(self) -> float:
        return (row_norms(self.target) * self._weights).max()

    def start(self) -> _Point:
        top = row_norms(self.target).max()
        return _Point(top, np.arange(0), self.target[:0], self.target)

    def step(self, start: _Point, penalty: float, tolerance: float, most: float) -> _Point | None:
        rows, values, gradient = start.rows, start.values, start.gradient
        pull = row_norms(gradient)
        for _ in range(100):
            # The strong rule picks the rows likely to enter; the set at most doubles.
            pull[rows] = 0
            likely = np.flatnonzero(pull > max(2 * penalty - start.penalty, 0.9 * penalty))
            if len(likely) > (room := len(rows) + 30):
                likely = likely[np.argpartition(-pull[likely], room)[:room]]
            working = np.sort(np.concatenate([rows, likely]))
            z = np.zeros((len(working), values.shape[1]))
            z[np.searchsorted(working, rows)] = values
            solved = self._minimize(working, z, penalty, tolerance * self._unit)
            if solved is None:
                return None
            nonzero = solved.any(axis=1)
            rows, values = working[nonzero], solved[nonzero]
            if len(rows) > most:
                return None
            gradient = self.target - self.hessian.product(rows, values)
            pull = row_norms(gradient)
            outside = np.flatnonzero(pull > penalty)
            weights = self._weights[outside]
            if not weights.all():  # The objective falls for ever along such a row.
                return None
            excess = ((pull[outside] - penalty) * weights).max(initial=0)
            error = _error(gradient[rows], values, penalty) * self._weights[rows]
            rounding = min(1e-15 * self.hessian.root[rows] @ row_norms(values), 1e-8 * self._unit)
            if max(excess, error.max(initial=0)) <= 10 * tolerance * self._unit + rounding:
                return _Point(penalty, rows, values, gradient)
        return None

    def _minimize(self, rows: ndarray, z: ndarray, penalty: float, near: float) -> ndarray | None:
        """Coordinate descent while it gains quickly, then Newton's method."""
        if not len(rows):
            return z
        c = self.target[rows]
        affordable = len(rows) <= _MOST_NEWTON
        rounds = 2 + len(rows) // 25 if affordable else 100
        z, done = _descend(self.hessian.sweeper(rows), c, z, penalty, near, rounds)
        if done:
            return z
        return _newton(self.hessian.block(rows), c, z, penalty, near) if affordable else None


def _error(gradient: ndarray, values: ndarray, penalty: float) -> ndarray:
    """How far each nonzero row is from its optimality condition."""
    return row_norms(gradient - penalty * values / row_norms(values)[:, None])


def _descend(
    sweep: Sweeper, c: ndarray, z: ndarray, penalty: float, near: float, rounds: int
) -> tuple[ndarray, bool]:
    """Coordinate descent with Anderson's extrapolation; and whether its moves fell below `near`."""
    c, z = c.T.copy(), z.T.copy()
    moves = []
    for _ in range(rounds):
        history = [z.flatten()]
        for _ in range(5):
            move, objective = sweep(c, z, penalty, 6)
            if move <= near:
                return z.T, True
            history.append(z.flatten())
        moves.append(move)
        if len(moves) > 10 and move > 0.8 * moves[-11]:  # diverging, or as good as
            break
        steps = np.diff(history, axis=0)
        gram = steps @ steps.T
        if gram.trace() > 0:
            mix = np.linalg.solve(gram / gram.trace() + 1e-14 * np.eye(5), np.ones(5))
            leap = (mix / mix.sum() @ history[1:]).reshape(z.shape)
            if sweep(c, leap, penalty, 2)[1] <= objective + 1e-14 * abs(objective):
                z = leap
    return z.T, False


def _newton(h: ndarray, c: ndarray, z: ndarray, penalty: float, near: float) -> ndarray | None:
    """Newton's method on the rows' norms, whose speed does not depend on the condition of h.

    As |z_j| is the least (|z_j|^2 / r_j + r_j) / 2 over r_j >= 0, z can be eliminated: z = r v with
    (penalty I + h diag(r)) v = c. That leaves a smooth convex function of r >= 0, each of whose
    quadratic models is a non-negative least squares problem. None means that it has no minimum.
    """
    from scipy.linalg import lu_factor, lu_solve, solve_triangular
    from scipy.optimize import nnls

    root, identity = np.sqrt(np.diag(h)), np.eye(len(h))
    if not root.all():
        return None

    def eliminate(r: ndarray) -> tuple[tuple, ndarray, float]:
        factors = lu_factor(penalty * identity + h * r, check_finite=False)
        v = lu_solve(factors, c, check_finite=False)
        return factors, v, (penalty * r.sum() - r @ (c * v).sum(axis=1)) / 2

    r = row_norms(z)
    factors, v, objective = eliminate(r)
    for _ in range(40):
        z, length = r[:, None] * v, row_norms(v)
        if np.vdot(z, h @ z) < 1e-13 * np.sum((root * r * length) ** 2):  # lost in h's null space
            return None
        error = penalty * np.where(r > 0, abs(length - 1), length - 1) / root
        if error.max() <= near + 1e-15 * root @ r:
            return z
        free = np.flatnonzero((r > 0) | (length > 1))
        curvature = lu_solve(factors, h[:, free])[free] * (v[free] @ v[free].T)
        scale = np.sqrt(abs(np.diag(curvature)))
        try:
            model = curvature / np.outer(scale, scale)
            upper = np.linalg.cholesky((model + model.T) / 2 + 1e-10 * np.eye(len(free))).T
            downhill = solve_triangular(upper, (length[free] ** 2 - 1) / 2 / scale, trans="T")
            goal = r[free] + solve_triangular(upper, downhill) / scale
            if goal.min() < 0:
                goal = nnls(upper, upper @ (scale * r[free]) + downhill)[0] / scale
        except (np.linalg.LinAlgError, RuntimeError):  # singular to working precision
            return None
        for fraction in 0.25 ** np.arange(20):
            trial = r.copy()
            trial[free] += fraction * (goal - r[free])
            factors, v, reached = eliminate(trial)
            if reached <= objective + 1e-9 * abs(objective):
                break
        r, objective = trial, reached
    return None
