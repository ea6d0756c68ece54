"""The learners that come with the product, and finding any learner by name."""

from importlib import import_module
from typing import NamedTuple

from games.errors import UserError, unknown
from games.user_code import UserCode
from learners.learner import Learner


class Entry(NamedTuple):
    cls: str  # `module:Class` in this package; importing the module must not import torch
    summary: str


LEARNERS = {
    "q_learning": Entry("q_learning:QLearning", "tabular Q-learning"),
    "dqn": Entry("dqn:Dqn", "deep Q-learning, with replay and a target network"),
    "td": Entry("td:TemporalDifference", "afterstate values by Monte Carlo, TD(0) or TD(λ)"),
    "bootstrap": Entry("bootstrap:Bootstrap", "values from search: TD-Root, TD-Leaf or TreeStrap"),
    "alphazero": Entry("alphazero:AlphaZero", "a policy and value network, taught by its own tree search"),
    "fsp": Entry(
        "fsp:FictitiousSelfPlay", "fictitious self-play: a fitted best response and an average table"
    ),
    "nfsp": Entry("nfsp:NeuralFictitiousSelfPlay", "neural fictitious self-play"),
    "xfp": Entry("xfp:FictitiousPlay", "full-width fictitious play, on the exact tree"),
    "league_fsp": Entry(
        "league_fsp:LeagueFictitiousPlay", "responds to a uniform draw of its past responses"
    ),
    "psro": Entry("psro:Psro", "policy-space response oracles, with exact or learned responses"),
    "minimax_q": Entry("minimax_q:MinimaxQ", "Q-learning over joint actions, for Markov games"),
    "reinforce": Entry("reinforce:Reinforce", "REINFORCE: extra-gradient, simultaneous or alternating"),
    "ppo": Entry("ppo:Ppo", "proximal policy optimisation, optionally as magnetic mirror descent"),
}


def find_learner(name: str, source: str | None = None) -> type[Learner]:
    """`source` stands in for the file of a user's learner."""
    if UserCode.is_reference(name):
        from learners.user_learner import load_learner

        return load_learner(UserCode.read(name, source))
    if name not in LEARNERS:
        raise UserError(unknown("learner", name, LEARNERS))
    module, _, cls = LEARNERS[name].cls.partition(":")
    found: type[Learner] = getattr(import_module(f"learners.{module}"), cls)
    return found
