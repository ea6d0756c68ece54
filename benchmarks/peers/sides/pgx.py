"""Pgx's random play, with the whole loop compiled by XLA."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
import pgx
from pgx.experimental import act_randomly, auto_reset

from benchmarks.peers.sides import fastest

_NAMES = {"leduc_poker": "leduc_holdem"}
_BATCH = 4096
_STEPS = 64  # in a call, when games restart


def random_play(game: str, seconds: float, recorded: bool) -> dict:
    """Games a second by the better of two ways: a batch played to its end, or games restarted in place.

    The first wastes steps on finished games, and the second sets up a new game at every step.
    """
    rules = pgx.make(_NAMES.get(game, game))

    def kept(state: pgx.State) -> pgx.State:
        # Without the observation, the compiler drops what made it.
        return state if recorded else state.replace(observation=jnp.zeros(0))

    def init(key: jax.Array) -> pgx.State:
        return kept(rules.init(key))

    def step(state: pgx.State, action: jax.Array, key: jax.Array) -> pgx.State:
        return kept(rules.step(state, action, key))

    def start(key: jax.Array) -> tuple:
        """What a loop carries: the states, a key, the rewards so far, and the count of moves."""
        key, deal = jax.random.split(key)
        states = jax.vmap(init)(jax.random.split(deal, _BATCH))
        return states, key, states.rewards, 0

    def advance(step: Callable, carried: tuple) -> tuple[tuple, tuple]:
        before, key, rewards, moves = carried
        key, choice, luck = jax.random.split(key, 3)
        actions = act_randomly(choice, before.legal_action_mask)
        after = jax.vmap(step)(before, actions, jax.random.split(luck, _BATCH))
        record = before.observation, before.legal_action_mask, actions, after.rewards, after.terminated
        carried = after, key, rewards + after.rewards, moves + (~before.terminated).sum()
        return carried, record if recorded else ()

    def rate(step: Callable, steps: int) -> float:
        """Calls a second."""

        @jax.jit
        def play(key: jax.Array) -> tuple:
            last, records = jax.lax.scan(lambda carried, _: advance(step, carried), start(key), length=steps)
            return last[2], records

        jax.block_until_ready(play(key))
        return 1 / fastest(lambda: jax.block_until_ready(play(key)), seconds / 2)[0]

    # One slow pass finds the results, and how many steps the longest game needs.
    key, longest, once = jax.random.key(0), 0, jax.jit(lambda carried: advance(step, carried)[0])
    carried = start(key)
    first_movers = carried[0].current_player
    while not carried[0].terminated.all():
        carried, longest = once(carried), longest + 1
    payoffs, length = np.asarray(carried[2][jnp.arange(_BATCH), first_movers]), int(carried[3]) / _BATCH
    return {
        "rate": _BATCH * max(rate(step, longest), rate(auto_reset(step, init), _STEPS) * _STEPS / length),
        "payoff": float(payoffs.mean()),
        "error": float(payoffs.std() / _BATCH**0.5),
    }
