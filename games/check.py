"""Looks for bugs in a game's rules, and measures its size, speed and balance."""

import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from games.backends.fast.game import Fast
from games.backends.interpreted import Interpreted
from games.compilation.compiled import Compiled, source_of
from games.compilation.compiler import compile_game
from games.compilation.tree_size import looks_past
from games.errors import ForgottenHistory, RulesError
from games.exact.equilibrium import equilibrium
from games.exact.outcomes import capped_distribution, ending_distribution, payoff_distribution
from games.exact.response import exploitability
from games.factorisation.form import factorable_rules
from games.game import Array, Game
from games.loading import FAST_SURVEY, default_budget, describe_speed, load_game, load_rules, start_audit
from games.payoffs import by_seat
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
_FORWARD_ONLY = "its states cannot be copied, as examining a position or enumerating the game would need"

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
    random_outcomes: tuple[float, float, float] | None = None  # win, draw, loss, in a zero-sum game of two
    perfect_payoff: float | None = None  # a scalar game's value, where that is quick to find
    payoff_sum: float | None = 0.0  # of both players' payoffs, in a constant-sum game; None unless scalar
    random_games: int | None = None  # behind the figures of random play; None where they are exact
    random_capped: float | None = None  # the share that a move limit ended, none of which are draws
    examined_positions: int = 0  # one at a time, for bugs; 0 for built-in numba code
    examined_games: int = 0
    verified: list[str] = field(default_factory=list)  # the spec's claims that held, by name
    unverified: list[str] = field(default_factory=list)  # those that could not be tested, and why
    warnings: list[RulesError] = field(default_factory=list)  # no bugs, such as forgotten history
    teams: tuple[tuple[int, ...], ...] | None = None  # the seats of each side; None in a scalar game
    random_payoffs: list[float] | None = None  # `random_payoff` and `random_margin` for each seat
    random_margins: list[float] | None = None
    random_nash_conv: float | None = None  # of a compiled game that is not scalar
    inexact: str | None = None  # why exact figures are withheld, whatever its size
    unexamined: str | None = None  # why it was only played, and not searched for bugs


class _Endings(NamedTuple):
    returns: Array  # [endings, players]
    probs: Array  # [endings] under random play
    capped: Array  # the part of each probability that is games ended by the move limit


def check_game(name: str, budget: int | None = None) -> Report:
    """Bugs in the rules are reported. A game that cannot be built at all raises UserError."""
    rules = load_rules(name)
    if rules.forward_only:
        return replace(_check_by_playing(name, rules), unexamined=_FORWARD_ONLY)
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
    limit, report = default_budget(rules) if budget is None else budget, None
    if not audit.problems:
        try:
            report = _check_sound_rules(name, rules, budget, audit, effort)
        except RulesError as found:
            audit.note(found)
    if audit.problems or (audit.forgotten and len(audit.forgotten.moves) > audit.depth):
        log.info("looking for shorter examples")
        audit.survey(min(limit, effort.of(_SURVEY_OF_BROKEN)))
    if report is None or audit.problems:
        report = Report(rules.name, audit.problems, audit.complete)
    warnings = [audit.forgotten, *report.warnings] if audit.forgotten else report.warnings
    return replace(report, examined_positions=audit.examined, examined_games=audit.games, warnings=warnings)


def _check_by_playing(name: str, rules: Game) -> Report:
    try:
        return _measure(load_game(name), False, _FEWEST_GAMES)
    except RulesError as found:
        return Report(rules.name, [found], False)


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
    limit = default_budget(rules) if budget is None else budget
    large = looks_past(rules, limit, effort.length)
    game = rules if large and not factorable_rules(rules) else load_game(name, budget)
    if audit.forgets and game is rules:
        rules.inexact = rules.inexact or "it lacks perfect recall"
    elif game.inexact and not (rules.inexact or audit.forgets or large):
        try:
            compile_game(rules, limit)  # as loading did, which keeps no example
        except ForgottenHistory as found:
            audit.note(found)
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
    sample, speed = _time_random_games(game, games)
    endings = _exact_endings(game) if isinstance(game, Compiled) else _sampled_endings(game, sample, games)
    returns, weights, capped = endings
    margins = None if isinstance(game, Compiled) else _margins(returns)
    payoffs = [_own_payoff(game, mean) for mean in (weights @ returns).tolist()]
    first = returns[:, 0]
    outcomes = weights @ (first > 0), (weights - capped) @ (first == 0), weights @ (first < 0)
    win, draw, loss = map(float, outcomes)
    report = Report(
        game.name,
        problems=[],
        exhaustive=exhaustive,
        summary=describe_speed(game),
        players=game.players,
        actions=game.actions,
        games_per_second=speed,
        random_payoff=payoffs[0],
        random_margin=margins[0] if margins else None,
        random_outcomes=(win, draw, loss) if game.scalar and game.players == 2 else None,
        payoff_sum=game.payoff_sum if game.scalar else None,
        random_games=len(returns) if margins else None,
        random_capped=float(capped.sum()) if game.spec.max_moves or capped.any() else None,
        teams=None if game.scalar else game.teams,
        random_payoffs=payoffs,
        random_margins=margins,
        inexact=game.inexact,
        warnings=list(_doubts(game, returns)),
    )
    if not isinstance(game, Compiled):
        return report
    return replace(
        report,
        nodes=len(game.tree.turn),
        information_states=len(game.tree.keys),
        perfect_payoff=_value(game) if game.scalar else None,
        random_nash_conv=None if game.scalar else game.players * exploitability(game, _uniform(game)),
    )


def _exact_endings(game: Compiled) -> _Endings:
    table = _uniform(game)
    if not game.scalar:
        return _Endings(*ending_distribution(game, table))
    shares = payoff_distribution(game, table, table), capped_distribution(game, table, table)
    return _Endings(by_seat(game.payoffs, game.players), *shares)


def _sampled_endings(game: Game, played: Array, games: int) -> _Endings:
    """`played` is the batch of `_time_random_games`."""
    if not _has_playouts(game):
        finals = played
    elif game.spec.max_moves:  # playouts give only payoffs
        finals = np.concatenate([each.states[-1:] for each in random_games(game, games)])
    else:
        return _Endings(
            by_seat(played, game.players), np.full(len(played), 1 / len(played)), np.zeros(len(played))
        )
    return _Endings(
        game.returns(finals), np.full(len(finals), 1 / len(finals)), game.capped(finals) / len(finals)
    )


def _doubts(game: Game, returns: Array) -> Iterator[RulesError]:
    """What the rules are allowed, but seldom mean."""
    source = source_of(game)
    where = "any game" if isinstance(game, Compiled) else "the random games"
    if isinstance(source, Fast) and source.pays_each_seat and not returns.any():
        problem = f"no payoffs: nobody wins or loses in {where}. Does payoffs() set payoffs[player]?"
        yield RulesError(problem, ())
    if game.players > 2 and not game.forward_only:
        for seat in sorted(set(range(game.players)) - _movers(game)):
            problem = (
                f"idle seat: player {seat} does not move in {where}. Does turn() count all {game.players}?"
            )
            yield RulesError(problem, ())


def _movers(game: Game) -> set[int]:
    if isinstance(game, Compiled):
        return set(game.turn(game.tree.node).tolist())
    return {
        turn for played in random_games(game, _FEWEST_GAMES) for turn in game.turn(played.states).tolist()
    }


def _margins(returns: Array) -> list[float]:
    """By Student's t, since a costly game gets few samples."""
    from scipy.special import stdtrit  # slow to import

    return list(
        map(float, stdtrit(len(returns) - 1, 0.975) * returns.std(axis=0, ddof=1) / len(returns) ** 0.5)
    )


def _time_random_games(game: Game, count: int) -> tuple[Array, float]:
    """A batch of games and games per second, from batches that grow until one takes long enough to time.

    The batch is its payoffs [games] if the game has playouts, and otherwise its final states.
    """
    rng, play = np.random.default_rng(0), game.playouts if _has_playouts(game) else game.play_out
    play(game.start(1), rng)  # loads the kernels
    while True:
        began = time.process_time()
        played = play(game.start(count), rng)
        seconds = time.process_time() - began
        if seconds > _TIMING / 2:
            return played, count / seconds
        count *= 4 if seconds < _TIMING / 8 else 2


def _has_playouts(game: Game) -> bool:
    """Whether payoffs alone tell how its games end. A simulator may also truncate them."""
    return game.scalar and not game.forward_only


def _uniform(game: Compiled) -> Array:
    return np.asarray(game.tree.legal / game.tree.legal.sum(axis=1, keepdims=True))


def _own_payoff(game: Game, payoff: float) -> float:
    return round(payoff + game.payoff_sum / 2, 12) + 0.0


def _value(game: Compiled) -> float | None:
    if game.hidden and game.tree.legal.sum() > _QUICKLY_SOLVED:
        return None
    if not game.hidden and game.tree.joint.sum() * game.actions**2 > 100 * _QUICKLY_SOLVED:
        return None
    solved = equilibrium(game)
    return _own_payoff(game, solved.value) if solved.gap <= 1e-8 * np.abs(game.payoffs).max() else None
