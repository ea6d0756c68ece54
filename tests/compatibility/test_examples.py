"""Each version's examples, unchanged, at tiny sizes."""

import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

TINY = ("generations=2", "rounds=2", "jobs=1", "games_per_job=16")
LOCAL = ("actors=0", "mlflow.enabled=false")


@pytest.fixture
def example(bring, monkeypatch):
    """Imports a stored example. The live ones have the same names, so neither may find the other."""
    bring("examples")
    monkeypatch.syspath_prepend(Path("examples").resolve())
    names = [file.stem for file in Path("examples").glob("*.py")]
    live = {name: sys.modules.pop(name) for name in names if name in sys.modules}
    yield import_module
    for name in names:
        sys.modules.pop(name, None)
    sys.modules.update(live)


@pytest.fixture
def script(example, cli, monkeypatch, capsys):
    """Runs an example's `main` on one seed, with its commands in this process and its runs tiny."""
    printed = []

    def selfplay(command, *arguments):
        printed.append(capsys.readouterr().out)  # which `cli` would discard
        if command == "train":
            arguments = [each for each in arguments if not str(each).startswith(("rounds=", "generations="))]
            arguments += TINY
        return cli(command, *arguments, "--json").json

    def run(name, *arguments):
        example("runs").selfplay = selfplay
        module = example(name)
        module.SEEDS = range(1)
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        module.main()
        return "".join([*printed, capsys.readouterr().out])

    return run


@pytest.mark.parametrize(
    "settings",
    [
        "game=examples/dots_and_boxes.py:DotsAndBoxes:rows=1,columns=2",
        "game=examples/minefield.py:Minefield:rows=2",
        "oshi-zumo-extragradient game=examples/ratio_game.py:RatioGame",
        "game=matrix:file=examples/biased_rock_paper_scissors.csv",
        "game=kuhn_poker learner=examples/my_learner.py:RegretMatching learner.exploration=0.5",
        "kuhn-nfsp learner.network.module=examples/my_network.py:Residual:width=8,blocks=1",
        "game=kuhn_poker league.baselines=examples/my_bot.py:Central",
    ],
    ids=["dots_and_boxes", "minefield", "ratio_game", "matrix", "my_learner", "my_network", "my_bot"],
)
def test_a_game_learner_network_or_bot_trains(cli, bring, settings):
    bring("examples")
    trained = cli("train", *settings.split(), *TINY, *LOCAL, "--out", "run", "--json").json
    measured = cli("evaluate", "run@2", "--against", "random", "--json").json
    assert measured["exploitability"] == pytest.approx(trained["generations"][1]["exploitability"], abs=1e-6)


def test_a_bot_that_states_its_probabilities_is_measured_exactly(cli, bring):
    bring("examples")
    measured = cli("evaluate", "examples/my_bot.py:Bluffer:bluff=0.25", "--game", "kuhn_poker", "--json").json
    assert measured["exploitability"] == pytest.approx(11 / 144)


def test_minimax_then_self_play(example, tmp_path):
    module = example("minimax_then_self_play")
    pupil = module.taught(tmp_path, module.FLAWED, 1000, seed=0)
    assert module.results(pupil, module.FLAWED)[0, 0] > 0.9
    assert module.exploitability_of(module.self_taught(tmp_path, module.FLAWED, 250, seed=0)) > 0.5
    assert module.exploitability_of("minimax") == 0


def test_rigged(example, tmp_path):
    module = example("rigged")
    assert module.results(module.learner(tmp_path, 250, seed=0), "minimax")[:, 0].tolist() == [0, 0]
    np.testing.assert_allclose(
        module.results("minimax:ties=first", "corners"), [[0, 1, 0], [1, 0, 0]], atol=1e-12
    )


def test_extragradient(example, tmp_path):
    module = example("extragradient")
    module.GENERATIONS, module.ROUNDS, module.SEEDS, module.STEP_SIZES = 2, 4, range(2), (0.3,)
    for method in module.METHODS:
        _, curves = module.tuned(tmp_path, "ratio game", method)
        assert curves.shape == (2, 2) and (curves > 0).all() and len(np.unique(curves)) == 4


def test_trainer(example, tmp_path):
    """Its runs are trained by a real `python -m cluster`."""
    [[games, positions, *lost, exploitability]] = example("trainer").train(
        "minimax", 0, tmp_path / "run", ["generations=1"]
    )
    assert games == 2000 and 100 < positions < 5478
    assert all(0 < percent < 100 for percent in lost) and 0 < exploitability <= 1


def test_search_bootstrapping(example, monkeypatch, capsys):
    module = example("search_bootstrapping")
    module.ROUND, module.DEPTH = 10, 1
    monkeypatch.setattr(sys, "argv", ["search_bootstrapping", "--games", "20"])
    module.main()
    _, *rows = (line.split() for line in capsys.readouterr().out.splitlines())
    assert [row[:2] for row in rows] == [[method, "20"] for method in module.METHODS]
    assert all(sum(cell.endswith("%") for cell in row) == 4 for row in rows)


@pytest.mark.parametrize(
    ("name", "rows"), [("leduc_learners", 1 + 6), ("soccer_q_learning", 1 + 2), ("dqn_2048", 2 + 12)]
)
def test_a_script_prints_its_table_and_draws_its_figure(script, name, rows):
    sampled = ["league.rating_games=2", "learner.network.hidden=8"] * (name == "dqn_2048")
    assert len(script(name, "--figure", "figure.png", *sampled).splitlines()) == rows
    assert Path("figure.png").read_bytes().startswith(b"\x89PNG")


def test_exploiters(script):
    assert script("exploiters", "leduc", "--seeds", "0").count("\n| ") == 1 + 4
