"""Makes Ray actors that import what the driver would."""

import pkgutil
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import ray


def actor_class(kind: type, returns: Mapping[str, int] | None = None, **options: Any) -> Any:
    """As `ray.remote(**options)(kind)`, for a class that is built without arguments.

    `returns` names the methods that give several values, each with a reference of its own.

    Ray puts the driver's working directory first on workers' paths, where a user's `games.py` would shadow
    ours. So it is sent a stand-in, which takes that folder off before it imports `kind`.
    """
    name, folder = f"{kind.__module__}:{kind.__name__}", Path.cwd()
    unwanted = None if folder in (Path(entry).resolve() for entry in sys.path) else str(folder)

    # These are local, so that Ray sends their code and not the name of this module.
    def build(self: Any) -> None:
        sys.path[:] = [entry for entry in sys.path if entry != unwanted]
        self.held = pkgutil.resolve_name(name)()

    def forward(method: str) -> Callable[..., Any]:
        def call(self: Any, *arguments: Any) -> Any:
            return getattr(self.held, method)(*arguments)

        call.__name__ = method
        return ray.method(num_returns=returns[method])(call) if returns and method in returns else call

    methods = {method: forward(method) for method in dir(kind) if not method.startswith("_")}
    return ray.remote(**options)(type(kind.__name__, (), {"__init__": build, **methods}))
