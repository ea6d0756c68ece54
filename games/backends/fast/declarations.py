"""What fast rules declare, and the mistakes in it that show without playing."""

import inspect
import logging
import math
from numbers import Real

import numpy as np

from games.errors import UserError
from games.rules import MAX_ACTIONS, MAX_PLAYERS, FastRules
from games.spec import is_scalar

MAX_STATE_BYTES = 1 << 16

PARAMETERS = {
    "start": "state",
    "turn": "state",
    "legal": "state, player, mask",
    "play": "state, move",
    "play_simultaneous": "state, actions",
    "payoff": "state",
    "payoffs": "state, payoffs",
    "chance_outcomes": "state, probs",
    "information": "state, player, view",
    "observe": "state, player, observation",
    "evaluate": "state",
}
_INTEGERS = [np.dtype(code) for code in np.typecodes["AllInteger"]]

log = logging.getLogger("selfplay")


def pays_each_seat(rules: FastRules) -> bool:
    """Whether `payoffs` and `evaluate` fill a number for each seat. Otherwise `payoff` gives the first's."""
    return not (hasattr(rules, "payoff") and is_scalar(rules))


def validate(rules: FastRules) -> None:
    for check in (_check_sizes, _check_methods, _check_parameters, _check_payoff_sum):
        check(rules, type(rules).__name__)


def _check_sizes(rules: FastRules, name: str) -> None:
    if rules.dtype not in _INTEGERS:
        raise UserError(f"{name}: `dtype` must be an integer type such as np.int16, not {rules.dtype!r}")
    ranges = {
        "actions": (1, MAX_ACTIONS),
        "state_size": (1, MAX_STATE_BYTES // np.dtype(rules.dtype).itemsize),
        "players": (1, MAX_PLAYERS),
        "outcomes": (1, MAX_ACTIONS) if hasattr(rules, "chance_outcomes") else (0, 0),
        "observation_size": (1, MAX_ACTIONS) if hasattr(rules, "observe") else (0, 0),
    }
    for attribute, (least, most) in ranges.items():
        value = getattr(rules, attribute, None)
        if not most and value:
            raise UserError(f"{name} has `{attribute}`, but not the method that fills so many numbers")
        if not (isinstance(value, int | np.integer) and least <= value <= most):
            raise UserError(f"{name}: `{attribute}` must be a count from {least} to {most:,}, not {value!r}")


def _check_methods(rules: FastRules, name: str) -> None:
    if not (hasattr(rules, "play") or hasattr(rules, "play_simultaneous")):
        raise UserError(f"{name} is not a game: it lacks play(self, state, move)")
    if not pays_each_seat(rules) or hasattr(rules, "payoffs"):
        return
    if is_scalar(rules):
        raise UserError(f"{name} is not a game: it lacks payoff(self, state)")
    kind = f"{rules.players} players" if rules.players > 2 else "two players without a constant sum"
    raise UserError(
        f"{name}: one payoff cannot give the results of {kind}; write payoffs(self, state, payoffs), and set "
        "payoffs[player] for each"
    )


def _check_parameters(rules: FastRules, name: str) -> None:
    expected = dict(PARAMETERS)
    if pays_each_seat(rules):
        expected["evaluate"] = "state, values"
    del expected["payoff" if pays_each_seat(rules) else "payoffs"]  # the name is the author's to use
    for method, listed in expected.items():
        try:
            inspect.signature(getattr(rules, method, lambda *_: None)).bind(*listed.split(","))
        except TypeError:
            filled = listed.endswith(("payoffs", "values"))
            how = f", and set {listed.split()[-1]}[player] for each player" * filled
            raise UserError(f"{name}: write {method}(self, {listed}){how}") from None


def _check_payoff_sum(rules: FastRules, name: str) -> None:
    if rules.players != 2 or not is_scalar(rules):
        return
    total = rules.payoff_sum
    if pays_each_seat(rules) and not (isinstance(total, Real) and math.isfinite(total)):
        raise UserError(f"{name}: `payoff_sum` must be a number or None, not {total!r}")
    if not pays_each_seat(rules) and isinstance(total, Real) and total:
        log.warning(
            "%s: `payoff_sum` is ignored, since the second player gets the negative of payoff(). For a "
            "constant sum, write payoffs(self, state, payoffs) in its place",
            name,
        )
