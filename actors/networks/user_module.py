"""A user's own torch module, named `PATH.py:Class[:key=value,...]`. Importing this imports torch."""

import inspect
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from games.errors import UserError
from games.plugins.guard import guard
from games.plugins.options import build, parse_options
from games.plugins.user_code import UserCode

_PROBE = 5  # rows


def find_module(code: UserCode) -> type[nn.Module]:
    cls, name = code.load(), f"{code.file}:{code.name}"
    if not issubclass(cls, nn.Module):
        raise UserError(f"{name} is not a network: it must subclass torch.nn.Module")
    try:
        inspect.signature(cls.__init__).bind_partial(None, inputs=1, outputs=1)
    except TypeError:
        raise UserError(f"{name} needs a constructor __init__(self, inputs, outputs, ...)") from None
    if parse_options(code.options, name).keys() & {"inputs", "outputs"}:
        raise UserError(f"{name}: the game and the learner set inputs and outputs; leave them out")
    return cls


class UserModule(nn.Module):
    """Reports whatever goes wrong in the user's module as the user's to put right."""

    def __init__(self, code: UserCode, inputs: int, outputs: int) -> None:
        super().__init__()
        self.name, self.outputs = f"{code.file}:{code.name}", outputs
        create = partial(find_module(code), inputs=inputs, outputs=outputs)
        with guard(f"{self.name} could not be created"):
            self.own: nn.Module = build(create, self.name, parse_options(code.options, self.name))[0]
        with torch.no_grad():
            self(torch.zeros(_PROBE, inputs))  # lazy layers make their weights now, under the caller's seed

    def forward(self, observations: Tensor) -> Tensor:
        with guard(f"{self.name} raised, given observations of shape {list(observations.shape)}"):
            outputs = self.own(observations.clone())  # a learner goes on using its own
        wanted = [len(observations), self.outputs]
        if not isinstance(outputs, Tensor):
            found = f"a {type(outputs).__name__}"
        elif list(outputs.shape) != wanted or outputs.dtype != torch.float32:
            found = f"{str(outputs.dtype).removeprefix('torch.')} {list(outputs.shape)}"
        else:
            return outputs
        raise UserError(
            f"{self.name} must return one float32 tensor [batch, outputs], here {wanted}, not {found}"
        )


def check_module(create: Callable[[int], nn.Module], inputs: int) -> None:
    """Refuse a module whose output is not a function of its stored weights and one observation.

    Any other would be trained as one policy and played as another, and would not resume exactly.
    `create` builds a `UserModule` from a seed.
    """
    module = create(0)
    with torch.random.fork_rng(devices=[]), guard(f"{module.name} cannot be trained"):
        torch.default_generator.manual_seed(0)
        flaw = _flaw(module, create(0), create(1), torch.rand(_PROBE, inputs))
    if flaw:
        raise UserError(f"{module.name} {flaw}")


def _flaw(module: nn.Module, twin: nn.Module, other: nn.Module, observations: Tensor) -> str | None:
    if not _same_state(module, twin):
        return "does not start from the run's seed; draw its initial weights with torch, not numpy or random"
    trained = [parameter for parameter in module.parameters() if parameter.requires_grad]
    if not trained:
        return "has no parameters to train; keep lists of layers in an nn.ModuleList"
    with torch.no_grad():
        for parameter in trained:  # a last layer of zeros would hide every flaw
            parameter.add_(0.01 * torch.randn_like(parameter))
    other.load_state_dict({name: torch.tensor(t.numpy()) for name, t in module.state_dict().items()})

    before, outputs = torch.get_rng_state(), module(observations)
    if not torch.equal(before, torch.get_rng_state()):
        return "draws random numbers, so training would not see the policy that plays; leave out dropout"
    if not outputs.isfinite().all():
        return "gives outputs that are not finite"
    if not outputs.requires_grad:
        return "gives outputs with no gradient; compute them with torch, from its parameters"
    torch.autograd.grad(outputs.sum(), trained, allow_unused=True)
    unchanged = _same_state(module, other)
    with torch.no_grad():
        alone = torch.cat([module.eval()(row[None]) for row in observations])
        if not (unchanged and torch.allclose(alone, outputs, rtol=1e-3, atol=1e-4)):
            return (
                "gives an output that depends on the rest of the batch or on earlier calls, as batch norm "
                "does, so training would not see the policy that plays; use nn.LayerNorm or nn.GroupNorm"
            )
        if not torch.equal(other.eval()(observations), module(observations)):
            return "depends on something outside its state_dict(); use nn.ModuleList or register_buffer()"
    return None


def _same_state(module: nn.Module, other: nn.Module) -> bool:
    return all(map(torch.equal, module.state_dict().values(), other.state_dict().values()))
