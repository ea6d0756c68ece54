"""Equilibria of zero-sum matrix games. The row player maximises."""

import numpy as np

from games.game import Array
from games.jit import kernel

_TINY = 1e-11
_SIMPLEX_LIMIT = 24  # actions; past this a dense tableau loses to HiGHS in speed and in accuracy


def solve_matrix(payoffs: Array) -> tuple[float, Array, Array]:
    """The value, and each player's equilibrium strategy, of one game [rows, columns]."""
    from scipy.optimize import linprog

    rows, columns = payoffs.shape
    scale = np.abs(payoffs).max() or 1.0
    result = linprog(
        np.append(np.zeros(rows), -1),
        A_ub=np.column_stack([-payoffs.T / scale, np.ones(columns)]),
        b_ub=np.zeros(columns),
        A_eq=np.append(np.ones(rows), 0)[None],
        b_eq=[1],
        bounds=[(0, None)] * rows + [(None, None)],
    )
    if not result.success:
        raise ArithmeticError(f"the linear programme of a matrix game failed: {result.message}")
    x, y = np.maximum(result.x[:-1], 0), np.maximum(-result.ineqlin.marginals, 0)
    return float(result.x[-1] * scale), x / x.sum(), y / y.sum()


def solve_matrices(payoffs: Array, rows: Array, columns: Array) -> tuple[Array, Array, Array]:
    """Values [games] and both strategies [games, actions] of many small games [games, actions, actions].

    `rows` and `columns` [games, actions] are true where an action is legal.
    """
    if len(payoffs) == 1 and payoffs.shape[1] > _SIMPLEX_LIMIT:
        x, y = np.zeros(rows.shape), np.zeros(columns.shape)
        value, x[rows], y[columns] = solve_matrix(payoffs[0][np.ix_(rows[0], columns[0])])
        return np.array([value]), x, y
    return _solve_all(np.array(payoffs, np.float64), np.array(rows), np.array(columns))


@kernel
def _solve_all(payoffs: Array, rows: Array, columns: Array) -> tuple[Array, Array, Array]:
    values, x, y = np.empty(len(payoffs)), np.zeros(rows.shape), np.zeros(columns.shape)
    for game in range(len(payoffs)):
        row_actions, column_actions = np.flatnonzero(rows[game]), np.flatnonzero(columns[game])
        m, n = len(row_actions), len(column_actions)
        tableau = np.ones((m + 1, n + 1))
        for i in range(m):
            for j in range(n):
                tableau[i, j] = payoffs[game, row_actions[i], column_actions[j]]
        # With payoffs moved into [1, 2], the column player maximises sum(y) subject to Ay <= 1.
        low = tableau[:m, :n].min()
        span = max(tableau[:m, :n].max() - low, 1e-9)
        for j in range(n):
            for i in range(m):
                tableau[i, j] = (tableau[i, j] - low) / span + 1
            tableau[m, j] = -1
        tableau[m, n] = 0
        basic, free = _simplex(tableau)
        for i in range(m):
            if basic[i] < n:
                y[game, column_actions[basic[i]]] = max(tableau[i, n], 0) / tableau[m, n]
        for j in range(n):
            if free[j] >= n:
                x[game, row_actions[free[j] - n]] = max(tableau[m, j], 0) / tableau[m, n]
        values[game] = (1 / tableau[m, n] - 1) * span + low
    return values, x, y


@kernel
def _simplex(tableau: Array) -> tuple[Array, Array]:
    """Pivot a condensed tableau to its optimum; return the variables of its rows and of its columns."""
    m, n = tableau.shape[0] - 1, tableau.shape[1] - 1
    basic, free = np.arange(n, n + m), np.arange(n)
    for _ in range(100 * (m + n)):
        column = np.argmin(tableau[m, :n])
        if tableau[m, column] > -_TINY:
            break
        # Harris's ratio test: of the rows that bind almost first, take the largest pivot.
        bound = np.inf
        for i in range(m):
            if tableau[i, column] > _TINY:
                bound = min(bound, (max(tableau[i, n], 0) + _TINY / 10) / tableau[i, column])
        row, pivot = -1, _TINY
        for i in range(m):
            if tableau[i, column] > pivot and tableau[i, n] <= bound * tableau[i, column]:
                row, pivot = i, tableau[i, column]
        if row < 0:
            break
        tableau[row, column] = 1
        for j in range(n + 1):
            tableau[row, j] /= pivot
        for i in range(m + 1):
            if i != row:
                factor, tableau[i, column] = tableau[i, column], 0
                for j in range(n + 1):
                    tableau[i, j] -= factor * tableau[row, j]
        basic[row], free[column] = free[column], basic[row]
    return basic, free
