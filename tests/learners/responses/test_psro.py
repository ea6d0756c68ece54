"""PSRO may import the exact oracle, so import-linter cannot vouch for its learned form."""

import pytest

from tests.support.small_runs import train


def test_only_the_form_that_says_so_reads_exact_answers(tmp_path, monkeypatch):
    monkeypatch.setattr("learners.responses.psro.exact_oracle", None)
    settings = "game=kuhn_poker", "learner=psro"
    run = train(tmp_path / "learned", *settings, "learner.response=learned")
    assert run.count() == 3 and run.manifest().measured["main"].endswith("sampled games")
    with pytest.raises(AttributeError, match="NoneType"):
        train(tmp_path / "exact", *settings, "learner.response=exact")
