import pytest

from configs.plan import read_plan
from games.errors import UserError
from league.rating.standings import Standings
from tests.support.small_runs import history, quick, train

KUHN = ("game=kuhn_poker", "learner=fsp", "generations=12")
SAMPLED = ("node_budget=0", "lower_bound.every=0", "league.baselines=[random]", "league.rating_games=100")


@pytest.mark.parametrize("rating_lag", [0, 1])
def test_a_run_stops_at_the_first_generation_that_meets_the_target_and_goes_on_without_it(
    tmp_path, rating_lag
):
    settings = *KUHN, f"league.rating_lag={rating_lag}"
    whole = train(tmp_path / "whole", *settings)
    best = [min(r.members[0].exploitability, r.mixture.exploitability) for r in whole.generations()]
    target = min(best[:5]) + 1e-9
    for _ in range(2):
        run = train(tmp_path / "run", *settings, f"until=exploitability:{target}")
        assert (run.count(), run.state()) == (best.index(min(best[:5])) + 1, "finished")
    assert history(train(tmp_path / "run", *settings)) == history(whole)


def test_a_sampled_score_must_be_reached_by_its_interval_and_the_champion_is_then_confirmed(tmp_path):
    run = train(tmp_path / "run", *SAMPLED, "generations=60", "until.score=0.6", "until.against=random")
    records = run.generations()
    lows = [p.interval[0] for r in records for p in r.pairings if p.opponent == "random"]
    assert 1 < len(records) < 60 and max(lows[:-1]) < 0.6 <= lows[-1]
    assert records[-1].playoff and not any(record.playoff for record in records[:-1])
    assert {pairing.games for pairing in records[-1].playoff} == {200}
    assert Standings(records).champion().hash in {
        h for p in records[-1].playoff for h in (p.player, p.opponent)
    }


def test_a_learner_that_gains_nothing_stops_on_a_plateau(tmp_path):
    still = "game=kuhn_poker", "learner=ppo", "learner.learning_rate=0", "rounds=1"
    assert train(tmp_path / "run", *still, "generations=100", "until=plateau").count() == 20


def test_an_exact_champion_needs_no_playoff(tmp_path):
    assert not train(tmp_path / "run").generations()[-1].playoff


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["until=soon"], "should be plateau, exploitability:NUMBER"),
        (["until=0.05"], "should be plateau, exploitability:NUMBER"),
        (["until=exploitability"], "until.exploitability"),
        (["until=score:75"], "at most 1, not 75"),
        (["game=2048", "until.score=9", "until.against=random"], "against nobody"),
        (["until.against=random"], "needs the `score`"),
        (["until.score=0.5", "until.against=minimx"], "minimax"),
        (["until=exploitability:0.1", "node_budget=0"], "is not exact"),
    ],
)
def test_a_target_that_could_never_be_met_is_refused(given, message):
    with pytest.raises(UserError, match=message):
        read_plan(None, quick(*given))


def test_targets_are_written_as_text_or_by_key():
    texts = ["until=plateau, exploitability=0.05"], ["until.plateau=true", "until.exploitability=0.05"]
    first, second = (read_plan(None, text).config.until for text in texts)
    assert first == second and first.exploitability == 0.05


def test_a_run_that_met_its_target_counts_as_finished_in_a_comparison(tmp_path, cli):
    run = train(tmp_path / "run", *KUHN, "until=exploitability:0.3")
    assert run.count() < 12 and "unfinished" not in cli("compare", run.location, "--json").out.replace(
        '"unfinished": []', ""
    )
