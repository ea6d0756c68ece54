"""Configurations as people type them."""

import subprocess
import sys
from pathlib import Path

import pytest

from configs.documents import presets
from configs.plan import read_plan
from games import UserError
from games.compilation.compiled import Compiled
from games.factorisation.form import factorisation_of

CLEAN = """\
game: kuhn_poker
games_per_job: 1000000
learner:
  name: q_learning
  step_size: 0.001
"""


def from_file(tmp_path, data, *overrides):
    (tmp_path / "mine.yaml").write_bytes(data if isinstance(data, bytes) else data.encode())
    return read_plan(str(tmp_path / "mine.yaml"), overrides)


def mistakes(*overrides, source=None):
    with pytest.raises(UserError) as caught:
        read_plan(source, overrides)
    return str(caught.value)


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.replace("0.001", "1e-3"),
        CLEAN.replace("0.001", "1E-03"),
        CLEAN.replace("0.001", ".001"),
        CLEAN.replace("0.001", "'0.001'"),
        CLEAN.replace("1000000", "1_000_000"),
        CLEAN.replace("1000000", "1e6"),
        CLEAN.replace("1000000", "1.0e+6"),
        CLEAN.replace("1000000", "01000000"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("  ", "\xa0\xa0"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        ("# café\n" + CLEAN).encode("cp1252"),
        "---\n" + CLEAN + "league:\nmlflow:\n  # uri: later\n",
        CLEAN.replace("  step_size", "learner.step_size"),
        f"```yaml\n{CLEAN}```\n",
        CLEAN + "mlflow: {uri: null, experiment: a “big” one}\n",
    ],
)
def test_it_reads_the_same_however_it_was_saved(tmp_path, data):
    plan, clean = from_file(tmp_path, data), from_file(tmp_path, CLEAN)
    assert (plan.config.games_per_job, plan.agents[0].settings.step_size) == (1_000_000, 0.001)
    assert plan.default_out() == clean.default_out()


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (CLEAN + "game: leduc_poker\n", "'game' is on line 1 and again on line 6"),
        (CLEAN + "  step_size: 0.5\n", "'step_size' is on line 5 and again on line 6"),
        (CLEAN + "learner.step_size: 0.5\n", "learner.step_size: set twice"),
        (CLEAN.replace("  name", "\tname"), "line 4.*spaces, not tabs"),
        (CLEAN.replace("1000000", "1,000"), "games_per_job: should be a whole number, not '1,000'"),
        (CLEAN.replace("1000000", "true"), "games_per_job: should not be true or false"),
        (CLEAN + "  exploration: {start: 0,5, end: 0.1}\n", "line 6: the comma before '5' ends a value"),
        (CLEAN + "  exploration: {start: 1, end: 0, games: 20,000}\n", "the comma before '000'"),
        (CLEAN + "agents:\n  spy: {role:main_exploiter}\n", "line 7: 'role:main_exploiter' needs a space"),
        (CLEAN + "  network: {module: net.py:Net:width=8,blocks=1}\n", "'blocks=1' has no value"),
        (CLEAN.replace("kuhn_poker", "“kuhn_poker”"), "line 1: “kuhn_poker” has curly quotes"),
        ("game: mnk: rows=4", "line 1.*with no space, as in mnk:rows=4"),
        ("game:kuhn_poker", "a space after each colon"),
        ("# nothing yet\n", "is empty"),
        ("PK\x03\x04", "not a text file"),
        (CLEAN * 2 + "\x7f", "not plain text"),
        ("#" * 2**21, "too large"),
    ],
    ids=lambda value: value[-30:],
)
def test_what_is_ambiguous_or_wrong_is_named(tmp_path, data, complaint):
    with pytest.raises(UserError, match=complaint):
        from_file(tmp_path, data)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("90s", 90),
        ("0.1m", 6),
        ("10 min", 600),
        ("1h30m", 5400),
        ("1.5 Hours", 5400),
        ("7d", 604_800),
        ("0.000001s", 1e-6),
        ("45", 45),
    ],
)
def test_durations(text, seconds):
    assert read_plan(None, [f"time={text}"]).config.time == seconds


@pytest.mark.parametrize("text", ["soon", "1:30", "1,5h", "1h30", "h", "''", "inf", "9" * 30 + "d"])
def test_what_is_no_duration(text):
    assert "time: should be a time such as 90s" in mistakes(f"time={text}")


def test_yaml_traps_mean_what_they_say(tmp_path):
    config = from_file(tmp_path, "game: 2048\nactors: 4:30\ntime: 1h30m\nmlflow: {experiment: no}").config
    assert (config.game, config.actors, config.time, config.mlflow.experiment) == ("2048", "4:30", 5400, "no")


def test_all_mistakes_come_together_with_the_nearest_names():
    message = mistakes(
        "generatoins=3", "seed=-1", "time=soon", "learner.step_sise=1", "league.baselines=[minimux]", "oops"
    )
    assert "6 mistakes" in message
    for part in ("'generations'?", "seed:", "90s", "'learner.step_size'?", "'minimax'?", "'oops'"):
        assert part in message


def test_unknown_presets_games_and_learners_get_the_nearest_name():
    assert "did you mean 'leduc-nfsp'" in mistakes(source="leduc_nfsp")
    message = mistakes("game=tictactoe", "learner=qlearning", "league.mix.slef=1")
    assert all(f"'{name}'?" in message for name in ("tic_tac_toe", "q_learning", "league.mix.self"))


def test_a_mix_that_breaks_a_guarantee_is_refused_saying_why():
    message = mistakes("league.mix={self: 0.5, past: 0.5}", source="leduc-fsp")
    assert "fsp must play only against self, because" in message
    assert read_plan(None, ["game=kuhn_poker", "learner=fsp"]).agents[0].mix.self == 1


def test_overrides():
    assert read_plan("kuhn-nfsp", ["learner=q_learning"]).config.learner["name"] == "q_learning"
    exploration = read_plan(None, ["learner.exploration.end=0"]).agents[0].settings.exploration
    assert exploration.end == 0 < exploration.start
    plan = read_plan(None, ["league.baselines=random,minimax:ties=first,noise=0.10"])
    assert list(plan.baselines) == ["random", "minimax:noise=0.1,ties=first"]
    assert read_plan(None, ["time=90s"]).config.generations is None
    assert read_plan(None, ["time=90s", "generations=5"]).config.generations == 5


def test_the_default_folder_follows_only_the_settings_that_change_the_result():
    def out(*overrides):
        return read_plan("kuhn-nfsp", overrides).default_out()

    assert out().startswith("runs/kuhn-nfsp-")
    assert out() == out(
        "actors=0", "generations=99", "time=1h", "seed=0", "learner.device=cpu", "mlflow.uri=x"
    )
    assert (
        len({out(), out("seed=1"), out("jobs=9"), out("game=leduc_poker"), out("learner.recency=0.3")}) == 5
    )


def test_paths_in_a_file_may_be_relative_to_it(tmp_path):
    example = Path(__file__).parents[2] / "examples" / "biased_rock_paper_scissors.csv"
    (tmp_path / "payoffs.csv").write_bytes(example.read_bytes())
    assert from_file(tmp_path, "game: matrix:file=payoffs.csv").game.actions == 3


def test_a_password_stays_out_of_the_stored_configuration():
    assert "hunter2" not in str(read_plan(None, ["mlflow.uri=http://me:hunter2@127.0.0.1:9"]).manifest())


def test_every_preset_is_valid_and_is_checked_without_torch_or_ray():
    assert all(presets().values())
    code = """
import sys
from configs.documents import presets
from configs.plan import read_plan
assert len({read_plan(name).default_out() for name in presets()}) > 3
assert not {"torch", "ray", "mlflow"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("name", sorted(presets()))
def test_a_preset_that_only_baselines_can_grade_never_trains_against_them(name):
    plan = read_plan(name, here=False)
    exact = isinstance(plan.game, Compiled) or factorisation_of(plan.game)
    assert exact or plan.game.side_count == 1 or not any(agent.mix.baselines for agent in plan.agents)


def test_a_run_for_a_cluster_may_ask_for_a_gpu_that_this_machine_lacks():
    assert read_plan("kuhn-nfsp", ["learner.device=cuda"], here=False).config.learner["device"] == "cuda"


def test_two_bots_of_one_name_are_refused(tmp_path):
    for folder, pick in (("a", 0), ("b", -1)):
        (tmp_path / folder).mkdir()
        source = f"class Bot:\n    def act(self, view, rng):\n        return view.legal[{pick}]\n"
        (tmp_path / folder / "bot.py").write_text(source)
    assert "two different files" in mistakes(
        f"league.baselines={tmp_path}/a/bot.py:Bot,{tmp_path}/b/bot.py:Bot"
    )


def test_a_schedule_with_no_horizon_is_refused_since_it_would_end_after_one_game():
    message = mistakes("game=kuhn_poker", "learner=ppo", "learner.entropy={start: 0.2, end: 0.01}")
    assert "learner.entropy: goes from 0.2 to 0.01, so it needs `games`" in message


def test_a_constant_that_is_given_an_end_starts_where_it_was(tmp_path):
    data = "game: kuhn_poker\nlearner: {name: ppo, entropy: 0.2}"
    plan = from_file(tmp_path, data, "learner.entropy.end=0", "learner.entropy.games=100")
    assert [plan.agents[0].settings.entropy.at(games) for games in (0, 50, 100)] == [0.2, 0.1, 0]


def test_a_whole_mix_replaces_the_presets_and_one_share_joins_it():
    def mix(override):
        return read_plan("leduc-mmd", [override]).agents[0].mix.model_dump(exclude={"nash"})

    assert mix("league.mix={past: 1}") == {"self": 0, "past": 1, "baselines": 0}
    assert mix("league.mix.past=1") == {"self": 1, "past": 1, "baselines": 0}


def test_no_time_limit_leaves_the_presets_generations():
    assert read_plan("leduc-fsp", ["time=null"]).config.generations == 30


def test_a_learner_that_needs_baselines_is_refused_without_any(tmp_path):
    (tmp_path / "pupil.py").write_text(
        "from learners import RequiredMix\n"
        "from learners.values.q_learning import QLearning\n"
        "class Pupil(QLearning):\n"
        "    required_mix = classmethod(lambda *_: RequiredMix('baselines', 'it imitates them'))\n"
    )
    assert "league.baselines is empty" in mistakes(
        f"learner={tmp_path}/pupil.py:Pupil", "league.baselines=[]"
    )


def test_a_preset_after_the_settings_is_told_where_to_go():
    assert "before the key=value settings" in mistakes("seed=1", "kuhn-nfsp")


@pytest.mark.parametrize(
    ("game", "name"), [("tic_tac_toe", "tic-tac-toe"), ("kuhn_poker", "kuhn-poker"), ("mnk:rows=2", "mnk")]
)
def test_a_run_with_no_preset_is_named_after_its_game(game, name):
    assert read_plan(None, [f"game={game}"]).default_out().startswith(f"runs/{name}-")
