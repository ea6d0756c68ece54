"""`RUN@nash`, wherever a member can be named."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from actors import GameEnv
from league import load_player
from league.model import Model
from league.players import read_member
from league.storage.run import Run
from tests.support.mixtures import WEIGHTS, with_mixture
from tests.support.small_runs import quick, train

CHEAP = ("league.baselines=[]", "league.rating_games=2")
GAMES = {
    "table": ("game=kuhn_poker",),
    "by-history": ("game=connect_four:rows=3,columns=3,k=3",),
    "drawn": ("game=connect_four:rows=3,columns=3,k=3", "node_budget=0"),
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    learner = "learner=ppo", "learner.network.hidden=8", "learner.learning_rate=0.05"
    trained = {form: train(folder / form, *game, *CHEAP, *learner) for form, game in GAMES.items()}
    return {form: with_mixture(run).location for form, run in trained.items()}


@pytest.fixture
def run(runs, tmp_path):
    return Run(shutil.copytree(runs["table"], tmp_path / "run"))


@pytest.mark.parametrize("form", ["table", "by-history"])
@pytest.mark.parametrize("options", ["", ":noise=0.2"])
def test_its_exact_result_is_the_weighted_mean_of_its_members(runs, cli, form, options):
    def seats(name):
        document = cli("evaluate", f"{runs[form]}@{name}{options}", "--against", "random", "--json").json
        assert document["exact"] and document["exploitability"] is not None
        return document["player"], [seat["payoff"] for seat in document["opponents"][0]["seats"]]

    expected = [sum(w * seats(name)[1][seat] for name, w in WEIGHTS[seat].items()) for seat in (0, 1)]
    assert seats("nash") == (f"{runs[form]}@nash-3{options}", pytest.approx(expected, abs=1e-12))


@pytest.mark.parametrize("form", ["by-history", "drawn"])
def test_every_caller_that_gives_the_moves_gets_the_posterior(runs, cli, form, tmp_path):
    name, lines = f"{runs[form]}@nash:noise=0.5", [line for line in np.ndindex(3, 3, 3) if len(set(line)) > 1]
    members = [load_player(f"{runs[form]}@{member}:noise=0.5") for member in WEIGHTS[1]]
    chances = np.array([[member.move(line).probabilities for member in members] for line in lines])
    likelihoods = [[member.move(line[:1]).probabilities[line[1]] for member in members] for line in lines]
    expected = np.array([np.average(own, 0, odds) for own, odds in zip(chances, likelihoods, strict=True)])
    assert not np.allclose(expected, chances.mean(axis=1), atol=1e-4), "it must differ from the prior's"

    player = load_player(name)
    np.testing.assert_allclose([player.move(line).probabilities for line in lines], expected, atol=1e-6)
    analysed = cli(
        "analyze", name, "--json", input="\n".join(",".join(map(str, line)) for line in lines)
    ).json
    np.testing.assert_allclose(
        [list(each["policy"].values()) for each in analysed["positions"]], expected, atol=1e-6
    )
    assert analysed["exact"]
    (file := tmp_path / "nash.safetensors").write_bytes(read_member(name).file.pack())
    np.testing.assert_allclose(Model(f"{file}:noise=0.5").predict(lines), expected, atol=1e-6)


@pytest.mark.parametrize("form", ["by-history", "drawn"])
def test_it_plays_an_arena_a_person_and_an_environment(runs, cli, form):
    name = f"{runs[form]}@nash"
    assert len(cli("arena", name, runs[form], "--games", 20, "--actors", 0, "--json").json["ratings"]) == 2
    assert "Moves: " in cli("play", name, input="0\n1\n2\n" * 9).out
    player = load_player(name)
    env = GameEnv(player.game, player, seat=1)
    for seed in range(10):
        info, over = env.reset(seed=seed)[1], False
        while not over:
            _, _, over, _, info = env.step(info["action_mask"].argmax())


@pytest.mark.parametrize("form", ["by-history", "drawn"])
def test_a_guest_is_kept_as_it_was_when_its_own_run_is_gone(runs, cli, form, tmp_path):
    source = shutil.copytree(runs[form], tmp_path / "source")
    settings = *GAMES[form], *CHEAP, f"league.guests={source}@nash"
    whole = train(tmp_path / "whole", *settings, "generations=2")
    halted = train(tmp_path / "halted", *settings, "generations=1")
    shutil.rmtree(source)
    assert cli("train", halted.location, "generations=2").status == 0
    last, expected = halted.generations()[1], whole.generations()[1]
    assert (last.members, last.pairings) == (expected.members, expected.pairings)
    assert f"{source}@nash-3" in {pairing.opponent for pairing in last.pairings}


def test_an_earlier_mixture_plays_until_it_loses_a_member(run, cli):
    with_mixture(run, [{"main-1": 1}, {"main-2": 1}], generation=2)
    assert len({load_player(f"{run.location}@{name}").move("0,1", seed=0) for name in ("nash-2", 1)}) == 1
    with_mixture(run, [{"main-3": 1}] * 2, thinned=["main-1"])
    assert "needs main-1, which thinning removed" in cli("evaluate", f"{run.location}@nash-2").error
    assert "from 1 to 3" in cli("evaluate", f"{run.location}@nash-4").error
    assert "none of its members has the option depth" in cli("evaluate", f"{run.location}@nash:depth=2").error


def test_a_run_without_a_mixture_says_what_to_do(run, cli, tmp_path):
    with_mixture(run, None, generation=2)
    assert "use @nash" in cli("evaluate", f"{run.location}@nash-2").error
    with_mixture(run, None)
    assert f"selfplay train {run.location} generations=4" in cli("evaluate", f"{run.location}@nash").error
    alone = train(tmp_path / "alone", "game=kuhn_poker", "generations=1", "league.rating_members=0")
    assert "league.rating_members=0" in cli("evaluate", f"{alone.location}@nash").error
    solo = train(
        tmp_path / "solo", "game=2048", "generations=1", "games_per_job=1", "learner=q_learning", *CHEAP
    )
    assert "one player" in cli("evaluate", f"{solo.location}@nash").error


def test_no_learner_starts_from_it(run, cli, tmp_path):
    settings = "game=kuhn_poker", "learner=reinforce", f"start={run.location}@nash"
    assert "is a mixture" in cli("train", *quick(*settings), "--out", tmp_path / "new").error


def test_it_is_scored_exactly_on_a_file_of_positions(runs, cli, tmp_path):
    (file := tmp_path / "p.csv").write_text("moves,column_0,column_1,column_2\n10,0,1,1\n")
    for name in (f"{runs[form]}@nash" for form in ("by-history", "drawn")):
        scored, move = (
            cli("evaluate", name, "--positions", file, "--json").json,
            load_player(name).move([1, 0]),
        )
        assert scored["exact"] and scored["wrong_moves"] == pytest.approx(move.probabilities[0])


def test_a_member_of_an_agent_called_nash_keeps_its_name(run):
    file = run.store.root / "members/main-3.safetensors"
    shutil.copy(file, file.with_stem("nash-3"))
    [main] = run.generations()[-1].members
    with_mixture(run, members=[main, replace(main, name="nash-3", agent="nash")])
    assert read_member(f"{run.location}@nash-3").file.frozen.hash() == main.hash
    mixture = read_member(f"{run.location}@nash")
    assert mixture.file.frozen.hash() == read_member(mixture.name).file.frozen.hash() != main.hash
