"""A member as an MLflow model: its own file, our code, and what tells `mlflow.pyfunc` how to load them.

Written directly, since MLflow's `log_model` takes seconds to find out what is known already.
"""

import platform
from functools import cache
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import yaml

from games.installation import SOURCE_ROOT
from league.mlflow import loader
from league.mlflow.requirements import own_packages, requirements
from league.storage.members import MemberFile

MEMBER = "member.safetensors"


def save_model(member: MemberFile, folder: Path) -> None:
    python, libraries = platform.python_version(), requirements(member)
    flavor = {
        "loader_module": loader.NAME,
        "code": loader.ARCHIVE,
        "data": MEMBER,
        "python_version": python,
        "env": {"virtualenv": "python_env.yaml", "conda": "conda.yaml"},  # MLflow builds neither without both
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
        "conda.yaml": {
            "channels": ["conda-forge"],
            "dependencies": [f"python={python}", "pip", {"pip": libraries}],
        },
    }
    for name, document in documents.items():
        (folder / name).write_text(yaml.safe_dump(document))
    (folder / "requirements.txt").write_text("".join(f"{line}\n" for line in libraries))
    (folder / loader.ARCHIVE).write_bytes(_archive(own_packages(member)))
    (folder / MEMBER).write_bytes(member.pack())


@cache
def _archive(packages: tuple[str, ...]) -> bytes:
    """One upload in place of hundreds, and well under the 1 MB that a proxy commonly allows."""
    data = BytesIO()
    with ZipFile(data, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.write(loader.__file__, f"{loader.NAME}.py")
        for file in sorted(file for package in packages for file in (SOURCE_ROOT / package).rglob("*.py")):
            archive.write(file, loader.PACKAGES_FOLDER / file.relative_to(SOURCE_ROOT))
    return data.getvalue()
