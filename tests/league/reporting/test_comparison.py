"""`selfplay compare`, on run directories whose figures the tests choose."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.image import imread
from scipy import stats

from games.identity import Identity
from league.reporting.comparison.figure import draw
from league.reporting.comparison.summary import compare
from league.reporting.comparison.trials import Planned, find_trials, save_planned
from league.storage.locations import open_store
from league.storage.records import Generation, LowerBound, Manifest, Member, NashMixture
from league.storage.run import Run


def manifest(name="a", seed=0, generations=3, game="poker", rules=None, **settings):
    config = {"game": game, "seed": seed, "generations": generations, "time": None, "actors": 2, **settings}
    return Manifest(f"{name}{seed}", name, config, Identity(game, None, rules or game), {}, {})


@pytest.fixture
def write(tmp_path):
    """Writes a run with these exploitabilities. Each name has a setting of its own."""

    def write(values, name="a", seed=0, games=100, seconds=1.0, state="finished", member=None, **settings):
        run = Run(tmp_path / f"run{len(list(tmp_path.glob('run*'))):03}")
        run.save_manifest(manifest(name, seed, **{"generations": len(values), "preset": name, **settings}))
        for n, value in enumerate(values, 1):
            main = replace(Member(f"main-{n}", "main", f"h{n}", 10.0 * n, value, None), **(member or {}))
            other = Member(f"other-{n}", "other", f"o{n}", -1.0, 99.0, None, role="main_exploiter")
            run.commit(Generation(n, n * games, n * seconds, 0, 0, {}, 0, 0, [main, other], [], []), 2)
        run.save_final_status(state, "it diverged" if state == "failed" else None)
        return run

    return write


@pytest.fixture
def compared(cli, tmp_path):
    def compared(*options):
        [comparison] = cli("compare", tmp_path, *options, "--json").json["comparisons"]
        return comparison

    return compared


def axes_of(folder, **options):
    figure = draw(compare(find_trials([str(folder)]), **options))
    figure.draw_without_rendering()
    return figure.axes[0], [text.get_text() for text in figure.subfigs[0].legends[0].get_texts()]


@pytest.mark.parametrize("seeds", [2, 3, 5, 12])
def test_the_interval_is_scipys(write, compared, seeds):
    finals = np.random.default_rng(seeds).uniform(0.1, 0.2, seeds)
    for seed, final in enumerate(finals):
        write([0.01, final], seed=seed)  # the last member counts, not the best
    [group] = compared()["groups"]
    expected = stats.ttest_1samp(finals, 0).confidence_interval(0.95)
    assert [group["final"][key] for key in ("low", "high")] == pytest.approx(list(expected))
    assert group["final"]["mean"] == pytest.approx(finals.mean())
    assert [run["curve"][-1]["value"] for run in group["runs"]] == list(finals)


def test_the_table_has_no_interval_for_one_seed_or_for_seeds_that_agree(write, cli, tmp_path):
    write([0.5], "one")
    for seed in range(3):
        write([0.25], "same", seed)
        write([0.1 * (seed + 1)], "spread", seed)
    one, same, spread = cli("compare", tmp_path).out.splitlines()[2:5]
    assert one.endswith(" 0.5") and same.endswith("0.25 on each")
    assert spread.endswith("0.2 ± 0.25")  # 4.303 × 0.1 / √3


def test_groups_of_unequal_length_are_also_read_within_one_budget(write, compared, cli, tmp_path):
    write([0.9, 0.5], "short", games=250)
    write([0.8, 0.7, 0.6, 0.1], "long", games=200, seconds=3.0)
    result = compared()
    assert result["budget"] == 500
    assert [(g["final"]["mean"], g["at_budget"]["mean"]) for g in result["groups"]] == [
        (0.5, 0.5),
        (0.1, 0.7),
    ]
    assert "Within 500 games" in (table := cli("compare", tmp_path).out) and "0.7  400 games" in table

    def within(*options):
        return [group["at_budget"] and group["at_budget"]["mean"] for group in compared(*options)["groups"]]

    assert within("--at", "0.6k") == [None, 0.6]  # a short run is not carried forward
    assert within("--x", "time") == [0.5, None]  # nor a late one backward
    assert within("--x", "time", "--at", "0.1m") == within("--x", "seconds", "--at", "6") == [None, 0.7]


def test_a_seed_that_was_extended_is_read_where_the_others_end(write, compared):
    write([0.9, 0.6], seed=0)
    write([0.9, 0.4, 0.001], seed=1)
    result = compared()
    assert result["groups"][0]["final"]["values"] == [0.6, 0.4]
    assert "generation 2" in result["notes"][0]


def test_seeds_that_one_clock_stopped_are_read_at_their_ends(write, compared):
    write([0.9, 0.6], seed=0, seconds=3.0, time=6, generations=None)
    write([0.9, 0.5, 0.4], seed=1, seconds=2.0, time=6, generations=None)
    assert compared()["groups"][0]["final"]["values"] == [0.6, 0.4]


def test_no_seed_is_dropped_silently(write, compared, cli, tmp_path):
    write([0.9, 0.8, 0.7], seed=0)
    write([0.1], seed=1, generations=3, state="failed")
    write([0.2, 0.2], seed=2, generations=3, state="stopped")
    damaged = write([0.3, 0.3, 0.3], seed=3)
    (damaged.store.root / "generations/000002.json").write_text("{")
    planned = {
        f"s{seed}": Planned(manifest(seed=seed, preset="a"), error) for seed, error in [(4, None), (5, "no")]
    }
    save_planned(open_store(tmp_path), planned)
    [group] = compared("--at", 100)["groups"]
    states = ["finished", "failed", "unfinished", "failed", "never started", "failed"]
    assert [run["state"] for run in group["runs"]] == states
    assert group["final"]["seeds"] == [0] and group["at_budget"]["seeds"] == [0, 1, 2]
    table = cli("compare", tmp_path, "--out", tmp_path / "all.csv").out
    for words in (
        "1 of 6",
        "(seed 1) failed after generation 1: it diverged",
        "stopped",
        "damaged",
        "never started",
    ):
        assert words in table
    with (tmp_path / "all.csv").open() as file:
        assert list({row["seed"]: row["state"] for row in csv.DictReader(file)}.values()) == states
    axes, legend = axes_of(tmp_path)
    assert {"a (1 of 6 seeds)", "failed or unfinished"} <= set(legend)
    assert [list(line.get_ydata()) for line in axes.lines[:3]] == [[0.9, 0.8, 0.7], [0.1], [0.2, 0.2]]


def test_a_seed_counts_once_however_often_it_was_run_or_named(write, compared, cli, tmp_path):
    first = write([0.5], actors=1)
    write([0.5], actors=8)
    result = compared(first.location, f"{tmp_path}/../{tmp_path.name}")
    [group] = result["groups"]
    assert (
        group["final"]["seeds"] == [0] and len(group["repeats"]) == 1 and "counts once" in result["notes"][0]
    )
    assert [group["label"] for group in compared("--x", "time")["groups"]] == ["actors=1", "actors=8"]


def test_groups_are_labelled_by_what_differs(write, compared):
    for learner in (
        {"name": "ppo", "rate": 0.1, "kl": 1},
        {"name": "ppo", "rate": 0.2, "kl": 1},
        {"name": "fsp"},
    ):
        write([0.5], learner=learner)
    labels = ["learner=ppo learner.rate=0.1", "learner=ppo learner.rate=0.2", "learner=fsp"]
    assert [group["label"] for group in compared()["groups"]] == labels
    write([0.5], "b", learner={"name": "xfp"})
    assert [group["label"] for group in compared()["groups"]] == [f"a {label}" for label in labels] + ["b"]


def test_a_default_that_follows_another_setting_is_named_only_if_it_must_be(write, compared):
    write([0.5], rounds=1, lower_bound={"games": 10, "scoring_games": 5})
    write([0.5], rounds=2, lower_bound={"games": 20, "scoring_games": 10})
    assert compared()["groups"][1]["label"] == "rounds=2"
    write([0.5], rounds=2, lower_bound={"games": 7, "scoring_games": 10})
    assert compared()["groups"][1]["label"] == "lower_bound.games=20 …"


def test_each_game_gets_its_own_table_panel_and_metric(write, cli, tmp_path):
    write([0.5], game="poker")
    write([0.5], game="poker", rules="changed")
    write([None], game="go")
    write([None], game="solitaire", member={"score": 7.0, "elo": None})
    found = cli("compare", tmp_path, "--json").json["comparisons"]
    assert [(each["game"], each["metric"]) for each in found] == [
        ("poker (rules poker)", "exploitability"),
        ("poker (rules changed)", "exploitability"),
        ("go", "elo"),
        ("solitaire", "score"),
    ]
    assert "only through `random`" in found[2]["notes"][0]
    assert len(draw(compare(find_trials([str(tmp_path)]))).axes) == 4


def test_other_metrics(write, compared, cli, tmp_path):
    bound = LowerBound(0.0, 0.1, 10, 10, None, None)
    write([None], member={"measures": {"wrong_moves": 0.25}, "lower_bound": bound})
    write([None], "b")
    assert compared("--metric", "exploitability_lower_bound")["groups"][0]["final"]["mean"] == 0
    result = compared("--metric", "wrong_moves")
    assert [group["final"] and group["final"]["mean"] for group in result["groups"]] == [0.25, None]
    assert "b: no wrong_moves" in result["notes"][0]
    assert "did you mean 'wrong_moves'" in cli("compare", tmp_path, "--metric", "wrong_move").error


def test_a_learner_that_plays_no_games_is_a_level_and_sets_no_budget(write, compared, tmp_path):
    write([0.3, 0.02], "exact", games=0)
    assert compared()["x"] == "seconds"
    write([0.9, 0.5], "sampled")
    assert compared()["budget"] is None
    axes, legend = axes_of(tmp_path)
    assert list(axes.lines[0].get_ydata()) == [0.02, 0.02] and "plays no games" in legend[0]


@pytest.mark.parametrize("values", [[0.9, 0.001, 0.0], [0.9, 0.1, -1e-17], [0.0, 0.0], [0.9, 0.001]])
def test_every_point_is_inside_the_axes(write, tmp_path, values):
    write(values)
    axes, _ = axes_of(tmp_path)
    pixels = axes.transData.transform(axes.lines[0].get_xydata())
    assert len(pixels) == len(values) and all(axes.bbox.contains(*pixel) for pixel in pixels)


def test_users_names_stay_text(write, cli, tmp_path):
    names = ["$\\nonsense{$", "_hidden", "=1+1", " @SUM(A1)", '-a,"b"']
    for name in names:
        write([0.5, 0.25], name, game="$\\bad{$", member={"elo": -5.0})
    assert axes_of(tmp_path)[1] == [f"{name} (1 seed)" for name in names]
    files = [tmp_path / "figures" / name for name in ("a.PNG", "a.pdf", "a.csv")]
    assert cli("compare", tmp_path, "--metric", "Elo", *(f"--out={file}" for file in files)).status == 0
    assert imread(files[0]).std() > 0
    assert files[1].read_bytes().startswith(b"%PDF") and b"/Type3" not in files[1].read_bytes()
    with files[2].open() as file:
        rows = list(csv.DictReader(file))
    assert [row["group"] for row in rows[::2]] == names[:2] + [f"'{name}" for name in names[2:]]
    assert {row["value"] for row in rows} == {"-5.0"}


def test_default_labels_stay_short_and_distinct_however_much_differs(write, compared):
    for n in range(3):
        many = {f"a_long_setting_{k}": n % 2 + k for k in range(30)}
        write([0.5], learner={"name": "ppo", "rate": n / 10, **many})
    result = compared()
    assert [group["label"] for group in result["groups"]] == ["rate=0 …", "rate=0.1 …", "rate=0.2 …"]
    assert "leaves out" in result["notes"][0] and len(result["groups"][0]["settings"]) == 31
    assert compared("--label", "A=rate=0.1")["groups"][1]["label"] == "A"
    for n in range(3):
        write([0.5], "long" * 20, tuples=[0] * 50 + [n] + [0] * 50)
    labels = [group["label"] for group in compared()["groups"]]
    assert len(set(labels)) == 6 and max(map(len, labels)) <= 44


def test_a_group_is_named_by_any_of_its_runs_or_by_its_label(write, compared, cli, tmp_path, monkeypatch):
    for rate in (1, 2, 3):
        for seed in range(2):
            write([rate], seed=seed, rate=rate)
    monkeypatch.chdir(tmp_path)
    groups = compared("--label", "lr=3 (ours) = rate=3", "--label", "Slow=./run001/")["groups"]
    assert [(g["label"], g["final"]["mean"]) for g in groups] == [
        ("Slow", 1),
        ("rate=2", 2),
        ("lr=3 (ours)", 3),
    ]
    for labels, complaint in [
        (["A"], "fits no group"),
        (["A=run00"], "'rate=1', 'rate=2', 'rate=3'"),
        (["A=."], "several groups"),
        (["A=run000", "B=run001"], "both 'A' and 'B'"),
        (["A=run000", "A=run002"], "2 groups called 'A'"),
    ]:
        assert complaint in cli("compare", ".", *(f"--label={label}" for label in labels)).error


def test_differences_are_tested_within_the_common_budget(write, compared, cli, tmp_path):
    short, long = [0.50, 0.52, 0.57], [0.51, 0.55, 0.56]
    for seed in range(3):
        write([short[seed]], "short", seed)
        write([long[seed], 0.001 * seed], "long", seed)
    [tested] = compared()["differences"]
    assert tested["p"] == pytest.approx(stats.ttest_ind(short, long, equal_var=False).pvalue)
    assert (tested["difference"], tested["verdict"]) == (pytest.approx(-0.01), "no clear difference")
    assert "values within 100 games, by Welch's" in cli("compare", tmp_path).out


def test_too_few_seeds_are_said_to_be_too_few(write, cli, tmp_path):
    for seed in range(2):
        write([0.9 + seed / 1000], "a", seed)
        write([0.1 + seed / 1000], "b", seed)
    assert "too few seeds to test any" in cli("compare", tmp_path).out


def test_the_latex_tables_keep_labels_as_text(write, cli, tmp_path):
    for seed in range(3):
        first = write([(1 + seed) * 1e-5], "a", seed, game="leduc_poker")
        write([0.5 + seed / 100], "[b]", seed, game="leduc_poker")
    label = r"50% & $x_1^2$ \input{y}~#<--" + f"={first.location}"
    assert cli("compare", tmp_path, "--label", label, "--out", tmp_path / "t.tex").status == 0
    lines = (tmp_path / "t.tex").read_text().splitlines()
    name = r"50\% \& \$x\_1\textasciicircum{}2\$ \textbackslash{}input\{y\}\textasciitilde{}\#\textless{}-{}-"
    assert name + r" & 3 of 3 & 100 & 1.0 & 2$\times 10^{-5}$ $\pm$ 2.5$\times 10^{-5}$ \\" in lines
    assert name + r" & {[}b{]} & $-$0.51 & \textless{}0.001 & different \\" in lines
    assert r"\caption{leduc\_poker: exploitability, mean $\pm$ 95\% interval over seeds.}" in lines


def test_the_mixtures_exploitability_is_a_metric(write, compared):
    for seed, figures in enumerate([(0.4, 0.2), (0.3, None)]):
        run = write([0.9, 0.8], seed=seed)
        for record, value in zip(run.generations(), figures, strict=True):
            run.commit(replace(record, mixture=NashMixture([{"main-1": 1}] * 2, value)), 2)
    result = compared("--metric", "exploitability/nash")
    assert (
        result["groups"][0]["final"]["values"] == [0.2, 0.3] and "seed 1 has no exact" in result["notes"][0]
    )
    assert compared()["metric"] == "exploitability"


def test_one_group_can_be_drawn_by_its_mixture_beside_the_others_members(write, compared, cli, tmp_path):
    for name in "ab":
        run = write([0.9, 0.8], name)
        for record in run.generations():
            run.commit(replace(record, mixture=NashMixture([{"main-1": 1}] * 2, 0.3)), 2)
    for options in ("--mixture", run.location), ("--label", "b=b", "--mixture", "b"):
        finals = {group["label"]: group["final"]["mean"] for group in compared(*options)["groups"]}
        assert finals == {"a": 0.8, "b (Nash mixture)": 0.3}
    assert "fits no group" in cli("compare", tmp_path, "--mixture", "c").error
    assert (
        "cannot go with --metric elo" in cli("compare", tmp_path, "--mixture", "b", "--metric", "elo").error
    )


def test_a_last_member_that_was_not_measured_is_pointed_out(write, compared):
    write([0.9, None])
    assert "the last member of seed 0 has no exact figure" in compared()["notes"][0]


def test_a_sweep_of_which_nothing_has_run(cli, tmp_path):
    save_planned(open_store(tmp_path / "sweep"), {"a-seed0": Planned(manifest())})
    result = cli("compare", tmp_path, "--out", tmp_path / "empty.png")
    assert result.status == 0 and "0 of 1" in result.out and "never started" in result.out


def test_mistakes(write, cli, tmp_path):
    assert "nor a folder with runs" in cli("compare", tmp_path).error
    write([0.5])
    assert ".png, .pdf, .csv or .tex" in cli("compare", tmp_path, "--out", tmp_path / "a.jpg").error
    for budget in ("90s", "-1", "nan", ""):
        assert "--at takes" in cli("compare", tmp_path, f"--at={budget}").error
