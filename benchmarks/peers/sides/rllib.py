"""RLlib's PPO on OpenSpiel's Connect Four.

Its Ray is started as ours is, which keeps it on loopback and spares it the dashboard's start.
"""

import time

import pyspiel
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig
from ray.rllib.env.wrappers.open_spiel import OpenSpielEnv
from ray.tune.registry import register_env

from cluster.distributed.embedded import embedded_ray

_RUNNERS = 2
_GAMES_AT_ONCE = 32  # in each runner; its example's one game at a time is slower


def self_play(moves: int, shapes: list[dict]) -> list[float]:
    """Moves a second in the quickest iteration, for each shape of training. One policy has both seats."""
    with embedded_ray(_RUNNERS + 1, {}):
        return [_self_play(moves, **shape) for shape in shapes]


def _self_play(moves: int, hidden: list[int], epochs: int, minibatch: int, iterations: int) -> float:
    network = DefaultModelConfig(fcnet_hiddens=hidden, fcnet_activation="relu", vf_share_layers=False)
    config = _config(moves).rl_module(model_config=network)
    config.training(num_epochs=epochs, minibatch_size=minibatch)
    config.env_runners(num_envs_per_env_runner=_GAMES_AT_ONCE)
    config.multi_agent(policies={"main"}, policy_mapping_fn=lambda *_, **__: "main")
    algorithm, rates = config.build_algo(), []
    for _ in range(iterations):
        began = time.perf_counter()
        played = algorithm.train()["env_runners"]["num_env_steps_sampled"]
        rates.append(float(played) / (time.perf_counter() - began))
    algorithm.stop()
    return max(rates)


def _config(moves: int) -> PPOConfig:
    register_env("connect_four", lambda _: OpenSpielEnv(pyspiel.load_game("connect_four")))
    config = PPOConfig().environment("connect_four").training(train_batch_size_per_learner=moves)
    return config.env_runners(num_env_runners=_RUNNERS, sample_timeout_s=600)
