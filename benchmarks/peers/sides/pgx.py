"""Pgx's random play, with the whole loop compiled by XLA and the observations left out of it."""

import jax
import jax.numpy as jnp
import numpy as np
import pgx
from pgx.experimental import act_randomly, auto_reset

from benchmarks.peers.sides import fastest

_NAMES = {"leduc_poker": "leduc_holdem"}
_BATCH = 4096
_STEPS = 64  # in a call, when games restart


def random_play(game: str, seconds: float) -> dict:
    """Games a second by the better of two ways: a batch played to its end, or games restarted in place.

    The first wastes steps on finished games, and the second sets up a new game at every step.
    """
    rules = pgx.make(_NAMES.get(game, game))

    def unobserved(state: pgx.State) -> pgx.State:
        return state.replace(observation=jnp.zeros(0))  # so the compiler drops what made it

    def init(key: jax.Array) -> pgx.State:
        return unobserved(rules.init(key))

    def step(state: pgx.State, action: jax.Array, key: jax.Array) -> pgx.State:
        return unobserved(rules.step(state, action, key))

    def advance(step, states: pgx.State, key: jax.Array) -> tuple[pgx.State, jax.Array]:
        key, choice, luck = jax.random.split(key, 3)
        actions = act_randomly(choice, states.legal_action_mask)
        return jax.vmap(step)(states, actions, jax.random.split(luck, _BATCH)), key

    @jax.jit
    def to_the_end(key: jax.Array) -> tuple[jax.Array, jax.Array]:
        """The first mover's payoffs [batch], and the mean number of moves."""
        key, deal = jax.random.split(key)
        starts = jax.vmap(init)(jax.random.split(deal, _BATCH))

        def move(carried: tuple) -> tuple:
            states, key, rewards, moves = carried
            moves += (~states.terminated).sum()
            states, key = advance(step, states, key)
            return states, key, rewards + states.rewards, moves

        carried = starts, key, starts.rewards, 0
        *_, rewards, moves = jax.lax.while_loop(lambda c: ~c[0].terminated.all(), move, carried)
        return rewards[jnp.arange(_BATCH), starts.current_player], moves / _BATCH

    @jax.jit
    def restarting(key: jax.Array) -> jax.Array:
        def move(_: int, carried: tuple) -> tuple:
            states, key = advance(auto_reset(step, init), *carried[:2])
            return states, key, carried[2] + states.rewards

        starts = jax.vmap(init)(jax.random.split(key, _BATCH))
        return jax.lax.fori_loop(0, _STEPS, move, (starts, key, starts.rewards))[2]

    key = jax.random.key(0)
    payoffs, length = map(np.asarray, to_the_end(key))
    restarting(key).block_until_ready()
    whole = _BATCH / fastest(lambda: jax.block_until_ready(to_the_end(key)), seconds / 2)[0]
    moves = _BATCH * _STEPS / fastest(lambda: restarting(key).block_until_ready(), seconds / 2)[0]
    return {
        "rate": max(whole, moves / float(length)),
        "payoff": float(payoffs.mean()),
        "error": float(payoffs.std() / _BATCH**0.5),
    }
