"""The module that `mlflow.pyfunc` imports from a model's code.zip, where it is called `selfplay_model`.

The archive keeps our packages in a folder, out of reach of imports. They are used only where
selfplay-league is not installed, so a process never has modules of two versions.
"""

import atexit
import shutil
import sys
import tempfile
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

NAME, ARCHIVE, PACKAGES_FOLDER = "selfplay_model", "code.zip", "packages"


def _load_pyfunc(path: str) -> Any:
    found = find_spec("league")
    if not (found and found.origin and Path(found.origin).with_name("model.py").exists()):
        folder = tempfile.mkdtemp(prefix="selfplay-model-")  # numba and the game cache need real files
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        shutil.unpack_archive(Path(path).with_name(ARCHIVE), folder)
        sys.path.insert(0, str(Path(folder, PACKAGES_FOLDER)))
    return import_module("league.model").Model(path)
