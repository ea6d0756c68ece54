"""The only use of Ray's private names: changes to how an embedded Ray starts, for which it has no setting."""

import pkgutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any
from unittest import mock

import ray

from games.errors import UserError

_NODE, _MISSING = "ray._private.node.Node", (AttributeError, ImportError)


def _nothing(*arguments: Any, **keywords: Any) -> None:
    return


_FOR_LOOPBACK = {
    # Its variable is read as Ray loads, which the caller's program may have done already.
    "ray._private.ray_constants.ENABLE_RAY_CLUSTER": False,
    # The dashboard's process asks cloud metadata addresses where it is, even when it is turned off.
    f"{_NODE}.start_api_server": _nothing,
}


@contextmanager
def embedded_start(process_group: int) -> Iterator[None]:
    """For the length of `ray.init`. It refuses if Ray cannot be kept on loopback; the rest is optional."""
    with ExitStack() as stack:

        def replace(name: str, new: Any) -> None:
            stack.enter_context(mock.patch(name, new))

        for name, new in _FOR_LOOPBACK.items():
            try:
                replace(name, new)
            except _MISSING:
                raise UserError(
                    f"Ray {ray.__version__} has no {name}, so it cannot be kept from contacting outside "
                    "addresses, and was not started. Install the Ray in constraints.txt, give the "
                    "--address of a cluster, or use actors=0, which gives the same results without Ray"
                ) from None
        with suppress(*_MISSING):
            name = "ray._private.services.ConsolePopen"
            replace(name, partial(pkgutil.resolve_name(name), process_group=process_group))
        for slow in ("start_monitor", "start_log_monitor"):  # nothing is autoscaled, and no log forwarded
            with suppress(*_MISSING):
                replace(f"{_NODE}.{slow}", _nothing)
        with suppress(*_MISSING):
            # This makes the node's agent the minimal one, which serves no metrics and starts sooner.
            replace("ray._private.utils.get_dashboard_dependency_error", ImportError)
            replace(f"{_NODE}.start_raylet", _start_raylet_at_once())
        yield


def _start_raylet_at_once() -> Any:
    """The minimal agent serves no HTTP, but says so only after seconds of imports, so we say it first.

    The raylet waits for that word, and dies if a busy machine delays it by 15 s.
    """
    rays_own = pkgutil.resolve_name(f"{_NODE}.start_raylet")
    persist_port = pkgutil.resolve_name("ray._raylet.persist_port")
    port_name = pkgutil.resolve_name("ray._raylet.DASHBOARD_AGENT_LISTEN_PORT_NAME")

    def start_raylet(self: Any, *arguments: Any, **keywords: Any) -> None:
        with suppress(AttributeError):
            persist_port(self.get_session_dir_path(), self.node_id, port_name, -1)
        rays_own(self, *arguments, **keywords)

    return start_raylet
