"""Finds games that the champion loses, and tells them move by move."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from actors.opponents.baselines import BASELINES, load_baseline
from actors.players.history import unmerge_for
from actors.players.player import Player, Policy
from actors.players.table import Table
from actors.rollouts.jobs import LocalPool
from games.compilation.compiled import Compiled
from games.exact.outcomes import losing_line
from games.exact.response import best_response
from games.game import Array, Game, States
from games.loading import restore_game
from games.rules import CHANCE
from league.evaluation.matches import Sample, Sampling, measurable, play_matches, table_of
from league.players import with_search
from league.rating.standings import Standings
from league.reporting.formatting import figure, percent
from league.reporting.tables import rated_name
from league.storage.records import Exploit, Member
from league.storage.run import Run

_TABLE_GAMES, _SAMPLED_GAMES = 2000, 40
_RIVALS_TRIED = 3
_STEPS_SHOWN = 300  # the last of a longer game


class Loss(NamedTuple):
    opponent: str
    seat: int  # the champion's
    moves: Sequence[int]
    description: str  # how it was found
    opening: int = 0  # how many of the moves were random


class Step(NamedTuple):
    caption: str
    picture: str  # after the move
    own: bool  # the champion's move


class Replay(NamedTuple):
    title: str
    description: str
    steps: list[Step]


def replays(run: Run, standings: Standings, champion: Member) -> list[Replay]:
    """Up to one for each seat, from the strongest opponent that is to be had."""
    file = run.member(champion)
    game = restore_game(file.game, file.node_budget)
    player = with_search(game, file.frozen.to_player(), champion.simulations)
    bound = champion.lower_bound
    if champion.exploits:
        losses = list(_recorded(champion.exploits))
    elif isinstance(game, Compiled) and measurable(game, player):
        losses = list(_to_best_response(*table_of(game, player)))
    elif bound and bound.lost is not None and bound.seat is not None:
        description = (
            f"An exploiter trained against it for {bound.training_games:,} games, then made a mean payoff "
            f"of {figure(bound.payoff)} in {bound.scoring_games:,} new ones, in both seats. It won this one."
        )
        losses = [Loss("The exploiter", bound.seat, bound.lost, description)]
    else:
        losses = _to_rivals(game, player, _rivals(run, standings, champion, game))
    game, [seated] = unmerge_for(game, player)
    return [_annotate(game, rated_name(champion), seated, loss) for loss in losses]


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
        losses = [
            Loss(name, seat, sample.lines[n], _record_in_seat(name, sample, seat), sample.openings[n])
            for seat in (0, 1)
            if (n := _costliest(sample, seat)) is not None
        ]
        if losses:
            return losses
    return []


def _record_in_seat(rival: str, sample: Sample, seat: int) -> str:
    payoffs = sample.payoffs[sample.seats == seat]
    return f"{rival} won {(payoffs < 0).sum()} of {len(payoffs)} new games against the champion in this seat."


def _rivals(run: Run, standings: Standings, champion: Member, game: Game) -> Iterator[tuple[str, Player]]:
    """The members and built-in baselines that won most rating games against it."""
    members = {member.hash: member for member in standings.active.values()}
    won: dict[str, float] = {}
    for rival, pairing in standings.results(champion.hash).items():
        share = pairing.loss if pairing.player == champion.hash else pairing.win
        if share and (rival in members or (rival.partition(":")[0] in BASELINES and "value=" not in rival)):
            won[rival] = share
    for rival in sorted(won, key=lambda rival: -won[rival])[:_RIVALS_TRIED]:
        if member := members.get(rival):
            frozen = run.member(member).frozen
            yield rated_name(member), with_search(game, frozen.to_player(), member.simulations)
        else:
            yield rival, load_baseline(rival, game)[0]


def _sample(game: Game, player: Player, opponent: Player, sampling: Sampling) -> Sample:
    [match] = play_matches(game, [(player, opponent)], LocalPool(game), sampling)
    assert match.sample is not None
    return match.sample


def _costliest(sample: Sample, seat: int) -> int | None:
    """A game of the line that lost most over all its repeats, and the shortest of equals."""
    lost = np.flatnonzero((sample.payoffs < 0) & (sample.seats == seat)).tolist()
    repeats = Counter(sample.lines[n] for n in lost)
    return min(
        lost, key=lambda n: (repeats[sample.lines[n]] * sample.payoffs[n], len(sample.lines[n])), default=None
    )


def _annotate(game: Game, name: str, player: Player, loss: Loss) -> Replay:
    skipped = max(0, len(loss.moves) - _STEPS_SHOWN)
    state = game.replay(loss.moves[:skipped])
    steps = [Step(f"After {skipped:,} moves" if skipped else "The start", game.render(state)[0], False)]
    for number, move in enumerate(loss.moves[skipped:], skipped):
        turn = int(game.turn(state)[0])
        [called] = game.move_names(state, np.array([move]))
        own = turn == loss.seat and number >= loss.opening
        if turn == CHANCE:
            caption = f"Chance draws {called}"
        elif number < loss.opening:
            caption = f"The random opening plays {called}"
        else:
            caption = f"{name if own else loss.opponent} plays {called}"
        if own:
            caption += _probability_note(game, player, state, move)
        state = game.step(state, np.array([move]))
        steps.append(Step(caption, game.render(state)[0], own))
    stake = f" {figure(abs(float(game.payoff(state)[0])))}" * game.graded
    limit = " at the move limit" * bool(game.capped(state)[0])
    steps.append(Step(f"{name} loses{stake}{limit}", steps[-1].picture, True))
    return Replay(f"As the {('first', 'second')[loss.seat]} player", loss.description, steps)


def _probability_note(game: Game, player: Player, state: States, move: int) -> str:
    if not isinstance(player, Policy):
        return ""
    return f", as it does here {percent(float(player.probabilities(game, state)[0, move]))} of the time"
