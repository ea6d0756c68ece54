"""Looks for bugs in a game's rules, and measures its size, speed and balance."""

import time
from dataclasses import dataclass

import numpy as np

from games.backends.fast.game import Fast
from games.backends.interpreted import Interpreted
from games.compilation.compiled import Compiled
from games.errors import RulesError
from games.exact.equilibrium import equilibrium
from games.exact.outcomes import payoff_distribution
from games.game import Game
from games.loading import FAST_SURVEY, default_budget, describe_speed, load_game, load_rules, start_audit
from games.plugins.user_code import UserCode
from games.validation.audit import Audit
from games.validation.fast_rules import compare_with_python

_SURVEY = 20_000  # positions examined in a game that is past the budget
_SURVEY_OF_BROKEN = 100_000
_SAMPLED_MOVES = 10_000
_UNCOMPILED_MOVES = 300
_QUICKLY_SOLVED = 10_000  # sequences, or pairs of simultaneous moves' actions
_TIMING = 0.5  # seconds


@dataclass(frozen=True)
class Report:
    """A game with problems is not measured.

    Outcomes are the first seat's, and so are the game's own payoffs.
    """

    name: str
    problems: list[RulesError]  # one of each kind, with the shortest moves found that reproduce it
    exhaustive: bool  # every position was examined; otherwise only the opening and random games were
    summary: str | None = None  # one line on how the game is run
    players: int | None = None
    actions: int | None = None
    nodes: int | None = None  # these two are known of a compiled game
    information_states: int | None = None
    games_per_second: float | None = None  # of random play, on one core
    random_payoff: float | None = None  # when all play uniformly at random
    random_margin: float | None = None  # half the width of its 95% interval; None where it is exact
    random_outcomes: tuple[float, float, float] | None = None  # win, draw, loss; None for one player
    perfect_payoff: float | None = None  # the game's value, where that is quick to find
    payoff_sum: float = 0.0  # of both players' payoffs, in a constant-sum game


def check_game(name: str, budget: int | None = None) -> Report:
    """Bugs in the rules are reported. A game that cannot be built at all raises UserError."""
    rules = load_rules(name)
    if not isinstance(rules, Interpreted | Fast):
        game = load_game(name, budget)
        return _measure(game, isinstance(game, Compiled))
    audit = start_audit(rules)
    if isinstance(rules, Fast) and (problem := compare_with_python(rules, _UNCOMPILED_MOVES)):
        audit.note(problem)
    audit.survey(_SURVEY)
    audit.sample(_SAMPLED_MOVES)
    if not audit.problems:
        try:
            game = load_game(name, budget)
            nodes = len(game.tree.turn) if isinstance(game, Compiled) else None
            surveyed = nodes is not None and (isinstance(rules, Interpreted) or nodes <= FAST_SURVEY)
            if nodes and surveyed and not UserCode.is_reference(name):  # loading surveys those
                audit.survey(nodes)
            if not audit.problems:
                return _measure(game, audit.complete or surveyed)
        except RulesError as found:
            audit.note(found)
    return _diagnose(rules, audit, default_budget(rules) if budget is None else budget)


def _diagnose(rules: Game, audit: Audit, budget: int) -> Report:
    audit.survey(min(budget, _SURVEY_OF_BROKEN))
    return Report(rules.name, audit.problems, audit.complete)


def _measure(game: Game, exhaustive: bool) -> Report:
    payoffs, speed = _random_games(game)
    weights = np.full(len(payoffs), 1 / len(payoffs))
    margin: float | None = 1.96 * float(payoffs.std(ddof=1) / np.sqrt(len(payoffs)))
    nodes = information_states = value = None
    if isinstance(game, Compiled):
        uniform = game.tree.legal / game.tree.legal.sum(axis=1, keepdims=True)
        payoffs, weights, margin = game.payoffs, payoff_distribution(game, uniform, uniform), None
        nodes, information_states, value = len(game.tree.turn), len(game.tree.keys), _value(game)
    win, draw, loss = (float(weights[np.sign(payoffs) == sign].sum()) for sign in (1, 0, -1))
    return Report(
        game.name,
        problems=[],
        exhaustive=exhaustive,
        summary=describe_speed(game),
        players=game.players,
        actions=game.actions,
        nodes=nodes,
        information_states=information_states,
        games_per_second=speed,
        random_payoff=_own_payoff(game, float(weights @ payoffs)),
        random_margin=margin,
        random_outcomes=(win, draw, loss) if game.players == 2 else None,
        perfect_payoff=value,
        payoff_sum=game.payoff_sum,
    )


def _random_games(game: Game) -> tuple[np.ndarray, float]:
    """Payoffs [games] and games per second, from batches that grow until one takes long enough to time."""
    rng, count = np.random.default_rng(0), 64
    game.playouts(game.start(1), rng)  # loads the kernels
    while True:
        began = time.process_time()
        payoffs = game.playouts(game.start(count), rng)
        seconds = time.process_time() - began
        if seconds > _TIMING / 2:
            return payoffs, count / seconds
        count *= 4 if seconds < _TIMING / 8 else 2


def _own_payoff(game: Game, payoff: float) -> float:
    return round(payoff + game.payoff_sum / 2, 12) + 0.0


def _value(game: Compiled) -> float | None:
    if game.hidden and game.tree.legal.sum() > _QUICKLY_SOLVED:
        return None
    if not game.hidden and game.tree.joint.sum() * game.actions**2 > 100 * _QUICKLY_SOLVED:
        return None
    solved = equilibrium(game)
    return _own_payoff(game, solved.value) if solved.gap <= 1e-8 * np.abs(game.payoffs).max() else None
