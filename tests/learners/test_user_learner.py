import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load, save

from actors.players.table import tabulate
from configs.plan import read_plan
from games import UserError, load_game
from games.exact.response import exploitability
from league.storage.run import Run
from learners.catalogue import LEARNERS, find_learner
from tests.support.commands import document, hashes, selfplay
from tests.support.sparring import Sparring, build, read_only

ROOT = Path(__file__).parents[2]
EXAMPLE = f"{ROOT}/examples/my_learner.py:RegretMatching"
QUICK = [
    "rounds=2",
    "games_per_job=20",
    "mlflow.enabled=false",
    "league.baselines=random",
    "league.rating_games=8",
]

SOUND = """
from dataclasses import dataclass
import numpy as np
from actors import *
from learners import *

class Plain: ...

@dataclass(frozen=True)
class Fixed(Policy):
    row: np.ndarray
    def probabilities(self, game, states):
        return np.tile(self.row, (len(states), 1))

class Always(Player):
    def __init__(self, action):
        self.action = action
    def act(self, game, states, rng):
        return Choice(np.full(len(states), self.action), np.ones(len(states)))

class MyTable(Table): ...

@dataclass
class Tally:
    bets: int

class CountBets:
    def record(self, game, episodes, recorded):
        return Tally(int(episodes.moves[episodes.turns >= 0].sum()))

class SoundSettings(Settings):
    network: NetworkSettings = NetworkSettings()

class Sound(Learner):
    Settings = SoundSettings
    def __init__(self, game, settings, rng):
        super().__init__(game, settings, rng)
        self.network = Network(settings.network.architecture(game.observation_size, 2), "cpu", rng)
    def requests(self, round):
        players = Noisy(Fixed(np.array([0.5, 0.5])), 0.1), self.policy()
        return [Request(player, Always(1), round.games, CountBets()) for player in players]
    def update(self, batches, round):
        assert all(type(batch.record) is Tally for request in batches for batch in request)
        bets = sum(batch.record.bets for request in batches for batch in request)
        loss = (self.network(self.network.tensor(np.ones((1, self.game.observation_size)))) - bets).square()
        self.network.optimizer_step(loss.sum(), bets * 1e-5)
        return {"loss": loss.sum().item()}
    def policy(self):
        return self.network.policy()
    def state(self):
        return self.network.state()
    def restore(self, state):
        self.network.restore(state)

class Mine(Sound):
    """


def write(folder, body="pass"):
    (folder / "mine.py").write_text(SOUND + body)
    return f"{folder}/mine.py:Mine"


def asking(arguments):
    return f"def requests(self, round): return [Request({arguments})]"


def test_the_example_improves_and_resumes_exactly():
    game = load_game("kuhn_poker")
    learner, resumed = (build(find_learner(EXAMPLE), game) for _ in range(2))
    sparring = Sparring(game, 1000)
    sparring.train(learner, 200)
    assert exploitability(game, tabulate(game, learner.policy())) < 0.03
    resumed.restore(read_only(load(save(learner.state()))))
    for each in (learner, resumed):
        sparring.train(each, 3, start=200)
    np.testing.assert_equal(learner.state(), resumed.state())


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("Settings = dict", "subclass of learners.Settings"),
        ("lag = 2", "lag must be 0 or 1"),
        ("def __init__(self): ...", r"could not be created from \(game, settings, rng\)"),
        ("def refusal(self, game, settings): ...", "refusal, a classmethod"),
        ("required_mix = classmethod(lambda *_: 'self')", "must return None, or a RequiredMix"),
        ("def requests(self, round): ...", "must return a list of actors.Request, not None"),
        (asking("Uniform, None, 1, CountBets()"), "instances of actors.Player"),
        (asking("Uniform(), None, 1.5, CountBets()"), "whole numbers of games"),
        (asking("Uniform(), None, 1, RecordCounts"), r"recorders such as RecordTrajectories\(\)"),
        (asking("Uniform(), None, 1, CountBets(), (2,)"), "seats"),
        (asking("Always(lambda: 0), None, 1, CountBets()"), "Always cannot be sent to actors"),
        (asking("Always(2), None, 1, CountBets()"), "Always.act chose an illegal move"),
        (asking("Always([1, 2, 3]), None, 1, CountBets()"), r"(?s)Always.act raised.*mine.py"),
        (asking("Fixed([0.5, 0.6]), None, 1, CountBets()"), "sum to 1"),
        (asking("Table(np.uint64([2, 1]), np.ones((2, 2))), None, 1, CountBets()"), "ascending uint64"),
        ("def update(self, batches, round): ...", "update must return a dict"),
        ("def update(self, batches, round): return {'loss': [1]}", "update must return a dict"),
        (
            "def update(self, batches, round): 1 / 0",
            r'(?s)update raised:\n  File "mine.py".*1 / 0.*ZeroDivision',
        ),
        ("def update(self, batches, round): raise SystemExit", "update raised"),
        ("def state(self): return {'steps': 3}", "numpy arrays of numbers, not {'steps': 3}"),
        ("def state(self): return [1]", "state must return a flat dict"),
    ],
)
def test_a_mistake_is_explained(tmp_path, body, message):
    with pytest.raises(UserError, match=message):
        [agent] = read_plan(None, ["game=kuhn_poker", f"learner={write(tmp_path, body)}"]).agents
        learner = build(agent.learner, load_game("kuhn_poker"))
        Sparring(learner.game, 4).train(learner, 1)
        learner.state()


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ("None", "actors.Table or a Network's policy"),
        ("MyTable(np.uint64([1]), np.ones((1, 2)))", "without the learner's file, not a MyTable"),
        ("Table(np.array([1]), np.ones((1, 2)))", "uint64 array, not int64"),
        ("Table(np.uint64([1]), np.ones((1, 3)))", r"array \[1, 2\], not float64 \[1, 3\]"),
        ("Table(np.uint64([1]), -np.ones((1, 2)))", "none negative"),
        (
            "Network(NetworkSettings().architecture(1, 1), 'cpu', np.random.default_rng()).policy()",
            "2 outputs",
        ),
    ],
)
def test_a_policy_that_cannot_be_a_member_is_explained(tmp_path, policy, message):
    cls = find_learner(write(tmp_path, f"def policy(self): return {policy}"))
    with pytest.raises(UserError, match=message):
        build(cls, load_game("kuhn_poker")).policy()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Plain", "must subclass learners.Learner"),
        ("Half", r"lacks policy\(\), requests\(\), restore\(\), update\(\)"),
        ("Mine:rate=3", "learner.KEY=VALUE"),
        ("Mien", "did you mean 'Mine'"),
    ],
)
def test_a_class_that_is_no_learner_is_refused(tmp_path, name, message):
    write(tmp_path, "pass\nclass Half(Learner):\n    def state(self): ...")
    with pytest.raises(UserError, match=message):
        find_learner(f"{tmp_path}/mine.py:{name}")


def test_a_player_that_is_changed_and_sent_again_plays_as_it_is_now(tmp_path):
    body = """table = Table(np.uint64([]), np.ones((0, 2)))
    def requests(self, round):
        keys = self.game.tree.keys
        vars(self.table).update(keys=keys, weights=np.eye(2)[[round.index] * len(keys)])
        return [Request(self.table, None, 1, CountBets())]"""
    learner = build(find_learner(write(tmp_path, body)), load_game("kuhn_poker"))
    sparring = Sparring(learner.game, 1)
    played = [sparring.play(learner.requests(sparring.round(index)), index) for index in (0, 1)]
    assert [batches[0][0].record.bets for batches in played] == [0, 2]


@pytest.mark.slow
def test_ray_actors_resumes_and_members_need_none_of_the_users_files(tmp_path):
    folder, local, remote = tmp_path / "code", tmp_path / "local", tmp_path / "remote"
    folder.mkdir()
    network = Path(shutil.copy(ROOT / "examples" / "my_network.py", folder))
    # Not compiled, so that actors build the network and are not sent a table.
    settings = ["game=kuhn_poker", "node_budget=0", "actors=0", *QUICK, f"learner={write(folder)}"]
    settings.append(f"learner.network.module={network}:Residual:width=8")
    document("train", *settings, "generations=2", "--out", local)
    document("train", *settings, "generations=1", "--out", remote)
    assert str(folder) not in (remote / "run.json").read_text()

    for file in folder.glob("*.py"):
        file.write_text(file.read_text() + "\nEDITED = True\n")
    refused = selfplay("train", *settings, "generations=2", "--out", remote)
    assert refused.returncode == 2 and refused.stderr.count("its file has changed") == 2

    shutil.rmtree(folder)
    document("train", remote, "generations=2", "actors=1")
    assert hashes(remote) == hashes(local) and len(set(hashes(local))) == 2
    member = shutil.move(remote / "members" / "main-2.safetensors", tmp_path)
    assert document("evaluate", member, "--node-budget", 1000)["exploitability"] > 0


@pytest.mark.parametrize(
    ("fault", "message"), [("{'loss': np.nan}", "its loss became nan"), ("{}['absent']", 'File "mine.py"')]
)
def test_a_loss_of_nan_or_an_exception_stops_the_run_with_the_last_generation_intact(
    tmp_path, fault, message
):
    body = f"""def update(self, batches, round): return {{}} if round.index < 3 else {fault}
    def __init__(self, *arguments): Learner.__init__(self, *arguments)
    def policy(self): return Table(np.uint64([]), np.ones((0, 2)))
    def state(self): return {{}}"""
    run = tmp_path / "run"
    result = selfplay(
        "train", "game=kuhn_poker", "actors=0", *QUICK, f"learner={write(tmp_path, body)}", "--out", run
    )
    assert result.returncode == 2 and message in result.stderr and "Traceback" not in result.stderr
    stored = Run(run)
    [generation] = stored.generations()
    assert stored.state() == "failed" and stored.newest_states(2)[0] == 1
    assert stored.member(generation.members[0]).frozen.kind == "table"


@pytest.mark.slow
def test_the_commands_in_the_manual(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "your-learner.md").read_text(), re.DOTALL)
    commands = [shlex.split(line)[1:] for line in "".join(blocks).replace("\\\n", "").splitlines()]
    assert len(commands) >= 4
    for command in commands:
        document(*command, cwd=tmp_path)


def test_the_manual_lists_every_learner():
    page = (ROOT / "docs" / "learners.md").read_text()
    assert re.findall(r"^\| \[`(\w+)`\]", page, re.MULTILINE) == list(LEARNERS)
