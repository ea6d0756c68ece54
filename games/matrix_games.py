"""Equilibria of zero-sum matrix games. The row player maximises."""

import numpy as np

from games.common.jit import kernel
from games.game import Array

_TINY = 1e-11
_TRUSTED = 1e-9  # the duality gap, as a share of the payoffs' range, past which HiGHS takes over


def solve_matrix(payoffs: Array) -> tuple[float, Array, Array]:
    """The value, and each player's equilibrium strategy, of one game [rows, columns]."""
    from scipy.optimize import linprog

    rows, columns = payoffs.shape
    low = float(payoffs.min())
    span = float(payoffs.max()) - low or 1.0
    result = linprog(
        np.append(np.zeros(rows), -1),
        A_ub=np.column_stack([(low - payoffs.T) / span, np.ones(columns)]),
        b_ub=np.zeros(columns),
        A_eq=np.append(np.ones(rows), 0)[None],
        b_eq=[1],
        bounds=[(0, None)] * rows + [(None, None)],
    )
    if not result.success:
        raise ArithmeticError(f"the linear programme of a matrix game failed: {result.message}")
    x, y = np.maximum(result.x[:-1], 0), np.maximum(-result.ineqlin.marginals, 0)
    return float(result.x[-1] * span + low), x / x.sum(), y / y.sum()


def solve_matrices(payoffs: Array, rows: Array, columns: Array) -> tuple[Array, Array, Array]:
    """Values [games] and both strategies [games, actions] of many games [games, actions, actions].

    `rows` and `columns` [games, actions] are true where an action is legal.
    """
    values, x, y, trusted = _solve_all(np.array(payoffs, np.float64), np.array(rows), np.array(columns))
    for game in np.flatnonzero(~trusted):
        solved = solve_matrix(payoffs[game][np.ix_(rows[game], columns[game])])
        values[game], x[game, rows[game]], y[game, columns[game]] = solved
    return values, x, y


@kernel
def _solve_all(payoffs: Array, rows: Array, columns: Array) -> tuple[Array, Array, Array, Array]:
    """By a dense simplex, far quicker here than HiGHS; also whether each answer stood up to a check."""
    values, x, y = np.empty(len(payoffs)), np.zeros(rows.shape), np.zeros(columns.shape)
    trusted = np.ones(len(payoffs), np.bool_)
    for game in range(len(payoffs)):
        row_actions, column_actions = np.flatnonzero(rows[game]), np.flatnonzero(columns[game])
        m, n = len(row_actions), len(column_actions)
        tableau = np.ones((m + 1, n + 1))
        for i in range(m):
            for j in range(n):
                tableau[i, j] = payoffs[game, row_actions[i], column_actions[j]]
        # With payoffs moved into [1, 2], the column player maximises sum(y) subject to Ay <= 1.
        low = tableau[:m, :n].min()
        span = tableau[:m, :n].max() - low or 1.0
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
        trusted[game] = (
            _gap(payoffs[game], row_actions, column_actions, x[game], y[game], low, span) < _TRUSTED
        )
    return values, x, y, trusted


@kernel
def _gap(payoffs: Array, rows: Array, columns: Array, x: Array, y: Array, low: float, span: float) -> float:
    """How far apart the two best responses are, plus how far the strategies are from summing to 1."""
    most, least = -np.inf, np.inf
    for row in rows:
        won = 0.0
        for column in columns:
            won += (payoffs[row, column] - low) * y[column]
        most = max(most, won)
    for column in columns:
        lost = 0.0
        for row in rows:
            lost += (payoffs[row, column] - low) * x[row]
        least = min(least, lost)
    return float((most - least) / span + abs(x.sum() - 1) + abs(y.sum() - 1))


@kernel
def _simplex(tableau: Array) -> tuple[Array, Array]:
    """Pivot a condensed tableau to its optimum; return the variables of its rows and of its columns."""
    m, n = tableau.shape[0] - 1, tableau.shape[1] - 1
    basic, free = np.arange(n, n + m), np.arange(n)
    for _ in range(20 * (m + n)):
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
