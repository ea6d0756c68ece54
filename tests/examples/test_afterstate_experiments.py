"""The conclusions of docs/experiments.md, from the scripts that make its tables."""

from types import SimpleNamespace

import pytest

from cluster import evaluate
from league import HistoryRow, read_history
from league.storage.run import Run


@pytest.mark.slow
def test_a_perfect_teacher_shows_fewer_positions_and_leaves_its_pupil_exploitable(example, tmp_path):
    progress = example("trainer").progress
    _, seen, to_random, to_minimax, exploitability = progress("minimax", 0, tmp_path / "perfect")[-1]
    _, noisy_seen, *noisy_losses = progress("minimax:noise=0.1", 0, tmp_path / "noisy")[-1]
    assert seen < 0.95 * noisy_seen
    assert to_minimax == 0 and to_random > 1 and exploitability > 0.5
    assert noisy_losses == pytest.approx([0, 0, 0])


@pytest.mark.slow
def test_treestrap_beats_plain_td_at_equal_games(example, tmp_path):
    script = example("search_bootstrapping")
    rows = [script.after_games(tmp_path, method, 0, 3000) for method in ("TreeStrap", "TD")]
    assert [row.games for row in rows] == [3000, 3000]
    [match] = evaluate(*(f"{row.player}:depth={script.DEPTH}" for row in rows)).matches
    assert match.score_low > 0.5


@pytest.mark.slow
@pytest.mark.parametrize("method", ["TD", "TreeStrap"])
def test_each_learner_gets_the_cpu_time_to_within_a_generation_by_its_own_records(example, tmp_path, method):
    chosen = example("search_bootstrapping").after_seconds(tmp_path, method, 0, seconds=0.5)
    timed = max(tmp_path.glob("*[0-9]s"), key=lambda run: read_history(run)[-1].seconds)
    history = read_history(timed)[: chosen.generation]
    *_, before, counted = (row.cpu_seconds - history[0].cpu_seconds for row in history)
    assert before < 0.5 <= counted
    entered, measured = (
        Run(run).generations()[chosen.generation - 1].members[0]
        for run in (chosen.player.rpartition("@")[0], timed)
    )
    assert entered.hash == measured.hash and chosen.player.endswith(entered.name)


@pytest.mark.parametrize(("cpu", "share", "generations"), [(0.5, 1, 12), (2, 1, 3), (2, 0.01, 3)])
def test_games_at_equal_time_depend_on_their_cost_and_not_on_a_busy_machine(
    example, monkeypatch, tmp_path, cpu, share, generations
):
    def self_play(run, method, seed, time):
        """Each generation costs `cpu`, the first 5 s more, on a `share` of a core."""
        spent = [5 + cpu]
        while spent[-1] / share < time:
            spent.append(spent[-1] + cpu)
        return [HistoryRow(n, None, 250 * n, s / share, s, None, None, None) for n, s in enumerate(spent, 1)]

    script = example("search_bootstrapping")
    monkeypatch.setattr(script, "self_play", self_play)
    monkeypatch.setattr(script, "after_games", lambda *given: SimpleNamespace(player=f"after {given[-1]}"))
    assert script.after_seconds(tmp_path, "TD", 0, seconds=6).player == f"after {250 * (1 + generations)}"
