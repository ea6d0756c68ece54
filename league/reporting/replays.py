"""Finds games that the champion loses. At a table, that is to finish behind any other side."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from actors.opponents.baselines import BASELINES, load_baseline
from actors.opponents.gtp.command import is_engine
from actors.opponents.minimax import Perfect, can_solve
from actors.players.player import Player, Policy
from actors.players.table import Table
from actors.rollouts.jobs import LocalPool
from games.capabilities import solver_of
from games.compilation.compiled import Compiled
from games.exact.outcomes import losing_line
from games.exact.response import best_response
from games.game import Array, Game
from games.loading import restore_game
from games.payoffs import margins
from games.plugins.user_code import UserCode
from league.evaluation.matches import Sample, Sampling, measurable, play_matches, table_of
from league.evaluation.review import states_along
from league.players import Entrant, with_search
from league.rating.standings import Standings
from league.reporting.annotation import Replay, Telling, annotate
from league.reporting.formatting import SEATS, figure, seats_text
from league.reporting.tables import rated_name
from league.storage.records import Exploit, LowerBound, Member
from league.storage.run import Run

_TABLE_GAMES, _SAMPLED_GAMES = 2000, 40
_RIVALS_TRIED = 3


class Loss(NamedTuple):
    opponent: str
    seat: int  # the champion's, or the first of its team's
    moves: Sequence[int]
    description: str  # how it was found
    opening: int = 0  # how many of the moves were random


def replays(run: Run, standings: Standings, champion: Member) -> list[Replay]:
    """Up to one for each side, from the opponent that wins most from it."""
    file = run.member(champion)
    game = restore_game(file.game, file.node_budget)
    player = with_search(game, file.frozen.to_player(), champion.simulations)
    if champion.exploits:
        losses = list(_recorded(champion.exploits))
    elif game.scalar and isinstance(game, Compiled) and measurable(game, player):
        losses = list(_to_best_response(*table_of(game, player)))
    else:
        winnings, exploited = _winnings(standings, champion, game.scalar), _to_exploiter(champion.lower_bound)
        if exploited and champion.lower_bound:
            winnings = {rival: won for rival, won in winnings.items() if won > champion.lower_bound.payoff}
        losses = _to_rivals(game, player, _rivals(run, standings, winnings, game)) or exploited
    return [_tell(game, rated_name(champion), player, loss) for loss in losses]


def losses_to(game: Game, member: Entrant, rival: Entrant) -> list[Replay]:
    """Up to one for each side, from a few new games."""
    losses = _to_rivals(game, member.player, iter([rival]))
    return [_tell(game, member.name, member.player, loss) for loss in losses]


def _tell(game: Game, name: str, player: Player, loss: Loss) -> Replay:
    team = game.teams[game.side_of(loss.seat)]
    names = [name if seat in team else loss.opponent for seat in range(game.players)]
    if game.players > 2:  # several have one name
        names = [f"{each} ({SEATS[seat]})" for seat, each in enumerate(names)]
    telling = Telling(loss.moves, names, loss.seat, loss.opening, player)
    title = f"As the {seats_text(team)} player{'s' * (len(team) > 1)}"
    return annotate(game, telling, player, title, loss.description)


def _to_exploiter(bound: LowerBound | None) -> list[Loss]:
    if bound is None or bound.lost is None or bound.seat is None:
        return []
    description = (
        f"An exploiter trained against it for {bound.training_games:,} games, then made a mean payoff "
        f"of {figure(bound.payoff)} in {bound.scoring_games:,} new ones, in both seats. It won this one."
    )
    return [Loss("The exploiter", bound.seat, bound.lost, description)]


def _to_best_response(game: Compiled, table: Array) -> Iterator[Loss]:
    """The seat that loses more comes first."""
    response = best_response(game, table)
    attack = response.table(game.actions)
    sampling = Sampling(_TABLE_GAMES, opening_moves=0, games_per_job=_TABLE_GAMES, always=True)
    sample = _sample(game, Table(game.tree.keys, table), Table(game.tree.keys, attack), sampling)
    for seat in sorted((0, 1), key=lambda seat: -response.payoffs[1 - seat]):
        if (costliest := _costliest(sample, seat)) is not None:
            moves: Sequence[int] | None = sample.lines[costliest]
            which = f"Of {_TABLE_GAMES // 2:,} games, this line cost the champion most in all."
        else:
            moves = losing_line(game, *((attack, table) if seat else (table, attack)), seat)
            which = "It seldom wins; this is its likeliest way."
        if moves is not None:
            yield _exploited(seat, response.payoffs[1 - seat], moves, which)


def _recorded(exploits: Sequence[Exploit]) -> Iterator[Loss]:
    for seat, exploit in sorted(enumerate(exploits), key=lambda each: -each[1].payoff):
        if exploit.line:
            yield _exploited(seat, exploit.payoff, exploit.line, "This is its likeliest way to win.")


def _exploited(seat: int, payoff: float, moves: Sequence[int], which: str) -> Loss:
    description = f"An exact best response makes a mean payoff of {figure(payoff)} against this seat. {which}"
    return Loss("The best response", seat, moves, description)


def _to_rivals(game: Game, player: Player, rivals: Iterator[tuple[str, Player]]) -> list[Loss]:
    for name, rival in rivals:
        sample = _sample(game, player, rival, Sampling(_SAMPLED_GAMES, always=True))
        choose = partial(_most_avoidable, game, player) if any(sample.openings) else _costliest
        losses = [
            Loss(name, seat, sample.lines[n], _record_in_seat(name, sample, seat), sample.openings[n])
            for seat in np.unique(sample.seats).tolist()
            if (n := choose(sample, seat)) is not None
        ]
        if losses:
            return losses
    return []


def _record_in_seat(rival: str, sample: Sample, seat: int) -> str:
    payoffs = sample.payoffs[sample.seats == seat]
    lost = f"{(payoffs < 0).sum()} of {len(payoffs)} new games"
    if sample.returns is None:
        return f"{rival} won {lost} against the champion in this seat."
    return f"With {rival} on every other side, the champion finished behind one or more in {lost}."


def _winnings(standings: Standings, champion: Member, scalar: bool) -> dict[str, float]:
    """How well each active member and baseline did against it, if it won a rating game.

    That is its mean payoff in a scalar game. Elsewhere only one side's is kept, so it goes by the score.
    """
    won, retired = {}, {m.hash for m in standings.members.values() if not standings.active_with(m.hash)}
    for rival, pairing in standings.results(champion.hash).items():
        own = pairing.player == champion.hash
        if (pairing.loss if own else pairing.win) and rival not in retired:
            lead = pairing.payoff if scalar else pairing.score - 0.5
            won[rival] = -lead if own else lead
    return won


def _rivals(
    run: Run, standings: Standings, winnings: dict[str, float], game: Game
) -> Iterator[tuple[str, Player]]:
    """Those that won most, of all that can be played here without starting another program."""
    sources = run.manifest().sources
    known = (r for r in winnings if standings.active_with(r) or _is_self_contained(r, sources))
    for rival in sorted(known, key=lambda rival: -winnings[rival])[:_RIVALS_TRIED]:
        if member := standings.active_with(rival):
            frozen = run.member(member).frozen
            yield rated_name(member), with_search(game, frozen.to_player(), member.simulations)
        else:
            yield rival, load_baseline(rival, game, sources.get(rival))[0]


def _is_self_contained(baseline: str, sources: dict[str, str]) -> bool:
    """Whether it is built in, or a user's bot whose source the run holds."""
    if UserCode.is_reference(baseline) and not is_engine(baseline):
        return baseline in sources
    return baseline.partition(":")[0] in BASELINES and "value=" not in baseline


def _sample(game: Game, player: Player, opponent: Player, sampling: Sampling) -> Sample:
    """Its `payoffs` are below 0 just in lost games: at a table they are the lead over the best other side."""
    [match] = play_matches(game, [(player, opponent)], LocalPool(game), sampling)
    sample = match.sample
    assert sample is not None
    if sample.returns is None:
        return sample
    leads = np.zeros(len(sample.seats))
    for side, team in enumerate(game.teams):
        own = sample.seats == team[0]
        leads[own] = margins(sample.returns[own], game.teams, side).min(axis=-1)
    return replace(sample, payoffs=leads)


def _most_avoidable(game: Game, player: Player, sample: Sample, seat: int) -> int | None:
    """The lost game that stood best after its random opening; without values to tell, the longest."""
    solver, prospects = solver_of(game), {}
    judge = Perfect() if can_solve(game) and (solver is None or solver.ready) else player
    for n in np.flatnonzero((sample.payoffs < 0) & (sample.seats == seat)).tolist():
        states = states_along(game, sample.lines[n])[sample.openings[n] :]
        first, value = states[game.turn(states) == seat][:1], -np.inf
        if len(first) and isinstance(judge, Policy):
            values = judge.probabilities_and_values(game, first)[1]
            value = 0.0 if values is None else float(np.nan_to_num(values[0]))
        prospects[n] = value, len(sample.lines[n])
    return max(prospects, key=prospects.__getitem__, default=None)


def _costliest(sample: Sample, seat: int) -> int | None:
    """A game of the line that lost most over all its repeats, and the shortest of equals."""
    lost = np.flatnonzero((sample.payoffs < 0) & (sample.seats == seat)).tolist()
    repeats = Counter(sample.lines[n] for n in lost)
    return min(
        lost, key=lambda n: (repeats[sample.lines[n]] * sample.payoffs[n], len(sample.lines[n])), default=None
    )
