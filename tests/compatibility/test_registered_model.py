"""A model that an earlier version registered still loads, by real MLflow and as a player.

A tracking store is large and full of absolute paths, so only the model's files are kept, and registered here.
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from mlflow import MlflowClient

from league import load_player
from tests.compatibility.stored import ROUNDING, VERSIONS, assert_plays, each_with, read

NAME = "mine-3f9a1c"  # as in the manual
ASK = """
import json, sys, pandas
texts = sys.argv[1:]
lists = [[int(move) for move in text.split(",") if move] for text in texts]
forms = texts, lists, pandas.DataFrame({"moves": texts})
print(json.dumps([model.predict(form).tolist() for form in forms]))
"""


@each_with("model.json")
def test_it_predicts_and_plays_as_it_did(bring, version, tmp_path, monkeypatch):
    bring("model")
    Path("runs").mkdir()
    uri = f"sqlite:///{tmp_path}/runs/mlflow.db"
    client = MlflowClient(uri, uri)
    client.create_registered_model(NAME)
    number = client.create_model_version(NAME, (tmp_path / "model").as_uri()).version
    client.set_registered_model_alias(NAME, "champion", number)
    answers = read(version / "model.json")

    # In its own process, as a user's would be: MLflow alone has to find our loader.
    script = (VERSIONS[0] / "manual/standings.txt").read_text() + ASK
    done = subprocess.run([sys.executable, "-c", script, *answers], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    np.testing.assert_allclose(
        json.loads(done.stdout.splitlines()[-1]), [[*answers.values()]] * 3, atol=ROUNDING
    )

    assert_plays(load_player(f"models:/{NAME}@champion"), answers)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    monkeypatch.chdir("model")
    assert_plays(load_player(f"models:/{NAME}/{number}"), answers)
