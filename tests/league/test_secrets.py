import pytest

from league.secrets import redact


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("at http://ann:hunter2@host:5000/x failed", "at http://***@host:5000/x failed"),
        ("postgresql://ann:p@ss/w:rd@host/db", "postgresql://***@host/db"),
        ("https://token@host", "https://***@host"),
        ("mssql://host/db?driver=x&PWD=hunter2&a=1", "mssql://host/db?driver=x&PWD=***&a=1"),
    ],
)
def test_a_password_in_an_address_is_hidden(text, expected):
    assert redact(text) == expected == redact(expected)


@pytest.mark.parametrize(
    "text", ["s3://b/run@7", "http://host:5000/a@b", "http://[::1]:80/a@b", "runs/a@latest"]
)
def test_other_addresses_stay(text):
    assert redact(text) == text


def test_the_machines_own_secrets_are_hidden_wherever_they_occur(monkeypatch, tmp_path):
    (tmp_path / ".ray").mkdir()
    (tmp_path / ".ray/auth_token").write_text("token-in-a-file\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("RAY_AUTH_TOKEN_PATH", raising=False)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "aws/secret+key")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "http://ann:open%20sesame@host")
    assert redact("token-in-a-file, aws/secret+key, open sesame") == "***, ***, ***"
