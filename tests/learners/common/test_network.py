import copy
import subprocess
import sys

import numpy as np
import pytest
import torch

from configs.plan import read_plan
from games import UserError
from learners.common.network import Network, choose_device
from learners.common.network_settings import NetworkSettings

ARCHITECTURE = NetworkSettings(hidden=(8, 8)).architecture(5, 3)
INPUTS = np.random.default_rng(0).normal(size=(16, 5))


def network(seed=0, device="cpu", **options):
    return Network(ARCHITECTURE, device, np.random.default_rng(seed), **options)


def optimizer_step(trained, steps):
    for _ in range(steps):
        trained.optimizer_step(trained(trained.tensor(INPUTS)).square().mean(), 0.01)


def test_steps_are_those_of_torchs_adam():
    ours = network(betas=(0.5, 0.99))
    module = copy.deepcopy(ours.module)
    optimiser = torch.optim.Adam(module.parameters(), 0.01, betas=(0.5, 0.99))
    for _ in range(10):
        optimiser.zero_grad()
        module(ours.tensor(INPUTS)).square().mean().backward()
        optimiser.step()
    optimizer_step(ours, 10)
    torch.testing.assert_close(ours.module.state_dict(), module.state_dict())


def test_initial_weights_depend_on_the_given_generator_alone():
    before = torch.get_rng_state()
    first = network().policy().freeze().hash()
    assert torch.equal(torch.get_rng_state(), before)
    torch.rand(1)
    assert network().policy().freeze().hash() == first != network(seed=1).policy().freeze().hash()
    assert torch.get_num_threads() == 1


def test_one_width_is_one_layer():
    assert NetworkSettings(hidden=32) == NetworkSettings(hidden=[32])


def test_a_restored_network_takes_the_same_steps():
    original, restored = network(), network(seed=1)
    optimizer_step(original, 3)
    state = original.state()
    optimizer_step(original, 3)
    restored.restore(state)
    optimizer_step(restored, 3)
    np.testing.assert_equal(restored.state(), original.state())


def test_without_a_gpu_auto_is_the_cpu_and_cuda_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert choose_device("auto").type == "cpu"
    with pytest.raises(UserError, match=r"(?s)2 mistakes.*rounds.*learner\.device: torch .* cpu or auto"):
        read_plan("kuhn-nfsp", ["learner.device=cuda", "rounds=0"])


def test_with_a_gpu_it_is_used_unless_the_cpu_is_asked_for(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert [choose_device(name).type for name in ("auto", "cuda", "cpu")] == ["cuda", "cuda", "cpu"]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_training_moves_between_gpu_and_cpu():
    cpu, gpu = network(), network(seed=1, device="cuda")
    optimizer_step(cpu, 3)
    gpu.restore(cpu.state())
    optimizer_step(cpu, 3)
    optimizer_step(gpu, 3)
    np.testing.assert_allclose(gpu.policy().outputs(INPUTS), cpu.policy().outputs(INPUTS), atol=1e-4)


def test_training_does_not_import_torchs_compiler():
    code = """
import sys, numpy as np
from learners.network import Network, NetworkSettings
network = Network(NetworkSettings().architecture(2, 2), "cpu", np.random.default_rng(0))
network.optimizer_step(network(network.tensor(np.ones((1, 2)))).sum(), 0.1)
assert "torch._dynamo" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
