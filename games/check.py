"""Looks for bugs in a game's rules, and measures its size, speed and balance."""

import logging
import time
from dataclasses import dataclass, field, replace

import numpy as np

from games.backends.fast.game import Fast
from games.backends.interpreted import Interpreted
from games.compilation.compiled import Compiled
from games.compilation.tree_size import looks_past
from games.errors import RulesError
from games.exact.equilibrium import equilibrium
from games.exact.outcomes import capped_distribution, payoff_distribution
from games.factorisation.form import factorable_rules
from games.game import Array, Game
from games.loading import FAST_SURVEY, default_budget, describe_speed, load_game, load_rules, start_audit
from games.plugins.user_code import UserCode
from games.validation.audit import DETERMINISTIC_GAMES, Audit
from games.validation.claims import Claims, verify_claims
from games.validation.effort import Effort, estimate_effort
from games.validation.fast_rules import PlainView, compare_with_python
from games.validation.random_games import random_games

# These are for trivial rules. Costlier ones get their `Effort`'s share.
_SURVEY = 20_000  # positions found from the start
_SURVEY_OF_BROKEN = 100_000
_SAMPLED_MOVES = 10_000
_UNCOMPILED_MOVES = 300
_MEASURED_MOVES = 10_000

_FEWEST_GAMES, _MOST_GAMES = 10, 64  # in the first batch that is timed
_QUICKLY_SOLVED = 10_000  # sequences, or pairs of simultaneous moves' actions
_TIMING = 0.5  # seconds

log = logging.getLogger("selfplay")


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
    random_games: int | None = None  # behind the figures of random play; None where they are exact
    random_capped: float | None = None  # the share that a move limit ended, none of which are draws
    examined_positions: int = 0  # one at a time, for bugs; 0 for built-in numba code
    examined_games: int = 0
    verified: list[str] = field(default_factory=list)  # the spec's claims that held, by name
    unverified: list[str] = field(default_factory=list)  # those that could not be tested, and why


def check_game(name: str, budget: int | None = None) -> Report:
    """Bugs in the rules are reported. A game that cannot be built at all raises UserError."""
    rules = load_rules(name)
    if not isinstance(rules, Interpreted | Fast):
        game, claims = load_game(name, budget), verify_claims(rules, Effort(length=100))
        return _with_claims(_measure(game, isinstance(game, Compiled), _MOST_GAMES), claims)
    if isinstance(rules, Fast):
        log.info("%s: loading its rules as machine code; numba compiles them the first time", rules.name)
        share, length = estimate_effort(Interpreted(PlainView(rules)))
        effort = Effort(share / 2, length)  # numba may have taken the other half of the time
    else:
        effort = estimate_effort(load_rules(name))
    audit = start_audit(rules)
    _audit(rules, audit, effort)
    report = None
    if not audit.problems:
        try:
            report = _check_sound_rules(name, rules, budget, audit, effort)
        except RulesError as found:
            audit.note(found)
    if report is None or audit.problems:
        log.info("looking for shorter examples of its bugs")
        audit.survey(min(default_budget(rules) if budget is None else budget, effort.of(_SURVEY_OF_BROKEN)))
        report = Report(rules.name, audit.problems, audit.complete)
    return replace(report, examined_positions=audit.examined, examined_games=audit.games)


def _audit(rules: Interpreted | Fast, audit: Audit, effort: Effort) -> None:
    if isinstance(rules, Fast):
        log.info("comparing the compiled rules with Python's")
        moves, stride = max(_UNCOMPILED_MOVES, effort.length), round(1 / effort.share) | 1
        if problem := compare_with_python(rules, moves, stride):
            audit.note(problem)
    log.info("examining the opening")
    audit.survey(effort.of(_SURVEY))
    log.info("examining whole games")
    audit.sample(effort.of(_SAMPLED_MOVES), effort.games(_SAMPLED_MOVES // 4, 1, DETERMINISTIC_GAMES))


def _check_sound_rules(
    name: str, rules: Interpreted | Fast, budget: int | None, audit: Audit, effort: Effort
) -> Report:
    """Loading would audit and fingerprint the rules, so a game that is clearly too large is not loaded."""
    log.info("testing its spec")
    if (claims := verify_claims(rules, effort)).problems:
        return _with_claims(Report(rules.name, [], audit.complete), claims)
    log.info("estimating its size")
    large = looks_past(rules, default_budget(rules) if budget is None else budget, effort.length)
    game = rules if large and not factorable_rules(rules) else load_game(name, budget)
    nodes = len(game.tree.turn) if isinstance(game, Compiled) else None
    surveyed = nodes is not None and (isinstance(rules, Interpreted) or nodes <= FAST_SURVEY)
    if nodes and surveyed and not UserCode.is_reference(name):  # loading surveys those
        audit.survey(nodes)
    games = (
        _MOST_GAMES if isinstance(game, Fast) else effort.games(_MEASURED_MOVES, _FEWEST_GAMES, _MOST_GAMES)
    )
    return _with_claims(_measure(game, audit.complete or surveyed, games), claims)


def _with_claims(report: Report, claims: Claims) -> Report:
    return replace(report, **claims._asdict())


def _measure(game: Game, exhaustive: bool, games: int) -> Report:
    log.info("timing random games")
    payoffs, speed = _time_random_games(game, games)
    nodes = information_states = value = margin = None
    if isinstance(game, Compiled):
        uniform = game.tree.legal / game.tree.legal.sum(axis=1, keepdims=True)
        payoffs, weights = game.payoffs, payoff_distribution(game, uniform, uniform)
        capped = capped_distribution(game, uniform, uniform)
        nodes, information_states, value = len(game.tree.turn), len(game.tree.keys), _value(game)
    else:
        capped = np.zeros(len(payoffs))
        if game.spec.max_moves:  # playouts give only payoffs
            finals = np.concatenate([played.states[-1:] for played in random_games(game, games)])
            payoffs, capped = game.payoff(finals), game.capped(finals) / games
        weights, margin = np.full(len(payoffs), 1 / len(payoffs)), _margin(payoffs)
    win, draw, loss = weights @ (payoffs > 0), (weights - capped) @ (payoffs == 0), weights @ (payoffs < 0)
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
        random_outcomes=(float(win), float(draw), float(loss)) if game.players == 2 else None,
        perfect_payoff=value,
        payoff_sum=game.payoff_sum,
        random_games=None if margin is None else len(payoffs),
        random_capped=float(capped.sum()) if game.spec.max_moves else None,
    )


def _margin(payoffs: Array) -> float:
    """By Student's t, since a costly game gets few samples."""
    from scipy.special import stdtrit  # slow to import

    return float(stdtrit(len(payoffs) - 1, 0.975) * payoffs.std(ddof=1) / np.sqrt(len(payoffs)))


def _time_random_games(game: Game, count: int) -> tuple[Array, float]:
    """Payoffs [games] and games per second, from batches that grow until one takes long enough to time."""
    rng = np.random.default_rng(0)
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
