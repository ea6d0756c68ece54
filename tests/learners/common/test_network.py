import copy
import subprocess
import sys
from types import SimpleNamespace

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


@pytest.fixture
def gpu(monkeypatch, caplog):
    """A stand-in for a card, which computes on the CPU unless it is given an `error`."""
    card, ones = SimpleNamespace(error=None), torch.ones

    def allocate(*shape, device=None, **options):
        if device == "cuda" and card.error:
            raise card.error
        return ones(*shape, **options)

    monkeypatch.setattr(torch, "ones", allocate)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Card 1")
    monkeypatch.setattr("learners.common.network._said", set())
    caplog.set_level("INFO", "selfplay")
    return card


def test_with_a_gpu_it_is_used_and_named_unless_the_cpu_is_asked_for(gpu, caplog):
    assert [choose_device(name).type for name in ("auto", "cuda", "cpu")] == ["cuda", "cuda", "cpu"]
    [said] = caplog.messages
    assert "GPU (Card 1), where weights do not repeat" in said


def test_a_gpu_that_torch_cannot_use_is_passed_over_by_auto_and_refused_by_name(gpu, caplog):
    gpu.error = RuntimeError("CUDA error: no kernel image is available\nFor debugging, ...")
    np.testing.assert_equal(network(device="auto").state(), network().state())
    [said] = caplog.messages
    assert said.endswith("(CUDA error: no kernel image is available), so networks train on the CPU")
    with pytest.raises(UserError, match=r"learner\.device: .*no kernel image.*cpu or auto"):
        read_plan("kuhn-nfsp", ["learner.device=cuda"])
    with pytest.raises(UserError, match=r"no kernel image.*cpu or auto"):
        network(device="cuda")  # as on a cluster's node, which the settings were not checked on


def test_a_torch_that_cannot_tell_of_bfloat16_trains_in_float32(monkeypatch):
    for name in ("get_capabilities", "_is_avx512_bf16_supported"):
        monkeypatch.delattr(torch.cpu, name, raising=False)
    rough, precise = network(bfloat16=True), network()
    optimizer_step(rough, 2)
    optimizer_step(precise, 2)
    np.testing.assert_equal(rough.state(), precise.state())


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
