import pickle
import random
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from actors.players.player import Uniform
from actors.rollouts.jobs import Job
from actors.rollouts.recorders import RecordResults
from games import CHANCE, TERMINAL, UserError, load_game
from games.errors import RulesError
from games.loading import load_rules, restore_game

pettingzoo = pytest.importorskip("pettingzoo")

from gymnasium import spaces  # noqa: E402

from tests.support import environments  # noqa: E402

FILE = environments.__file__
CONNECT_FOUR = "pettingzoo:classic.connect_four_v3"
SEEDED = [1007, 1000, 1000]  # the chance moves of reset(seed=7)


def played(game, games=20, seed=0):
    return Job(Uniform(), Uniform(), games, RecordResults(), (0,), (seed,)).run(game).record


def lines(results):
    return [line.tolist() for line in np.split(results.moves, results.first[1:-1])]


def seed_of(line):
    return int("".join(str(move)[1:] for move in reversed(line[:3])))


def assert_sees(game, state, seat, flat, mask):
    assert game.turn(state) == seat
    padded = np.pad(flat, (0, game.observation_size - game.players - len(flat)))
    assert game.observe(state)[0].tolist() == [*padded, *np.eye(game.players)[seat]]
    assert np.flatnonzero(game.legal(state)).tolist() == np.flatnonzero(mask).tolist()


@pytest.mark.parametrize(
    ("name", "create", "endings"),
    [
        (CONNECT_FOUR, lambda: pettingzoo.make("aec", "classic/connect_four-v3"), {False}),
        (
            "pettingzoo:classic.rps_v2:max_cycles=3",
            lambda: pettingzoo.make("aec", "classic/rps-v2", max_cycles=3),
            {True},
        ),
        (f"{FILE}:env:turns=6", lambda: environments.env(turns=6), {False, True}),
    ],
    ids=["connect-four", "rps", "dice"],
)
def test_games_are_those_of_pettingzoos_own_loop(name, create, endings):
    game, env = load_game(name), create()
    results = played(game)
    for line, returns, capped in zip(lines(results), results.returns, results.capped, strict=True):
        env.reset(seed=seed_of(line))
        state, coming, totals, cut = game.replay(line[:3]), iter(line[3:]), Counter(), False
        for agent in env.agent_iter():
            seen, reward, terminated, truncated, info = env.last()
            totals[agent] += reward
            if terminated or truncated:
                cut |= not terminated
                env.step(None)
                continue
            space, mask = env.observation_space(agent), info.get("action_mask", [1] * game.actions)
            if isinstance(seen, dict) and "action_mask" in seen:
                space, seen, mask = space["observation"], seen["observation"], seen["action_mask"]
            assert_sees(game, state, env.possible_agents.index(agent), spaces.flatten(space, seen), mask)
            env.step((move := next(coming)) + env.action_space(agent).start)
            state = game.step(state, np.array([move]))
        assert game.turn(state) == TERMINAL and capped == cut
        assert returns.tolist() == [totals[agent] for agent in env.possible_agents]
    assert set(results.capped) == endings


def test_a_parallel_environment_is_a_move_for_each_live_seat():
    game, env = load_game(f"{FILE}:Targets"), environments.Targets()
    results = played(game)
    for line, returns in zip(lines(results), results.returns, strict=True):
        seen, _ = env.reset(seed=seed_of(line))
        state, coming, totals = game.replay(line[:3]), iter(line[3:]), Counter()
        while env.agents:
            actions = {}
            for agent in env.agents:
                assert_sees(game, state, int(agent[-1]), seen[agent], [1] * env.sizes[agent])
                assert game.joint(state) == (agent == "player_0")
                actions[agent] = next(coming)
                state = game.step(state, np.array([actions[agent]]))
            seen, rewards, *_ = env.step(actions)
            totals.update(rewards)
        assert game.turn(state) == TERMINAL and returns.tolist() == [totals[a] for a in env.possible_agents]
    assert results.capped.all() and game.simultaneous and len(set(np.diff(results.first))) > 1


def test_pettingzoos_connect_four_is_ours():
    theirs, ours = load_game(CONNECT_FOUR), load_game("connect_four", 0)
    results = played(theirs, seed=1)
    finals = np.concatenate([ours.replay(line[3:]) for line in lines(results)])
    assert (ours.turn(finals) == TERMINAL).all() and (ours.returns(finals) == results.returns).all()


@pytest.mark.parametrize("generator", ["own", "python", "numpy"])
def test_a_game_depends_only_on_its_moves(generator):
    game = load_game(f"{FILE}:Dice:generator={generator}")
    before = random.getstate()
    results = played(game)
    assert random.getstate() == before and len(game.reseeders) == (generator != "own")
    assert len(np.unique(results.returns, axis=0)) > 10
    for line, returns in zip(lines(results), results.returns, strict=True):
        assert (game.returns(game.replay(line)) == returns).all()


def test_a_state_can_be_stepped_again_or_in_another_process():
    game = load_game(CONNECT_FOUR)
    state = game.replay([*SEEDED, 3, 3])
    copies = np.concatenate([state, state, pickle.loads(pickle.dumps(state))])
    after = game.step(copies, np.array([0, 1, 2]))
    expected = np.concatenate([game.replay([*SEEDED, 3, 3, move]) for move in range(3)])
    assert (game.observe(after) == game.observe(expected)).all() and len(set(game.keys(after))) == 3
    assert (game.state_hashes(after) == game.state_hashes(expected)).all()
    assert game.observe(state).sum() == 3  # two stones, and the seat


def test_keys_tell_apart_only_what_the_mover_can():
    game = load_game(CONNECT_FOUR)
    one, other = game.replay([*SEEDED, 0, 1, 2, 3]), game.replay([1008, 1001, 1002, 2, 3, 0, 1])
    assert game.keys(one) == game.keys(other) and game.state_hashes(one) != game.state_hashes(other)
    assert game.turn(game.replay(SEEDED[:2])) == CHANCE
    with pytest.raises(UserError, match="begins with three moves of chance"):
        game.replay([3, 3, 4, 4])
    assert "player_0 observes" in game.view(one, 0) and game.view(one, 1) is None


def test_one_agent_has_a_score_and_partners_share_their_rewards():
    alone = load_game(f"{FILE}:Dice:players=1")
    assert alone.scalar and played(alone).payoffs.max() > 6
    results, game = played(load_game(f"{FILE}:Targets")), load_game(f"{FILE}:Targets:teams=0+2/1")
    apart, teams = results.returns, game.returns(np.concatenate(list(map(game.replay, lines(results)))))
    shared = (apart[:, 0] + apart[:, 2]) / 2
    assert (teams == np.column_stack([shared, apart[:, 1], shared])).all()


def test_a_mask_counts_even_if_the_space_leaves_it_out():
    assert (played(load_game(f"{FILE}:Undeclared")).returns == 4).all()


def test_a_move_limit_truncates():
    results = played(load_game(f"{FILE}:Faulty:fault=endless,max_moves=9"))
    assert results.capped.all() and set(np.diff(results.first)) <= {3 + 9, 3 + 10} and results.returns.any()
    assert set(np.diff(played(load_game(f"{FILE}:Targets:max_moves=1")).first)) == {3 + 3}  # a whole step
    assert set(np.diff(played(load_game(f"{CONNECT_FOUR}:max_moves=5")).first)) == {3 + 5}


@pytest.mark.parametrize("name", ["Dice", "Dice:generator=python", "Dice:generator=numpy", "Targets"])
def test_luck_is_noticed(name):
    game = load_game(f"{FILE}:{name}")
    assert game.stochastic and not game.idle_moves


@pytest.mark.parametrize(
    ("given", "canonical"),
    [
        (
            "pettingzoo:classic/rps-v2: num_actions=5, max_cycles=2",
            "pettingzoo:classic.rps_v2:max_cycles=2,num_actions=5",
        ),
        (f"{FILE}:Dice:teams=0+1,turns=12,players=2", "environments.py:Dice:players=2,teams=0+1"),
        (f"{FILE}:env:turns=4,players=2", "environments.py:env:players=2,turns=4"),
    ],
    ids=["registered", "class", "function"],
)
def test_a_game_is_restored_from_its_canonical_name(given, canonical):
    game = load_game(given)
    assert game.name == canonical and restore_game(game.identity, 0).identity == game.identity


def test_an_installed_package_is_named_like_pettingzoo_itself(tmp_path, monkeypatch):
    (tmp_path / "menagerie").mkdir()
    source = Path(FILE).read_text().replace("def env(", "def unused(") + "\nparallel_env = Targets\n"
    (tmp_path / "menagerie/targets_v0.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    assert load_game("pettingzoo:menagerie.targets_v0:players=2").players == 2


MISTAKES = {
    "pettingzoo:": "name one of PettingZoo's",
    "pettingzoo:classic.connect_four_v2": "did you mean 'classic.connect_four_v3'",
    "pettingzoo:os.path": "unknown PettingZoo environment",
    "pettingzoo:absent.thing_v1": "install the package",
    "pettingzoo:./mine.py:Mine": "without the prefix",
    "pettingzoo:classic.rps_v2:colour=red": "unexpected keyword argument 'colour'",
    "FILE:Dice:player=2": "did you mean 'players'",
    "FILE:Dice:team=0+1/2": "did you mean 'teams'",
    "FILE:Dice:players=9": "from 1 to 8 different agents, and lists 9",
    "FILE:Dice:teams=0+1": "must list each seat from 0 to 2 once",
    "FILE:Dice:teams=red": r"as in teams=0\+2/1\+3",
    "FILE:Dice:max_moves=0": "a count from 1",
    "FILE:Dice:generator=unseeded": "not repeatable",
    "FILE:Lingering": "call _was_dead_step",
    "FILE:Faulty:fault=continuous": "only Discrete",
    "FILE:Faulty:fault=sequence": "cannot be flattened",
    "FILE:Faulty:fault=reward": "the reward of player_1 is nan",
    "FILE:Faulty:fault=shape": r"observed \[0\], which does not fit Box",
    "FILE:Faulty:fault=nan": "observed NaN",
    "FILE:Faulty:fault=mask": "all zeros",
    "FILE:Faulty:fault=old": r"step\(\) must return",
    "FILE:Faulty:fault=endless": "give the option max_moves",
}


@pytest.mark.parametrize("name", MISTAKES)
def test_mistakes_are_named(name, monkeypatch):
    monkeypatch.setattr("games.backends.pettingzoo.game.MAX_MOVES", 100)
    with pytest.raises(UserError, match=MISTAKES[name]):
        load_game(name.replace("FILE", FILE))


def test_an_error_comes_with_its_traceback_and_the_moves_that_repeat_it():
    with pytest.raises(RulesError, match=r'(?s)reset\(seed=7\).*raise KeyError\("a slip"\)') as caught:
        load_rules(f"{FILE}:Faulty:fault=raises").replay([*SEEDED, 1, 2])
    assert caught.value.moves == (*SEEDED, 1, 2)


def test_rewards_that_last_gives_differently_are_warned_of(caplog):
    sound = played(load_game(f"{FILE}:Dice:turns=11")).returns
    assert not caplog.text
    assert (played(load_game(f"{FILE}:Sloppy:turns=11")).returns == sound).all()
    assert "by last()" in caplog.text


@pytest.mark.parametrize(
    ("module", "advice"),
    [("pettingzoo", "pip install 'pettingzoo>="), ("pettingzoo.classic.go.go", r"'pettingzoo\[classic\]'")],
)
def test_a_missing_library_is_named(monkeypatch, module, advice):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(UserError, match=advice):
        load_game("pettingzoo:classic.go_v6")
