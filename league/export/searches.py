"""What a program needs, beside the network, to search as an AlphaZero member does."""

from dataclasses import replace
from typing import Any

from actors.alphazero.gumbel import tries_wins
from actors.alphazero.players import PolicyValue, SearchPolicy, TimedSearch
from actors.players.player import Player
from games.game import Game

SEARCHES = (
    "This player searches. `probabilities` alone is its weaker play without search. For its full strength, "
    "search with the game's rules as `search` says; examples/play_with_search.py of selfplay-league does."
)
VALUE_OUTPUTS = (
    "Two more outputs follow. `logits`, float32 [batch, actions], are the policy's scores before any mask, "
    "temperature or noise; ignore those of illegal actions. `value`, float32 [batch], from -1 to 1, is what "
    "the mover expects to win from here on, in multiples of `search.unit` and counted from half of "
    "`search.payoff_sum`."
)
_NO_METHOD = "None. Draw the move from `probabilities`; no search is described for a game of this kind."
_METHOD = (
    "Gumbel tree search (Danihelka et al. 2022) without Gumbel noise, with c_visit 50, c_scale "
    "`value_scale`, and sequential halving among at most 16 moves. It stops after `simulations`, or after "
    "`seconds` if that is set, and results that it proves are backed up exactly. With `win_draw_loss`, only "
    "a payoff's sign counts; otherwise divide it by `unit`. With `rescaled`, a node's action values are "
    "stretched to a range of 1. With `tries_wins`, a new node that has a win in one move counts as won. A "
    "game ends after `max_moves`, if that is set, as a draw unless `score_capped`. With "
    "`intermediate_rewards`, add what the mover has won so far to the network's value. At `temperature` 0 "
    "play the best move found, and otherwise draw from the improved policy raised to the power 1 / "
    "`temperature`. With probability `noise`, play any legal move instead. With 0 `simulations`, draw from "
    "`probabilities`."
)


def no_value_outputs(game: Game) -> str:
    search = ", or name the player with its search, as in RUN:simulations=200" * game.scalar
    return f"That is the only output. To get `logits` and `value` too, export with --value{search}."


def searches(player: Player) -> bool:
    return isinstance(player, SearchPolicy | TimedSearch)


def without_search(player: Player) -> Player:
    """Its network, at the same temperature. A player that does not search is returned as it is."""
    if not isinstance(player, SearchPolicy | TimedSearch):
        return player
    return replace(player.network, greedy=not player.temperature, temperature=player.temperature or 1.0)


def describe_search(game: Game, player: Player, noise: float) -> dict[str, Any]:
    network = without_search(player)
    assert isinstance(network, PolicyValue)
    return {
        "method": _METHOD if game.scalar else _NO_METHOD,
        "simulations": player.simulations if isinstance(player, SearchPolicy | TimedSearch) else 0,
        "seconds": player.seconds if isinstance(player, TimedSearch) else None,
        "temperature": 0.0 if network.greedy else network.temperature,
        "noise": noise,
        "value_scale": network.value_scale,
        "unit": network.unit,
        "payoff_sum": game.payoff_sum,
        "win_draw_loss": game.scalar and not game.graded,
        "rescaled": game.side_count == 1,
        "tries_wins": tries_wins(game),
        "max_moves": game.spec.max_moves,
        "score_capped": game.scores_capped,
        "intermediate_rewards": game.spec.intermediate_rewards,
    }
