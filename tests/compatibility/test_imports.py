"""Every offered name imports from where it did, and takes the calls that it took."""

import inspect
import subprocess
import sys
from dataclasses import fields, is_dataclass
from importlib import import_module

import pytest

from tests.compatibility.outlines import parameters
from tests.compatibility.stored import each_entry, read

# Each line in a process that has imported nothing of ours. Forking spares loading the libraries each time.
FIRST_IMPORTS = """
import os, sys, gymnasium, numba, pydantic, scipy.optimize
for line in sys.argv[1:]:
    if not os.fork():
        exec(line)
        os._exit(0)
    if os.wait()[1]:
        sys.exit(line)
"""


def assert_takes(function, recorded):
    """Every call that the recorded parameters allowed still binds, and to parameters of the same names."""
    signature = inspect.signature(function)

    def named(*kinds, required=False):
        return [name for name, kind, default in recorded if kind in kinds and not (required and default)]

    # The name of `self`, or of any parameter that is only positional, is nobody's business.
    fixed = named("POSITIONAL_ONLY") or [name for name in named("POSITIONAL_OR_KEYWORD") if name == "self"]
    for required in (False, True):
        keywords = set(named("POSITIONAL_OR_KEYWORD", "KEYWORD_ONLY", required=required)) - set(fixed)
        unnamed = [
            name for name in fixed if name == "self" or name in named("POSITIONAL_ONLY", required=required)
        ]
        signature.bind(*unnamed, **dict.fromkeys(keywords))

    in_order = named("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
    bound = signature.bind(*in_order, **dict.fromkeys(named("KEYWORD_ONLY"))).arguments
    moved = [old for new, old in bound.items() if old in in_order and old not in (new, *fixed)]
    assert not moved, f"the order has changed: {signature}"
    gathering = {kind for _, kind, _ in recorded if kind.startswith("VAR_")}
    assert gathering <= {kind for _, kind, _ in parameters(function)}


@each_entry("imports.json")
def test_an_offered_name_keeps_its_interface(version, name, recorded):
    module, _, attribute = name.rpartition(".")
    offered = getattr(import_module(module), attribute)
    if recorded["in_all"]:
        assert attribute in import_module(module).__all__
    if "value" in recorded:
        assert offered == recorded["value"]
    if "parameters" in recorded and "tuple" not in recorded:
        assert_takes(offered, recorded["parameters"])
    for method, taken in recorded.get("methods", {}).items():
        assert_takes(getattr(offered, method), taken)
    for base in recorded.get("bases", []):
        home, _, base_name = base.rpartition(".")
        assert issubclass(offered, getattr(import_module(home), base_name))

    held = {field.name for field in fields(offered)} if is_dataclass(offered) else set()
    held |= set(getattr(offered, "model_fields", ()))
    assert [
        each for each in recorded.get("attributes", []) if each not in held and not hasattr(offered, each)
    ] == []
    if "tuple" in recorded:  # users unpack it, so it cannot grow
        names = recorded["tuple"]
        assert offered(**{name: name for name in names}) == offered(*names) == tuple(names)
        assert offered(**{name: name for name, _, default in recorded["parameters"] if not default})
    if "abstract" in recorded:
        own = type("Own", (offered,), {method: lambda self: None for method in recorded["abstract"]})
        assert not own.__abstractmethods__, "a user's subclass would lack these"


def test_each_module_can_be_the_first_to_be_imported(version):
    names = {}
    for name in read(version / "imports.json"):
        module, _, attribute = name.rpartition(".")
        names.setdefault(module, []).append(attribute)
    lines = [f"from {module} import {', '.join(attributes)}" for module, attributes in names.items()]
    done = subprocess.run([sys.executable, "-c", FIRST_IMPORTS, *lines], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("today", "compatible"),
    [
        (lambda a, b=0, extra=0, *, c=0, more=0: None, True),
        (lambda *arguments, **keywords: None, True),
        (lambda a, renamed=0, *, c=0: None, False),
        (lambda a, b, *, c=0: None, False),
        (lambda a, extra=0, b=0, *, c=0: None, False),
        (lambda a, *, b=0, c=0: None, False),
        (lambda a, b=0, *, c=0, required: None, False),
        (lambda a, b=0: None, False),
    ],
)
def test_a_signature_that_would_break_a_call_is_noticed(today, compatible):
    recorded = parameters(lambda a, b=0, *, c=0: None)
    if compatible:
        assert_takes(today, recorded)
    else:
        with pytest.raises((AssertionError, TypeError)):
            assert_takes(today, recorded)
