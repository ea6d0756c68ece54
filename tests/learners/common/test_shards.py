import json
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import torch

from games import load_game
from games.errors import UserError
from learners.catalogue import LEARNERS, find_learner
from learners.common import shards as sharding
from learners.common.network import Network
from learners.common.network_settings import NetworkSettings
from tests.support.shard_process import NEURAL, learners, trained


@pytest.mark.parametrize(("shards", "rows"), [(2, 8), (5, 33), (16, 3), (3, 0)])
def test_shards_give_the_outputs_and_the_gradient_of_the_whole_batch(shards, rows):
    architecture = NetworkSettings(channels=4, conv_blocks=1).architecture(load_game("connect_four"), 7)
    observations = torch.rand(rows, architecture.inputs, generator=torch.Generator().manual_seed(0))
    found = []
    for count in (1, shards):
        network = Network(architecture, "cpu", np.random.default_rng(0), shards=count)
        outputs = network(observations)
        loss = outputs.softmax(dim=0).square().sum() + outputs.sum()  # which ties the rows together
        found.append([outputs, *torch.autograd.grad(loss, list(network.module.parameters()))])
    torch.testing.assert_close(*found, rtol=1e-4, atol=1e-5)


def test_a_gradient_that_would_stop_at_the_input_is_refused():
    architecture = NetworkSettings().architecture(load_game("kuhn_poker"), 2)
    network = Network(architecture, "cpu", np.random.default_rng(0), shards=2)
    with pytest.raises(UserError, match="no gradient flows back"):
        network(torch.zeros(4, architecture.inputs, requires_grad=True))


def test_after_an_error_in_a_pass_no_other_is_begun(monkeypatch):
    architecture = NetworkSettings().architecture(load_game("kuhn_poker"), 2)
    network = Network(architecture, "cpu", np.random.default_rng(0), shards=2)
    group = Mock(size=2, rank=0, failure=None, broadcast=Mock(side_effect=MemoryError))
    monkeypatch.setattr(sharding, "_group", group)
    monkeypatch.setattr(sharding, "_shared", {architecture: network.module})
    for _ in range(2):
        with pytest.raises(MemoryError):
            network(torch.zeros(4, architecture.inputs))
    assert group.broadcast.call_count == 1


def test_every_learner_with_a_network_cuts_its_batches(monkeypatch):
    assert {name for name in LEARNERS if "network" in find_learner(name).Settings.model_fields} == set(NEURAL)
    monkeypatch.setattr("learners.common.shards.sharded_forward", lambda *_: 1 / 0)
    for whole, cut in zip(learners(1).values(), learners().values(), strict=True):
        trained(whole)
        with pytest.raises(ZeroDivisionError):
            trained(cut)


@pytest.mark.parametrize("size", [3, pytest.param(4, marks=pytest.mark.slow)])
def test_five_shards_give_the_same_bits_in_one_process_and_in_several(tmp_path, size):
    with ExitStack() as stack:
        processes = []
        for rank in range(size):
            command = [sys.executable, "-m", "tests.support.shard_process", tmp_path, str(rank), str(size)]
            options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": Path(__file__).parents[3]}
            processes.append(stack.enter_context(subprocess.Popen(command, text=True, **options)))
            stack.callback(processes[-1].kill)
        alone = {name: trained(learner).hash() for name, learner in learners().items()}
        output, errors = processes[0].communicate(timeout=300)
    assert json.loads(output or "null") == alone, errors
