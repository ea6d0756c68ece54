"""What every learner in the catalogue must do. A new learner joins with a file in cases/."""

import copy
import json
import math
import pickle
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest
import yaml
from safetensors.numpy import load, save

from actors.players.frozen import Frozen, Storable
from actors.players.history import unmerge_for
from actors.players.player import Uniform
from games import load_game
from games.compilation.unmerged import Unmerged, with_recall
from games.errors import UserError
from games.exact.response import exploitability
from league.evaluation.matches import table_of
from learners.catalogue import LEARNERS, find_learner
from learners.gradients.reinforce import TableModel
from learners.learner import Learner
from learners.responses.averaging import Averaging
from tests.support.sparring import Sparring, build, read_only


@dataclass(frozen=True)
class Case:
    learner: str
    game: str  # compiled, with illegal moves unless the learner has another case
    rounds: int
    games: int  # in a round
    reaches: float  # the exploitability after those rounds is at most this
    settings: dict = field(default_factory=dict)

    def build(self, seed=0, game=None):
        return build(find_learner(self.learner), game or load_game(self.game), seed, **self.settings)

    @property
    def sparring(self):
        return Sparring(load_game(self.game), self.games)


CASES = [
    Case(file.stem, **fields)
    for file in sorted(Path(__file__).with_name("cases").glob("*.yaml"))
    for fields in yaml.safe_load(file.read_text())
]

pytestmark = pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.learner}-{case.game}")


class Foreign(Uniform, Storable):
    """A member of a kind that no learner makes."""

    def freeze(self):
        return Frozen("foreign", {}, {})

    @classmethod
    def from_frozen(cls, frozen):
        return cls()


def table(case, policy):
    """Worked out afresh, since `tabulate` remembers its answers."""
    game, [policy] = unmerge_for(load_game(case.game), pickle.loads(pickle.dumps(policy)))
    return policy.probabilities(game, game.tree.node)


def trained(case, rounds=3, **options):
    learner = case.build(**options)
    case.sparring.train(learner, rounds)
    return learner


def assert_same_state(learner, other):
    np.testing.assert_equal(learner.state(), other.state())
    assert learner.policy().freeze().hash() == other.policy().freeze().hash()


def test_it_is_in_the_catalogue_and_accepts_its_game(case):
    assert {case.learner for case in CASES} == set(LEARNERS)
    cls = find_learner(case.learner)
    settings = cls.Settings(**case.settings)
    assert cls.refusal(load_game(case.game), settings) is None
    assert cls.Settings(**json.loads(settings.model_dump_json())) == settings


def test_it_improves(case):
    game, learner = load_game(case.game), case.build()
    before = exploitability(*table_of(game, learner.policy()))
    metrics = case.sparring.train(learner, case.rounds)
    assert exploitability(*table_of(game, learner.policy())) <= case.reaches < before / 2
    assert all(type(value) in (int, float) and math.isfinite(value) for value in metrics.values())


@pytest.mark.parametrize("rounds", [1, 3])
def test_it_resumes_exactly(case, rounds):
    learner, resumed = trained(case, rounds), case.build(seed=1)
    assert save(learner.state()) != save(resumed.state())
    resumed.restore(read_only(load(save(learner.state()))))
    assert_same_state(learner, resumed)
    assert case.sparring.train(learner, 3, start=rounds) == case.sparring.train(resumed, 3, start=rounds)
    assert_same_state(learner, resumed)


def test_illegal_moves_have_probability_zero(case):
    for learner in (case.build(), trained(case)):
        legal = unmerge_for(load_game(case.game), learner.policy())[0].tree.legal
        probabilities = table(case, learner.policy())
        assert probabilities.dtype == np.float64
        assert (probabilities >= 0).all() and not probabilities[~legal].any()
        np.testing.assert_allclose(probabilities.sum(axis=1), 1, rtol=0, atol=1e-14)


def test_snapshots_and_requested_players_never_change(case):
    learner = trained(case)
    snapshot, requests = learner.policy(), learner.requests(case.sparring.round(3))
    assert bool(requests) != learner.exact
    before, played = snapshot.freeze().hash(), pickle.dumps(requests)
    case.sparring.train(learner, 3, start=3)
    assert snapshot.freeze().hash() == before != learner.policy().freeze().hash()
    assert pickle.dumps(requests) == played


def test_a_frozen_policy_plays_the_same_when_thawed(case):
    policy = trained(case).policy()
    kind, settings, tensors = policy.freeze()
    thawed = Frozen(kind, json.loads(json.dumps(settings)), read_only(load(save(tensors)))).to_player()
    assert thawed.freeze().hash() == policy.freeze().hash()
    np.testing.assert_array_equal(table(case, thawed), table(case, policy))


def test_it_survives_rounds_of_one_game(case):
    learner = case.build()
    metrics = Sparring(load_game(case.game), 1).train(learner, 5)
    assert all(map(math.isfinite, metrics.values()))
    assert np.isfinite(table(case, learner.policy())).all()
    if learner.exact:  # it plays none of its budget, so it loses nothing by a small one
        lavish = case.build()
        Sparring(load_game(case.game), 1000).train(lavish, 5)
        assert_same_state(learner, lavish)


def test_it_starts_from_its_own_members_or_says_that_it_cannot(case):
    member, pupil = read_only(trained(case).policy().freeze()).to_player(), case.build(seed=1)
    inherited = member.freeze().hash()
    with pytest.raises(UserError):
        pupil.start_from(Foreign())
    if type(pupil).start_from is Learner.start_from or isinstance(getattr(pupil, "model", None), TableModel):
        with pytest.raises(UserError, match="cannot start"):
            pupil.start_from(member)
        return
    pupil.start_from(member)
    np.testing.assert_array_equal(table(case, pupil.policy()), table(case, member))
    case.sparring.train(pupil, 3, start=3)
    assert pupil.policy().freeze().hash() != inherited == member.freeze().hash()


def blinded(game):
    blind = copy.copy(game)
    blind.tree = blind.tree._replace(payoff=None, chance=None, first=None, child=None, move=None)
    blind.payoffs = blind.sequences = None
    return blind


def blinded_but_recalling(game):
    """It keeps what each player remembers of its own moves, without which strategies have no average."""
    history_game, form = blinded(with_recall(game)), with_recall(game).sequences
    history_game.sequences = form._replace(ends=np.empty((2, 0), np.int64), payoff=np.empty(0))
    return as_recalled(game, history_game, blinded(game))


def as_recalled(game, history_game, merged):
    """A stand-in for `game`, of which `with_recall` gives `history_game`."""
    if not game.markov:
        return history_game
    history_game.merged, merged._memo = merged, game._memo | {Unmerged: history_game}
    return merged


def without_payoffs(game):
    """The same tree, in which every game is a draw."""
    history_game = copy.copy(with_recall(game))
    form = history_game.sequences
    history_game.sequences = form._replace(payoff=np.zeros_like(form.payoff))
    history_game.tree = history_game.tree._replace(payoff=np.zeros_like(history_game.tree.payoff))
    return as_recalled(game, history_game, copy.copy(game))


def test_only_an_exact_learner_reads_the_tree(case):
    """The learner is given a doctored game, while any games that it asks for are played in the true one."""
    learner, game = case.build(), load_game(case.game)
    if learner.exact:
        misled, informed = trained(case, 10, game=without_payoffs(game)), trained(case, 10)
        assert misled.policy().freeze().hash() != informed.policy().freeze().hash()
    else:
        blind = blinded_but_recalling(game) if isinstance(learner, Averaging) else blinded(game)
        assert_same_state(trained(case, game=blind), trained(case))
