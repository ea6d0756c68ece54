"""Code in a stored run or member runs only with approval or a notice."""

import os
import pty
from dataclasses import replace
from pathlib import Path

import pytest

from games import loading
from games.plugins import trust
from league.storage.members import MemberFile
from tests.support.commands import selfplay, start
from tests.support.small_runs import train

NOTICE = "neither trained nor approved on this machine"
TRACE = "import os\nopen(os.environ['TRACE'], 'a').write({0!r} + ' ')\n"
FILES = {
    "game": """
from games import TERMINAL
class Pick:
    actions = 2
    start = lambda self: ()
    turn = lambda self, state: TERMINAL if len(state) == 2 else len(state)
    legal = lambda self, state, player: [0, 1]
    play = lambda self, state, action: (*state, action)
    payoffs = lambda self, state: (1, -1) if state[0] else (-1, 1)
""",
    "bot": "class Bot:\n    act = lambda self, view, rng: view.legal[0]\n",
    "network": "from torch import nn\nclass Net(nn.Linear):\n    def __init__(self, inputs, outputs):\n"
    "        super().__init__(inputs, outputs)\n",
}
SETTINGS = {
    "game": ["game={}:Pick"],
    "bot": ["game=kuhn_poker", "league.baselines=[{}:Bot]"],
    "network": ["game=kuhn_poker", "learner=ppo", "learner.network.module={}:Net"],
}


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Calling it moves to a machine of that name, in a new process."""

    def move(name):
        monkeypatch.setenv("SELFPLAY_CACHE", str(tmp_path / name))
        monkeypatch.setenv("TRACE", str(tmp_path / f"{name}.trace"))
        monkeypatch.setattr(trust, "_allowed", set())
        loading._load.cache_clear()
        return tmp_path / f"{name}.trace"

    return move


def strangers_run(tmp_path, machine, kind):
    machine("theirs")
    file = tmp_path / f"{kind}.py"
    file.write_text(TRACE.format(str(tmp_path)) + FILES[kind])
    run = train(tmp_path / "run", "generations=1", *(text.format(file) for text in SETTINGS[kind]))
    file.unlink()
    return run


@pytest.mark.parametrize("kind", FILES)
def test_every_kind_of_stored_code_is_refused_or_named(tmp_path, machine, cli, monkeypatch, kind):
    run = strangers_run(tmp_path, machine, kind)
    member = f"{run.location}/members/main-1.safetensors"
    command = ["check", run.location] if kind == "bot" else ["evaluate", member, "--against", "random"]
    machine("theirs")
    assert NOTICE not in cli(*command).err
    for _ in range(2):  # a notice is no approval
        machine("mine")
        ended = cli(*command)
        assert ended.status == 0 and ended.err.count(NOTICE) == 1 and f"{kind}.py:" in ended.err
    machine("mine")
    monkeypatch.setenv(trust.VARIABLE, "refuse")
    assert f"{kind}.py:" in cli(*command).error
    assert f"{kind}.py:" in cli("train", run.location, "generations=2").error


def test_refused_code_never_runs_and_a_terminal_is_asked(tmp_path, machine):
    run = strangers_run(tmp_path, machine, "game")
    export = "export", f"{run.location}/members/main-1.safetensors", "--out", tmp_path / "player.json"
    trace = machine("mine")

    def at_a_terminal(answer):
        keyboard, terminal = pty.openpty()
        os.write(keyboard, answer)
        with start(*export, stdin=terminal, stderr=terminal) as process:
            status = process.wait(120)
        shown = os.read(keyboard, 10_000).decode()
        os.close(keyboard), os.close(terminal)
        return status, "Run it? [y/N]" in shown and "game.py:Pick" in shown

    assert selfplay(*export, env={trust.VARIABLE: "refuse"}).returncode == 2
    assert at_a_terminal(b"\n") == (2, True) and not trace.exists()
    assert at_a_terminal(b"y\n") == (0, True) and trace.exists()
    (tmp_path / "player.json").unlink()
    approved = selfplay(*export, env={trust.VARIABLE: "refuse"})
    assert approved.returncode == 0 and NOTICE not in approved.stderr


def test_training_on_a_strangers_run_approves_its_code(tmp_path, machine, cli):
    run = strangers_run(tmp_path, machine, "game")
    machine("mine")
    assert NOTICE in cli("train", run.location, "generations=2").err
    machine("mine")
    assert NOTICE not in cli("evaluate", run.location).err


def test_a_stored_name_cannot_point_at_a_file_on_this_machine(tmp_path, machine, cli):
    run = strangers_run(tmp_path, machine, "game")
    trace, planted = machine("mine"), tmp_path / "planted.py"
    planted.write_text(TRACE.format("planted") + FILES["game"] + FILES["bot"])
    path, manifest = Path(run.location, "members/main-1.safetensors"), run.manifest()
    member = MemberFile.unpack(path.read_bytes(), "")
    path.write_bytes(replace(member, game=replace(member.game, name=f"{planted}:Pick", source=None)).pack())
    assert "lacks its source" in cli("evaluate", path).error
    league = manifest.config["league"] | {"baselines": [f"{planted}:Bot"]}
    for change in {"game": f"{planted}:Pick"}, {"league": league}:
        run.save_manifest(replace(manifest, config=manifest.config | change))
        assert "does not hold its source" in cli("train", run.location).error
    assert not trace.exists()


def test_a_misspelt_policy_is_an_error(tmp_path, machine, cli, monkeypatch):
    run = strangers_run(tmp_path, machine, "game")
    machine("mine")
    monkeypatch.setenv(trust.VARIABLE, "refused")
    assert "did you mean 'refuse'" in cli("evaluate", run.location).error
