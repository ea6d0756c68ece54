"""The Nash mixture in MLflow's registry."""

import mlflow.pyfunc
import numpy as np

from league import load_player
from league.mlflow.client import connect
from league.mlflow.local_store import store_uri
from league.mlflow.registry import register_mixture
from tests.support.mixtures import WEIGHTS, with_mixture
from tests.support.small_runs import train


def test_it_is_uploaded_when_it_changes_and_loads_by_its_alias(with_store, tmp_path, monkeypatch):
    settings = "game=kuhn_poker node_budget=0 learner=ppo learner.network.hidden=8 league.rating_games=2"
    run, uri = train(with_store(tmp_path) / "run", *settings.split()), store_uri(tmp_path / "mlflow.db")
    client = connect(uri)
    run_id = client.create_run(client.create_experiment("e", (tmp_path / "files").as_uri())).info.run_id

    def version(weights, generation=3):
        record = with_mixture(run, weights, generation).generations()[generation - 1]
        register_mixture(client, "model", run_id, run, record)
        return int(client.get_model_version_by_alias("model", "nash").version)

    early = [{"main-1": 0.5, "main-2": 0.5}, {"main-2": 1.0}]
    assert [version(early, 2), version(early), version(None), version(WEIGHTS)] == [1, 1, 1, 2]
    folders = sorted((tmp_path / "files").glob("*/artifacts/mixtures/*"))
    assert [folder.name for folder in folders] == ["nash-2", "nash-3"]
    assert "torch==" in (folders[1] / "requirements.txt").read_text()

    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    expected = load_player(f"{run.location}@nash").move("0,1,0,1").probabilities
    assert load_player("models:/model@nash").move("0,1,0,1").probabilities == expected
    np.testing.assert_allclose(mlflow.pyfunc.load_model(str(folders[1])).predict(["0,1,0,1"]), [expected])
