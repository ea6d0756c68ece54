"""Commands, flags, configuration keys and JSON fields may be added, and never taken away."""

import json
import shlex
from pathlib import Path

import pytest

from configs.plan import read_plan
from learners.catalogue import find_learner
from tests.compatibility.outlines import json_types, leaves, settings_keys
from tests.compatibility.stored import each_entry


@each_entry("flags.json")
def test_a_command_takes_its_flags(cli, version, name, recorded):
    """Flags are parsed before --help is obeyed, so nothing runs, and a flag that help hides still counts."""
    ended = cli(name, "--help", *(f"{flag}=1" if valued else flag for flag, valued in recorded.items()))
    assert ended.status == 0, ended.err
    assert cli(name, "--help", "--no-such-flag").status == 2


@each_entry("catalogue.json")
def test_the_catalogue_keeps_its_names(cli, version, name, recorded):
    assert set(recorded) <= {entry["name"] for entry in cli("list", name, "--json").json[name]}


@each_entry("keys.json")
def test_settings_keep_their_keys_and_choices(version, name, recorded):
    model = (
        type(read_plan(None, ["game=kuhn_poker"]).config) if name == "run" else find_learner(name).Settings
    )
    today = settings_keys(model)
    assert [key for key, words in recorded.items() if key not in today or set(words) - set(today[key])] == []


@each_entry("configurations.json")
def test_a_configuration_with_every_key_spelt_out_means_what_it_did(cli, version, name, recorded):
    Path("mine.json").write_text(json.dumps(recorded))
    today, expected = leaves(cli("check", "mine.json", "--json").json["config"]), leaves(recorded)
    given = {key: value for key, value in expected.items() if value is not None}
    assert {key: today.get(key) for key in given} == given


@each_entry("documents.json")
def test_a_json_document_keeps_its_fields_and_their_types(cli, bring, name, recorded):
    bring(*recorded["needs"])
    today = json_types(cli(*shlex.split(recorded["command"]), input=recorded["input"]).json)
    for path, types in recorded["types"].items():
        assert path in today
        if known := set(types) - {"null"}:  # what was unknown may have become known
            assert set(today[path]) - {"null"} == known, path


def test_a_low_score_exits_with_1_and_a_mistake_with_2(cli):
    evaluate = ("evaluate", "random", "--game", "kuhn_poker", "--against", "random", "--fail-below")
    assert [cli(*evaluate, score).status for score in (0.4, 0.6, 7)] == [0, 1, 2]


@pytest.mark.parametrize(
    ("seat", "typed", "moves"), [("first", "1\n2\n3\n", "1,0,2,3"), ("second", "1\n2\n", "0,1,3,2")]
)
def test_play_takes_moves_on_standard_input(cli, seat, typed, moves):
    ended = cli(
        "play", "minimax:ties=first", "--game", "tic_tac_toe", "--seat", seat, input=typed + "4\n5\n6\n7\n8\n"
    )
    assert ended.status == 0 and "You lose" in ended.out and moves in ended.out, ended.out
