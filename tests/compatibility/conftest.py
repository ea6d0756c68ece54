"""What released versions promised. These tests import only what 0.1.0 offered: mend the code, never them."""

import shutil

import pytest

from tests.compatibility.stored import VERSIONS


@pytest.fixture(params=VERSIONS, ids=lambda folder: folder.name)
def version(request):
    return request.param


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Stored commands name files by relative paths, and must not write beside the originals."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def bring(version):
    """Copies folders of the stored version into the working directory."""

    def copy(*folders):
        for folder in folders:
            shutil.copytree(version / folder, folder)

    return copy
