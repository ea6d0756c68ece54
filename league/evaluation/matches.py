"""A player's result against an opponent: exact where the game and the players allow it, else sampled.

The player takes each side in turn, and the opponent all the others.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from actors.opponents.grading import GradedResults, RecordGrades
from actors.players.group import Group, line_up
from actors.players.history import HistoryPlayer, unmerge_for
from actors.players.plans import has_plan
from actors.players.player import Player, Policy
from actors.players.table import joint_tables, tabulate, to_tabular
from actors.rollouts.jobs import Computation, Job, LocalPool, Pool
from actors.rollouts.recorders import RecordResults, Results
from games.compilation.compiled import Compiled
from games.exact import factored
from games.exact.outcomes import capped_distribution, ending_distribution, payoff_distribution
from games.factorisation.form import factorisation_of
from games.game import Array, Game, States
from league.evaluation.factored import Measured, measure, unmeasured
from league.evaluation.openings import Line, default_length, random_openings
from league.evaluation.results import EXACT_CONTESTS as EXACT_CONTESTS
from league.evaluation.results import Match as Match
from league.evaluation.results import Sample as Sample
from league.evaluation.results import Tally as Tally
from league.evaluation.results import by_side, match_of
from league.evaluation.results import summarise as summarise

MAX_GAMES = 1_000_000  # in one sampled match


@dataclass(frozen=True)
class Sampling:
    games: int = 400
    opening_moves: int | None = None  # by default, enough to make nearly all pairs of games distinct
    seed: tuple[int, ...] = (0,)
    games_per_job: int = 50
    always: bool = False  # even where the result could be exact
    grade: bool = False  # the player's moves, against perfect play
    on_actors: bool = False  # exact results too are worked out in the pool, and not in this process
    measure: bool = True  # without it, a factored game's results are exact only between `Measured` players


def measurable(game: Game, player: Player) -> bool:
    """Whether the player's exact figures can be had in reasonable time."""
    if isinstance(player, Group):
        return all(measurable(game, member) for member in player.members)
    if factorisation_of(game):
        return has_plan(unmeasured(player))
    if isinstance(player, HistoryPlayer):
        return isinstance(game, Compiled)
    return isinstance(game, Compiled) and isinstance(player, Policy) and (game.small or not player.costly)


def table_of(game: Game, player: Player) -> tuple[Compiled, Array]:
    """The form of the game in which a `measurable` player of a compiled game is a table, and that table."""
    game, [player] = unmerge_for(game, player)
    assert isinstance(game, Compiled) and isinstance(player, Policy)
    return game, tabulate(game, player)


def is_sampled(game: Game, player: Player, opponent: Player, sampling: Sampling) -> bool:
    if factorisation_of(game) and not sampling.measure:
        return sampling.always or not (isinstance(player, Measured) and isinstance(opponent, Measured))
    return sampling.always or not (measurable(game, player) and measurable(game, opponent))


def play_matches(
    game: Game, pairs: Sequence[tuple[Player, Player]], pool: Pool, sampling: Sampling
) -> list[Match]:
    """Each player against its opponent. In a game of one side the opponent plays no part."""
    jobs: list[Job | Computation] = []
    sampled, exact = {}, {}  # by pair: where its jobs are
    needed = [each for pair in pairs if not is_sampled(game, *pair, sampling) for each in pair]
    ready = dict(zip(needed, measure(game, needed, pool), strict=True))
    for index, (player, opponent) in enumerate(pairs):
        if is_sampled(game, player, opponent, sampling):
            player, opponent = unmeasured(player), unmeasured(opponent)
            rng = np.random.default_rng((*sampling.seed, index))
            played, count = unmerge_for(game, player, opponent)[0], -(-sampling.games // game.side_count)
            # A sample that stands in for an exact result must estimate that result, so it has no opening.
            stands_in = not sampling.always and measurable(game, player) and measurable(game, opponent)
            starts, lines = random_openings(
                played, count, 0 if stands_in else opening_moves(game, sampling), rng
            )
            starts = np.repeat(starts, game.side_count, axis=0)
            openings = [line for line in lines for _ in range(game.side_count)]
            own = _jobs(game, player, opponent, starts, openings, sampling, index)
            sampled[index] = len(jobs), len(jobs) + len(own), openings, played.state_hashes(starts).tolist()
            jobs += own
        elif sampling.on_actors and not factorisation_of(game):
            exact[index] = len(jobs)
            jobs.append(Computation(player, opponent, exact_match))
    records = [batch.record for batch in pool.submit(jobs).result()] if jobs else []
    found: dict[int, Match] = {index: records[place] for index, place in exact.items()}
    for index, (first, end, openings, hashes) in sampled.items():
        found[index] = summarise(game, _collect(game, records[first:end], openings, hashes))
    return [found.get(index) or exact_match(game, ready[a], ready[b]) for index, (a, b) in enumerate(pairs)]


def exact_match(game: Game, player: Player, opponent: Player) -> Match:
    if form := factorisation_of(game):
        one, two = (
            cast(Measured, each).reaches for each in measure(game, [player, opponent], LocalPool(game))
        )
        probs = np.stack(
            [factored.payoff_distribution(form, a[0], b[1]) for a, b in ((one, two), (two, one))]
        )
        return match_of(game, np.stack([form.payoffs, -form.payoffs]), probs, np.zeros_like(probs))
    if not game.scalar:
        assert isinstance(game, Compiled)
        tables = joint_tables(game, line_up(game, player, opponent), game.first_seats)
        returns, probs, capped = map(
            np.stack, zip(*(ending_distribution(game, t) for t in tables), strict=True)
        )
        payoffs, leads = by_side(game, returns)
        return match_of(game, payoffs, probs, capped, leads)
    game, (player, opponent) = unmerge_for(game, player, opponent)
    game, own = table_of(game, player)
    other = own if opponent is player else table_of(game, opponent)[1]
    probs = np.stack([payoff_distribution(game, own, other), payoff_distribution(game, other, own)])
    capped = np.stack([capped_distribution(game, own, other), capped_distribution(game, other, own)])
    return match_of(game, np.stack([game.payoffs, -game.payoffs]), probs, capped)


def opening_moves(game: Game, sampling: Sampling) -> int:
    return default_length(game, sampling.games) if sampling.opening_moves is None else sampling.opening_moves


def too_few_distinct(game: Game, matches: Iterable[Match]) -> str | None:
    """A warning, if most games of some match repeat others. Cards and joint moves repeat by nature."""
    if (game.stochastic and game.hidden) or game.simultaneous:
        return None
    counts = [(m.distinct_games, m.games) for m in matches if m.sample]
    distinct, games = min(counts, default=(0, 0))
    return f"only {distinct:,} of a match's {games:,} games were distinct" if 2 * distinct < games else None


def _jobs(
    game: Game,
    player: Player,
    opponent: Player,
    starts: States,
    openings: list[Line],
    sampling: Sampling,
    index: int,
) -> list[Job]:
    players, block = (to_tabular(game, player), to_tabular(game, opponent)), max(game.side_count, 2)
    size = max(sampling.games_per_job // block, 1) * block
    recorder = RecordGrades() if sampling.grade else RecordResults()
    parts = [
        (starts[first : first + size], openings[first : first + size])
        for first in range(0, len(starts), size)
    ]
    return [
        Job(*players, len(part), recorder, game.first_seats, (*sampling.seed, index, 1 + number), part, lines)
        for number, (part, lines) in enumerate(parts)
    ]


def _collect(
    game: Game, results: list[Results], openings: list[tuple[int, ...]], starts: list[int]
) -> Sample:
    played = [
        tuple(moves.tolist()) for result in results for moves in np.split(result.moves, result.first[1:-1])
    ]
    grades = [result.grades for result in results if isinstance(result, GradedResults)]
    resigned = [np.zeros_like(r.seats) if r.resigned is None else r.resigned for r in results]
    capped = [np.zeros_like(r.seats) if r.capped is None else r.capped for r in results]
    returns = [result.returns for result in results if result.returns is not None]
    return Sample(
        np.concatenate([result.seats for result in results]),
        np.concatenate([result.payoffs for result in results]),
        [opening + rest for opening, rest in zip(openings, played, strict=True)],
        [len(opening) for opening in openings],
        starts,
        np.sum(grades, axis=0) if grades else None,
        tuple(np.flatnonzero(np.concatenate(resigned)).tolist()),
        tuple(np.flatnonzero(np.concatenate(capped)).tolist()),
        np.concatenate(returns) if returns else None,
        game.idle_moves,
    )
