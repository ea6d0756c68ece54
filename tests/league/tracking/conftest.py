import shutil

import pytest

from league.mlflow.client import connect
from league.mlflow.local_store import store_uri


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    path = tmp_path_factory.mktemp("empty") / "mlflow.db"
    connect(store_uri(path))
    return path


@pytest.fixture
def with_store(empty_store):
    """Puts an empty store in a folder, which is quicker than making one."""

    def put(folder):
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(empty_store, folder)
        return folder

    return put
