"""A member as an MLflow model: its own file, beside the text that tells `mlflow.pyfunc` how to load it.

Written directly, since MLflow's `log_model` takes seconds to find out what is known already.
"""

import platform
from importlib.metadata import version
from pathlib import Path

import yaml

from league.storage.members import MemberFile

MEMBER = "member.safetensors"


def save_model(member: MemberFile, folder: Path) -> None:
    python = platform.python_version()
    flavor = {
        "loader_module": "league.model",
        "data": MEMBER,
        "python_version": python,
        "env": {"virtualenv": "python_env.yaml"},
    }
    documents = {
        "MLmodel": {
            "flavors": {"python_function": flavor},
            "metadata": {"member": member.name, "game": member.game.name},
        },
        "python_env.yaml": {
            "python": python,
            "build_dependencies": ["pip"],
            "dependencies": ["-r requirements.txt"],
        },
    }
    for name, document in documents.items():
        (folder / name).write_text(yaml.safe_dump(document))
    (folder / "requirements.txt").write_text(f"selfplay-league=={version('selfplay-league')}\n")
    (folder / MEMBER).write_bytes(member.pack())
