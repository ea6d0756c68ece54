"""Roughly how long a run takes, by counting its moves and never by a clock, so that all machines agree.

The constants are seconds of one core, fitted to single jobs. benchmarks/first_run.py checks them.
"""

import math
from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

import numpy as np

from actors.alphazero.gumbel import tries_wins
from actors.alphazero.players import SearchPolicy
from actors.opponents.baselines import seconds_a_game
from actors.players.player import Player
from actors.search.cost import game_shape
from configs.memory import has_lower_bound
from configs.plan import AgentPlan, Plan
from games.backends.interpreted import Interpreted
from games.compilation.compiled import Compiled
from games.factorisation.form import factorable_rules, factorisation_of
from games.game import Game
from league.rating.elo import ANCHOR
from learners.footprint import MoveCost

# Python's overhead for one move of all the games in a job, however many they are.
_TABLE_CALL, _NETWORK_CALL, _SIMULATION_CALL = 1e-4, 3.5e-4, 6.5e-4
_MULTIPLICATION, _NUMBER = 4e-11, 1.5e-8  # in a network; and to handle one of its inputs or outputs
_WEIGHT = 4e-9  # for Adam to update one of a large table's
_EDGE = 1.5e-7  # a search tree's work for each legal move of a new node
_TABLE_ROW, _TABLE_CELL = 2.5e-7, 3e-8  # to sort a table, copy it and send it
_FACTORED_STATE, _FACTORED_PRODUCT = 3e-7, 1e-11  # for each state that the rules count; a third are asked
_FINAL_COPIES = 5  # of a table at a generation's end: it is frozen, hashed, saved and loaded


class Sizes(NamedTuple):
    rounds: int
    jobs: int
    games_per_job: int


class Stage(NamedTuple):
    """A generation's training, or its rating."""

    games: int
    seconds: float

    def plus(self, other: "Stage") -> "Stage":
        return Stage(self.games + other.games, self.seconds + other.seconds)


class _Mover(NamedTuple):
    """A player's seconds for one move."""

    each: float  # in each game
    call: float  # for all the games of a job


class _Rules(NamedTuple):
    move: float  # with the list of legal moves
    child: float  # to try a move, as a search does
    read: float  # a state's key or observation


class Estimate:
    """For a plan that `actors` play. Methods that take sizes answer for those, in place of the plan's."""

    def __init__(self, plan: Plan, actors: int) -> None:
        self._plan, self._game, self._actors = plan, plan.game, max(actors, 1)
        self.moves, self._longest, self._branching = game_shape(plan.game)
        self._rules = _rules_cost(plan.game, self._branching)
        self._states = len(plan.game.tree.keys) if isinstance(plan.game, Compiled) else math.inf
        self._small = isinstance(plan.game, Compiled) and plan.game.small
        playing = (a for a in plan.agents if a.learner.footprint(plan.game, a.settings).plays)
        self._playing = {agent.name for agent in playing}
        self._costs = {a.name: a.learner.move_cost(plan.game, a.settings) for a in plan.agents}
        self._baselines = {name: self._baseline(player) for name, player in plan.baselines.items()}

    def seconds(self, first: int, last: int) -> float:
        """For these generations, both included, with their lower bounds."""
        if (last := min(last, 10**9)) < first:  # a setting may be too large for a float
            return 0.0
        some = np.linspace(first, last, min(last - first + 1, 40)).tolist()
        mean = np.mean([self.training(round(n)).seconds + self.rating(round(n)).seconds for n in some])
        every = self._plan.config.lower_bound.every
        bounds = last // every - (first - 1) // every if every else 0
        return float(mean) * (last - first + 1) + bounds * self.lower_bound().seconds

    def training(self, generation: int, sizes: Sizes | None = None) -> Stage:
        rounds = self._plan.config.rounds
        return _total(
            self._training(agent, generation, sizes or Sizes(rounds, agent.jobs, agent.games_per_job))
            for agent in self._plan.agents
        )

    def rating(self, generation: int, games: int | None = None, members: int | None = None) -> Stage:
        league, agents = self._plan.config.league, self._plan.agents
        panel = min(league.rating_members if members is None else members, (generation - 1) * len(agents))
        if factorisation_of(self._game) and not generation % league.measure_every:
            return Stage(0, sum(map(self._measuring, agents)) / min(self._actors, 2 * len(agents)))
        return _total(self._rating(agent, games or league.rating_games, panel) for agent in agents)

    def lower_bound(self) -> Stage:
        """In a generation that has one. The exploiter is taken to cost what the member's own learner does."""
        bound, stages = self._plan.config.lower_bound, []
        for agent in self._plan.agents:
            due = agent.role == "main" and (
                bound.always or not (self._exact(agent) or factorisation_of(self._game))
            )
            if has_lower_bound(self._game) and due and bound.games and bound.scoring_games:
                rounds = -(-bound.games // (agent.jobs * agent.games_per_job))
                games, member = bound.games + bound.scoring_games, self._member(agent)
                playing = self._job(member, member, games, agent.games_per_job) / self._actors
                learning = self._training(agent, 1, Sizes(rounds, agent.jobs, agent.games_per_job))
                stages.append(Stage(games, learning.seconds + playing / 2))
        return _total(stages)

    def table_cells(self, games: int) -> float:
        """In the agents' tables of states and actions, once each has played so many games."""
        return sum(self._rows(agent, games) for agent in self._plan.agents) * self._game.actions

    def _training(self, agent: AgentPlan, generation: int, sizes: Sizes) -> Stage:
        cost, mix, games = self._costs[agent.name], agent.mix, math.prod(sizes)
        if agent.name not in self._playing:
            return Stage(0, sizes.rounds * self._tabulating(self._mover(cost)))
        own, member = self._mover(cost, cost.simulations), self._mover(cost)
        shares = (
            [(mix.self, own), (mix.past + mix.nash, member)] if self._game.side_count > 1 else [(1.0, own)]
        )
        if self._game.side_count > 1:
            shares += [(mix.baselines / len(self._baselines), each) for each in self._baselines.values()]
        whole = sum(share for share, _ in shares)
        playing = sum(share * self._job(own, other, games, sizes.games_per_job) for share, other in shares)
        decisions = games * self.moves * sum(s if other is own else s / 2 for s, other in shares) / whole
        if self._small and not cost.simulations:  # actors get tables, and equal states are learned from once
            learning = sizes.rounds * self._tabulating(member) * (1 + cost.reuse) + 1e-7 * decisions
            return Stage(games, 1e-7 * games * self.moves / self._actors + learning)
        learning = decisions * (3e-7 + cost.reuse * self._gradient(cost))
        rows = self._rows(agent, games * (generation - 0.5))
        learning += (sizes.rounds + _FINAL_COPIES) * rows * (_TABLE_ROW + _TABLE_CELL * self._game.actions)
        return Stage(games, playing / whole / min(self._actors, sizes.jobs) + learning)

    def _rating(self, agent: AgentPlan, games: int, panel: int) -> Stage:
        member, size = self._member(agent), self._plan.config.league.rating_games_per_job
        if self._game.side_count == 1:
            return Stage(games, self._job(member, member, games, size) / self._actors)
        others = [*{ANCHOR: _Mover(0, _TABLE_CALL), **self._baselines}.values(), *[member] * panel]
        if self._exact(agent):  # a small game's tables are kept, and a larger one's made for each match
            return Stage(0, self._tabulating(member) * (2 if self._small else 1 + 2 * len(others)))
        seconds = sum(self._job(member, other, games, size) for other in others)
        return Stage(games * len(others), seconds / self._actors)

    def _job(self, player: _Mover, opponent: _Mover, games: int, games_per_job: int) -> float:
        """All the jobs that play so many games. A job lasts as long as its longest game."""
        calls = player.call + opponent.call * (opponent is not player)
        each = self._rules.move + (player.each + opponent.each) / 2
        return games * self.moves * each + -(-games // games_per_job) * self._longest * calls

    def _member(self, agent: AgentPlan) -> _Mover:
        """As it is rated."""
        return self._mover(self._costs[agent.name], agent.simulations or 0)

    def _baseline(self, player: Player) -> _Mover:
        if isinstance(player, SearchPolicy):
            return self._mover(MoveCost(player.network.architecture.multiplications), player.simulations)
        # Doubled, since that estimate is for far more games at once than a job has.
        return _Mover(2 * seconds_a_game(self._game, player) / (self.moves / 2), 2 * _TABLE_CALL)

    def _mover(self, cost: MoveCost, simulations: int = 0) -> _Mover:
        rules, call = self._rules, _NETWORK_CALL if cost.multiplications else _TABLE_CALL
        evaluation = rules.read + self._forward(cost)
        if simulations:
            child = rules.child if tries_wins(self._game) or isinstance(self._game, Interpreted) else _EDGE
            node = rules.move + self._branching * child + self._forward(cost)
            return _Mover((simulations + 1) * node, (simulations + 1) * _SIMULATION_CALL)
        if cost.depth:
            leaves = self._branching ** (1 + 0.7 * (cost.depth - 1))  # with alpha-beta's pruning
            return _Mover(leaves * (rules.child + evaluation), call * cost.depth)
        return _Mover(evaluation, call)

    def _forward(self, cost: MoveCost) -> float:
        numbers = self._game.observation_size + self._game.actions
        return cost.multiplications and 1e-6 + _NUMBER * numbers + _MULTIPLICATION * cost.multiplications

    def _gradient(self, cost: MoveCost) -> float:
        backward = 3 * _MULTIPLICATION * cost.multiplications + _WEIGHT * cost.table_updates
        return self._forward(cost) + 1e-6 + backward

    def _rows(self, agent: AgentPlan, games: float) -> float:
        """Of its table of actions, if it has one, after so many games. Only their openings repeat."""
        if self._costs[agent.name] != MoveCost():
            return 0
        repeated = math.log(max(games, 1), max(self._branching, 2))
        return min(games * max(self.moves - repeated, 1) / 2, self._states)

    def _tabulating(self, player: _Mover) -> float:
        """Asking a player about every state of a compiled game."""
        states = self._states if isinstance(self._game, Compiled) else 0
        return states * (player.each + _TABLE_ROW + _TABLE_CELL * self._game.actions) + 10 * player.call

    def _measuring(self, agent: AgentPlan) -> float:
        """Asking its member about every choice in a factored game, and the passes that follow."""
        rules, multiplications = factorable_rules(self._game), self._costs[agent.name].multiplications
        assert rules
        return rules.count_information_states() * (_FACTORED_STATE + _FACTORED_PRODUCT * multiplications)

    def _exact(self, agent: AgentPlan) -> bool:
        """Whether its members are measured exactly."""
        searches = agent.simulations or self._costs[agent.name].depth > 1
        return self._small or (isinstance(self._game, Compiled) and not searches)


def _rules_cost(game: Game, branching: float) -> _Rules:
    if isinstance(game, Compiled):  # a large one's observations come from replaying the source's moves
        return _Rules(3e-7, 5e-8, 1e-7 if game.small else _rules_cost(game.source, branching).move)
    if game.forward_only:  # about what PettingZoo's board games take
        return _Rules(1e-4, 1e-6, 1e-4)
    if not isinstance(game, Interpreted):
        size = game.start(1).nbytes
        return _Rules(5e-7 + 5e-9 * size + 1e-8 * game.actions, 1.5e-7 + 1e-9 * size, 5e-7)
    if game.name.startswith("openspiel:"):
        move = 1.5e-5 + 1.2e-6 * branching
    else:  # Python tends to try every action for its list of legal ones
        move = 1.5e-5 + 1e-6 * min(game.actions, 8 * branching)
    return _Rules(move, 6e-6, 1.2 * move)


def _total(stages: Iterable[Stage]) -> Stage:
    return reduce(Stage.plus, stages, Stage(0, 0.0))
