"""Ray's private names are used in one module, which copes with their loss. No Ray is started here."""

import os
import re
from unittest import mock

import pytest

from cluster.distributed.embedded import embedded_ray
from games.errors import UserError
from games.installation import SOURCE_ROOT


@pytest.fixture
def init():
    with mock.patch.dict(os.environ), mock.patch("ray.init", side_effect=InterruptedError) as init:
        yield init


@pytest.mark.parametrize("name", ["node.Node.start_api_server", "ray_constants.ENABLE_RAY_CLUSTER"])
def test_a_ray_that_cannot_be_kept_on_loopback_is_not_started(init, monkeypatch, name):
    monkeypatch.delattr(f"ray._private.{name}")
    with pytest.raises(UserError, match=f"{name}.*outside addresses.*actors=0"), embedded_ray(1, {}):
        pass
    assert not init.called


@pytest.mark.parametrize(
    "name",
    [
        "_private.node.Node.start_log_monitor",
        "_private.node.Node.start_monitor",
        "_private.node.Node.start_raylet",
        "_private.services.ConsolePopen",
        "_private.utils.get_dashboard_dependency_error",
        "_raylet.persist_port",
    ],
)
def test_any_other_name_may_be_missing(init, monkeypatch, name):
    monkeypatch.delattr(f"ray.{name}")
    with pytest.raises(InterruptedError), embedded_ray(1, {}):
        pass


def test_no_other_module_names_one():
    private = re.compile(r"\bray(\.\w+)*(\.| import .*\b)_[a-z]|\bray\.dashboard")
    files = [
        file.name for file in (SOURCE_ROOT / "cluster").rglob("*.py") if private.search(file.read_text())
    ]
    assert files == ["private_names.py"]
