import shutil

import numpy as np
import pytest

from configs.plan import read_plan, restore_plan
from games.errors import UserError
from league.players import load_players
from league.rating.standings import Standings
from league.storage.run import Run
from tests.support.small_runs import history, quick, train

LEAGUE = (
    "game=kuhn_poker",
    "generations=6",
    "league.matchmaking=prioritised",
    "agents.rival={role: main, learner: {name: ppo, network: {hidden: [8]}}, matchmaking: nash}",
    "agents.hunter={role: main_exploiter, threshold: 1, timeout: 800}",
    "agents.scout={role: league_exploiter, threshold: 1, timeout: 600, jobs: 1}",
)


@pytest.fixture(scope="module")
def league(tmp_path_factory):
    return train(tmp_path_factory.mktemp("league") / "run", *LEAGUE)


def test_main_agents_are_frozen_every_generation_and_exploiters_at_their_timeout(league):
    agents = [[member.agent for member in record.members] for record in league.generations()]
    extra = [[], ["hunter"], ["scout"], ["hunter"], [], ["hunter", "scout"]]
    assert agents == [["main", "rival", *frozen] for frozen in extra]
    roles = {row.agent: row.role for row in Standings(league.generations()).table()[0]}
    assert roles == {"main": "main", "rival": "main", "hunter": "main_exploiter", "scout": "league_exploiter"}


def test_each_role_meets_its_own_opponents_and_all_games_are_counted(league):
    records = league.generations()
    met = {agent: {name for r in records[1:] for name in r.met[agent]} for agent in records[0].met}
    assert met["hunter"] == {"main", "rival"}
    past = met["scout"] - {"random", "minimax", "minimax:noise=0.25"}
    assert past <= set(Standings(records).members) and len({name.partition("-")[0] for name in past}) > 1
    assert "main" in met["main"] and "rival" not in met["main"]
    assert records[-1].games == 6 * 1400 == sum(sum(own.values()) for r in records for own in r.met.values())


def test_an_exploiter_is_frozen_at_70_percent_and_starts_afresh(tmp_path):
    run = train(
        tmp_path / "run",
        *("games_per_job=40", "generations=12", "learner.exploration=1", "league.mix={baselines: 1}"),
        "agents.hunter={role: main_exploiter, timeout: 1e9, games_per_job: 400, learner.exploration: 0.2}",
    )
    records = run.generations()
    frozen = [len(record.members) == 2 for record in records]
    assert frozen == [min(record.trials["hunter"].values()) >= 0.7 for record in records]
    assert any(frozen) and not all(frozen)
    again = train(tmp_path / "again", "generations=2", "agents.hunter={role: main_exploiter, timeout: 400}")
    assert not len(again.newest_states(2)[1]["hunter"]["keys"])


@pytest.mark.parametrize("stop", [1, 2, 4])
def test_a_league_resumes_exactly(league, tmp_path, stop):
    train(tmp_path / "run", *LEAGUE, f"generations={stop}")
    assert history(train(tmp_path / "run", *LEAGUE)) == history(league)


def test_a_league_replays_a_generation_whose_state_is_damaged(league, tmp_path):
    train(tmp_path / "run", *LEAGUE, "generations=3")
    (tmp_path / "run/states/000003.safetensors").write_bytes(b"")
    assert history(train(tmp_path / "run", *LEAGUE)) == history(league)


@pytest.mark.parametrize("rule", ["latest", "balanced", "nash"])
def test_a_thinned_league_with_clones_repeats_when_every_generation_is_resumed_or_replayed(tmp_path, rule):
    settings = (
        *(
            "game=rock_paper_scissors",
            "games_per_job=6",
            "league.mix={past: 1}",
            f"league.matchmaking={rule}",
        ),
        *("league.thinning={latest: 2, every: 5}", "league.rating_members=3"),
        "agents.scout={role: league_exploiter, timeout: 48}",
        *(f"agents.{clone}={{role: main, learner: xfp}}" for clone in "ab"),
    )
    whole = train(tmp_path / "whole", *settings, "generations=12")
    for last in range(1, 13):
        run = train(tmp_path / "run", *settings, f"generations={last}")
        if not last % 3:
            (tmp_path / f"run/states/{last:06}.safetensors").write_bytes(b"")
    assert history(run) == history(whole)
    members = Standings(run.generations()).members.values()
    assert len({member.hash for member in members}) < len(members)
    assert not (tmp_path / "run/members/main-2.safetensors").exists()


def test_a_run_that_died_while_copying_a_guest_is_no_run_yet(league, tmp_path, monkeypatch):
    settings = "game=kuhn_poker", f"league.guests={league.location}@1,{league.location}@2"
    save = Run.save_borrowed

    def die_half_way(run, members):
        save(run, dict(list(members.items())[:1]))
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Run, "save_borrowed", die_half_way)
        train(tmp_path / "run", *settings)
    assert not Run(tmp_path / "run").exists()
    assert len(read_plan(train(tmp_path / "run", *settings).location).borrowed) == 2


def test_guests_and_a_start_are_copied_so_the_run_outlives_theirs(tmp_path, cli):
    other = train(tmp_path / "other", "games_per_job=2000").location
    settings = f"league.guests={other}@2:noise=0.1", f"start={other}@latest", "league.mix={baselines: 1}"
    whole = train(tmp_path / "whole", *settings, "generations=6")
    run = train(tmp_path / "run", *settings, "generations=2")
    shutil.rmtree(other)
    assert cli("train", run.location, "generations=6").status == 0
    assert history(run) == history(whole)
    guest = f"{other}@main-2:noise=0.1"
    assert any(guest in record.met["main"] for record in run.generations())
    assert guest in [row.name for row in Standings(run.generations()).table()[1]]
    fresh = train(tmp_path / "fresh", "generations=1")
    assert run.generations()[0].members[0].elo > fresh.generations()[0].members[0].elo + 100


def test_a_member_of_another_game_or_kind_is_refused_by_name(league):
    for key in ("league.guests", "start"):
        with pytest.raises(UserError, match=rf"{key}: .*trained on kuhn_poker.*cannot play tic_tac_toe"):
            read_plan(None, [f"{key}={league.location}"])
    with pytest.raises(UserError, match=r"q_learning cannot start from .*@rival-2"):
        read_plan(None, ["game=kuhn_poker", f"start={league.location}@rival-2"])
    with pytest.raises(UserError, match="leave the options out"):
        read_plan(None, ["game=kuhn_poker", f"start={league.location}@2:noise=0.5"])


def test_a_generation_selects_the_first_main_agent(league):
    names = [
        entrant.name for entrant in load_players([f"{league.location}@{n}" for n in (2, "latest")]).entrants
    ]
    assert [name.rpartition("@")[2] for name in names] == ["main-2", "main-6"]


def test_an_agent_takes_what_it_leaves_out_from_main():
    plan = read_plan(
        "leduc-mmd", ["agents.b={role: main, learner.epochs: 3}", "agents.c={role: main, learner: fsp}"]
    )
    main, b, c = plan.agents
    assert b.settings == main.settings.model_copy(update={"epochs": 3}) and b.mix == main.mix
    assert (c.learner_name, c.jobs) == ("fsp", main.jobs)
    assert [agent.name for agent in read_plan("leduc-league", ["agents.scout=null"]).agents] == [
        "main",
        "hunter",
    ]
    assert len(read_plan("leduc-league", ["agents=null"]).agents) == 1
    assert read_plan("leduc-league", ["agents.scout.learner=ppo"]).agents[2].learner_name == "ppo"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["agents.main.role=main"], "agents.main: is always there"),
        (["agents.a/b.role=main"], "a name is"),
        (["agents.random.role=main"], "no baseline's"),
        (["agents.a.jobs=2"], "agents.a.role: is needed"),
        (["agents.a.role=exploiter"], "main_exploiter"),
        (["agents.a={role: main, treshold: 1}"], "'agents.a.threshold'?"),
        (["agents.a={role: main, timeout: 5}"], "no use for timeout"),
        (["agents.a={role: main_exploiter, learner: fsp}"], "fsp cannot exploit others"),
        (["agents.a={role: league_exploiter, mix: {self: 1}}"], "does not play itself"),
        (["agents.a={role: main, learner.step_size: 7}"], "agents.a.learner.step_size"),
        (["game=2048", "agents.a.role=main_exploiter"], "nobody to exploit"),
        (["lower_bound.learner=xfp"], "lower_bound.learner: xfp cannot exploit"),
        (["start=minimax"], "minimax is a baseline"),
        (["cluster.learner_actors=true"], "needs Ray"),
        (["league.matchmaking=pfsp"], "'prioritised', 'balanced', 'unbeaten' or 'nash'"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(UserError) as raised:
        read_plan(None, quick(*settings))
    assert message in str(raised.value)


def test_the_defaults_that_long_generations_spell_out_can_be_read_back():
    plan = read_plan(None, ["rounds=1000", "jobs=64", "games_per_job=2000"])
    assert plan.config.lower_bound.scoring_games == 10_000_000
    assert restore_plan(plan.manifest(), {}.get).manifest().config == plan.manifest().config


def test_several_agents_can_learn_a_single_player_game(tmp_path):
    settings = "game=2048", "rounds=1", "jobs=1", "games_per_job=1", "league.rating_games=2"
    more_than_a_slate = "agents.b.role=main", "generations=14", "league.matchmaking=prioritised"
    run = train(tmp_path / "run", *settings, *more_than_a_slate)
    assert np.isfinite([[member.score for member in record.members] for record in run.generations()]).all()


def test_an_exploiter_can_start_afresh_from_the_main_agent(tmp_path):
    run = train(tmp_path / "run", "agents.hunter={role: main_exploiter, start: main, timeout: 400}")
    states = run.newest_states(2)[1]
    hunter, main = (dict(zip(states[a]["keys"], states[a]["values"].tolist(), strict=True)) for a in states)
    assert len(main) > 100 and hunter == main
    assert read_plan(run.location).agents[1].start_name == "main"
    with pytest.raises(UserError, match=r"agents\.b\.start: ppo cannot start from main"):
        read_plan(None, ["agents.b={role: main_exploiter, start: main, learner: ppo}"])


def test_a_file_names_members_beside_itself_and_loses_no_agent(tmp_path, cli):
    folder = tmp_path / "my study"
    train(folder / "old run")
    (folder / "new.yaml").write_text(
        "start: old run@1\nleague: {guests: 'old run@2, old run@3'}\nagents:\n  rival:\n"
    )
    plan = read_plan(str(folder / "new.yaml"))
    assert [plan.config.start, *plan.config.league.guests] == [
        f"{folder}/old run@main-{n}" for n in (1, 2, 3)
    ]
    assert [agent.name for agent in plan.agents] == ["main", "rival"]
    assert cli("evaluate", f"minimax:depth=1,value={folder}/old run", "--json").json["game"] == "tic_tac_toe"
