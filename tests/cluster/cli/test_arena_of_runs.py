"""`arena` with members of different runs."""

import pytest

from tests.support.small_runs import train


def test_members_of_different_runs_meet_under_their_own_names(cli, tmp_path):
    a, b = (train(tmp_path / f"seed{seed}", "game=kuhn_poker", f"seed={seed}").location for seed in (0, 1))
    result = cli("arena", f"{a}@1", f"{b}@1", f"{b}@latest", "--json").json
    names = [f"{a}@main-1", f"{b}@main-1", f"{b}@main-3"]
    assert result["exact"] and {rating["name"] for rating in result["ratings"]} == set(names)
    assert len(result["pairs"]) == 3
    for pair in result["pairs"]:
        [reverse] = cli("evaluate", pair["opponent"], "--against", pair["player"], "--json").json["opponents"]
        assert (pair["payoff"], pair["win"]) == pytest.approx((-reverse["payoff"], reverse["loss"]))
    assert any(pair["payoff"] for pair in result["pairs"])


def test_a_member_of_another_game_is_refused_by_a_message_that_names_both(cli, tmp_path):
    runs = [train(tmp_path / str(n), f"game={game}") for n, game in enumerate(["kuhn_poker", "leduc_poker"])]
    message = cli("arena", *(run.location for run in runs)).error
    assert "kuhn_poker" in message and "leduc_poker" in message and runs[1].location in message


def test_so_is_a_member_of_a_game_with_the_same_name_and_other_rules(cli, tmp_path):
    runs = []
    for stake in (1, 2):
        (folder := tmp_path / str(stake)).mkdir()
        (folder / "stakes.csv").write_text(f"{stake},-1\n-1,1\n")
        runs.append(train(folder / "run", f"game=matrix:file={folder}/stakes.csv"))
    first, second = (run.manifest().game for run in runs)
    message = cli("arena", *(run.location for run in runs)).error
    assert first.name == second.name and str(first) != str(second)
    assert str(first) in message and str(second) in message
