"""The learners that come with the product, and finding any learner by name."""

from importlib import import_module
from typing import Any, NamedTuple

from games.errors import UserError, unknown
from games.game import Game, two_player_zero_sum
from games.plugins.user_code import UserCode
from learners.learner import Learner
from learners.user_learner import UserLearner, load_learner


class LearnerEntry(NamedTuple):
    cls: str  # `module:Class` in this package; importing the module must not import torch
    summary: str


LEARNERS = {
    "q_learning": LearnerEntry("values.q_learning:QLearning", "tabular Q-learning"),
    "dqn": LearnerEntry("values.dqn:Dqn", "deep Q-learning, with replay and a target network"),
    "td": LearnerEntry("values.td:TemporalDifference", "afterstate values by Monte Carlo, TD(0) or TD(λ)"),
    "bootstrap": LearnerEntry(
        "values.bootstrap:Bootstrap", "values from search: TD-Root, TD-Leaf or TreeStrap"
    ),
    "alphazero": LearnerEntry(
        "values.alphazero:AlphaZero", "a policy and value network, taught by its own tree search"
    ),
    "fsp": LearnerEntry(
        "responses.fsp:FictitiousSelfPlay",
        "fictitious self-play: a fitted best response and an average table",
    ),
    "nfsp": LearnerEntry("responses.nfsp:NeuralFictitiousSelfPlay", "neural fictitious self-play"),
    "xfp": LearnerEntry("responses.xfp:FictitiousPlay", "full-width fictitious play, on the exact tree"),
    "league_fsp": LearnerEntry(
        "responses.league_fsp:LeagueFictitiousPlay", "responds to a uniform draw of its past responses"
    ),
    "psro": LearnerEntry(
        "responses.psro:Psro", "policy-space response oracles, with exact or learned responses"
    ),
    "minimax_q": LearnerEntry("values.minimax_q:MinimaxQ", "Q-learning over joint actions, for Markov games"),
    "reinforce": LearnerEntry(
        "gradients.reinforce:Reinforce", "REINFORCE: extra-gradient, simultaneous or alternating"
    ),
    "ppo": LearnerEntry(
        "gradients.ppo:Ppo", "proximal policy optimisation, optionally as magnetic mirror descent"
    ),
    "rnad": LearnerEntry("gradients.rnad:Rnad", "regularised Nash dynamics, measured by its last iterate"),
    "mccfr": LearnerEntry("regrets.mccfr:Mccfr", "Monte Carlo CFR with outcome sampling, in a table"),
    "deep_cfr": LearnerEntry("regrets.deep_cfr:DeepCfr", "Deep CFR from whole games, with DREAM's baseline"),
}


def refusal_of(learner: type[Learner], game: Game, settings: Any) -> str | None:
    """Why the learner cannot learn this game, if it cannot."""
    if game.scalar or learner.multiplayer:
        return learner.refusal(game, settings)
    learners = {name: find_learner(name) for name in LEARNERS}
    able = ", ".join(
        n for n, cls in learners.items() if cls.multiplayer and not cls.refusal(game, cls.Settings())
    )
    own = ", or set `multiplayer = True` in your own" * issubclass(learner, UserLearner)
    return f"it needs {two_player_zero_sum(game)}; use one of {able}{own}"


def find_learner(name: str, source: str | None = None) -> type[Learner]:
    """`source` stands in for the file of a user's learner."""
    if UserCode.is_reference(name):
        return load_learner(UserCode.read(name, source))
    if name not in LEARNERS:
        raise UserError(unknown("learner", name, LEARNERS))
    module, _, cls = LEARNERS[name].cls.partition(":")
    found: type[Learner] = getattr(import_module(f"learners.{module}"), cls)
    return found
