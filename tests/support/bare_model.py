"""Loads models as MLflow's own environment would: only their requirements can be imported.

Standard input has the positions for each model's folder, and the last line of output has the predictions.
"""

import json
import sys
from importlib import metadata
from importlib.machinery import PathFinder
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


def installed_with(requirements):
    found, waiting = set(), [Requirement(line) for line in requirements]
    while waiting:
        requirement = waiting.pop()
        if (key := (canonicalize_name(requirement.name), *requirement.extras)) not in found:
            found.add(key)
            for needed in map(Requirement, metadata.requires(requirement.name) or ()):
                extras = requirement.extras or [""]
                if not needed.marker or any(needed.marker.evaluate({"extra": extra}) for extra in extras):
                    waiting.append(needed)
    return {name for name, *_ in found}


def hide_all_but(distributions):
    providers = metadata.packages_distributions()
    absent = {
        top for top, names in providers.items() if distributions.isdisjoint(map(canonicalize_name, names))
    }
    absent |= {"actors", "cluster", "configs", "games", "league", "learners"}
    original = list(sys.path)

    class Finder(PathFinder):
        @classmethod
        def find_spec(cls, name, path=None, target=None):
            if name in absent:
                path = [entry for entry in sys.path if entry not in original]
            return super().find_spec(name, path, target)

    sys.meta_path[sys.meta_path.index(PathFinder)] = Finder


if __name__ == "__main__":
    asked = json.load(sys.stdin)
    [listed] = {Path(folder, "requirements.txt").read_text() for folder in asked}
    hide_all_but(installed_with(listed.split()))
    import mlflow.pyfunc

    answers = [mlflow.pyfunc.load_model(folder).predict(moves).tolist() for folder, moves in asked.items()]
    assert "selfplay-model-" in sys.modules["games"].__file__
    print(json.dumps(answers))
