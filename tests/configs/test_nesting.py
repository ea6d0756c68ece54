"""Deep or self-multiplying input gets one line."""

import pytest

import cluster
from configs.yaml_text import parse_yaml
from games import UserError

MULTIPLYING = "a0: &a0 [x,x,x,x,x,x,x,x,x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{','.join([f'*a{n}'] * 9)}]\n" for n in range(12)
)
MERGING = "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(60))
CHAINED = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(600))
DOCUMENTS = {
    "multiplying": (MULTIPLYING, "aliases expand to more than 2 MB"),
    "merging": (MERGING, "more than 5,000 keys"),
    "chained": (CHAINED, "more than 32 levels"),
    "mappings": ("learner: " + "{a: " * 600 + "1" + "}" * 600, "more than 32 levels"),
    "lists": ("learner: " + "[" * 100_000, "more than 32 levels"),
    "dots": ("a." * 400 + "a: 1", "more than 32 levels"),
    "itself": ("learner: &a {b: *a}", "the alias *a is inside what it stands for"),
}


@pytest.mark.parametrize(("text", "message"), DOCUMENTS.values(), ids=DOCUMENTS)
def test_in_a_file(cli, tmp_path, text, message):
    (tmp_path / "deep.yaml").write_text(text)
    [line] = cli("check", tmp_path / "deep.yaml").error.splitlines()
    assert message in line


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("league.baselines=" + "[" * 600 + "]" * 600, "more than 32 levels"),
        ("league=&a {mix: *a}", "inside what it stands for"),
        ("a." * 2000 + "a=1", "more than 32 levels"),
    ],
    ids=["lists", "itself", "dots"],
)
def test_on_the_command_line(cli, setting, message):
    [line] = cli("check", "game=kuhn_poker", setting).error.splitlines()
    assert message in line


def test_in_python():
    league = {}
    league["mix"] = league
    with pytest.raises(UserError, match="contain themselves"):
        cluster.train(league=league)


def test_ordinary_aliases_and_the_deepest_allowed_nesting_are_read():
    assert parse_yaml("a: &x {b: 1}\nc: {<<: *x, d: *x}", "")["c"] == {"b": 1, "d": {"b": 1}}
    assert str(parse_yaml("[" * 32 + "1" + "]" * 32, "")).count("[") == 32
