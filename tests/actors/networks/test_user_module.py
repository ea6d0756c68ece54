import json
import pickle
import textwrap
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load, save

from actors.players.frozen import Frozen
from configs.plan import read_plan, restore_plan
from games import UserError, load_game
from learners import NetworkSettings
from learners.catalogue import find_learner
from tests.support.sparring import Sparring, build

EXAMPLE = Path(__file__).parents[3] / "examples" / "my_network.py"
MODULE = """
import numpy as np, torch
from torch import nn

class Net(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.layer = nn.Linear(inputs, outputs)
        {init}

    def forward(self, x):
        return {forward}
"""


def write(folder, init="", forward="self.layer(x)"):
    (folder / "net.py").write_text(MODULE.format(init=init, forward=forward))
    return f"{folder}/net.py:Net"


def plan(module, *overrides):
    return read_plan("kuhn-nfsp", [f"learner.network.module={module}", *overrides])


@pytest.mark.parametrize(
    ("init", "forward", "message"),
    [
        ("", "self.layer(x)[:, :1]", r"here \[5, 2\], not float32 \[5, 1\]"),
        ("", "self.layer(x).double()", "not float64"),
        ("", "self.layer(x), 0", "not a tuple"),
        ("", "self.layer(x) + self.bias", r'(?s)net.py", line 12.*self.bias.*AttributeError'),
        ("{}['key']", "", r"(?s)could not be created.*line 9.*KeyError"),
        ("", "self.layer(x).detach()", "no gradient"),
        ("", "self.layer(x) / 0", "not finite"),
        ("", "self.layer(x).sigmoid().add_(1)", "(?s)cannot be trained.*inplace"),
        ("self.layers = [self.layer]; del self.layer", "self.layers[0](x)", "no parameters"),
        ("self.drop = nn.Dropout(0.01)", "self.layer(self.drop(x))", "dropout"),
        (
            "self.norm = nn.BatchNorm1d(inputs); self.layer.weight.data *= 0",
            "self.layer(self.norm(x))",
            "batch norm",
        ),
        ("", "self.layer(x - x.mean(0))", "rest of the batch"),
        ("self.shift = torch.randn(inputs)", "self.layer(x + self.shift)", "outside its state_dict"),
        ("self.layer.bias.data += np.random.default_rng().random()", "self.layer(x)", "run's seed"),
    ],
)
def test_a_faulty_module_is_explained_before_training(tmp_path, init, forward, message):
    with pytest.raises(UserError, match=message) as caught:
        plan(write(tmp_path, init, forward))
    assert "user_module.py" not in str(caught.value)


@pytest.mark.parametrize(
    ("module", "message"),
    [
        ("resnet", "should name a torch module"),
        ("{}/absent.py:Net", "cannot read"),
        ("{}/odd.py", "name the class too"),
        ("{}/odd.py:Plain", "must subclass torch.nn.Module"),
        ("{}/odd.py:Fixed", r"__init__\(self, inputs, outputs"),
        (f"{EXAMPLE}:Residual:inputs=3", "leave them out"),
    ],
)
def test_a_wrong_name_is_reported_with_the_other_mistakes(tmp_path, module, message):
    source = """
        from torch import nn
        class Plain: ...
        class Fixed(nn.Module):
            def __init__(self): ...
    """
    (tmp_path / "odd.py").write_text(textwrap.dedent(source))
    with pytest.raises(UserError, match=rf"(?s)2 mistakes.*learner\.network\.module: .*{message}") as caught:
        plan(module.format(tmp_path), "learner.batch_size=0")
    assert "learner.batch_size" in str(caught.value)


def test_a_misspelt_option_gets_the_nearest_name():
    with pytest.raises(UserError, match="did you mean 'width'"):
        plan(f"{EXAMPLE}:Residual:widht=3")


def test_a_plan_stores_the_source_and_no_folder(tmp_path):
    first = plan(write(tmp_path))
    manifest = first.manifest()
    assert manifest.config["learner"]["network"]["module"] == "net.py:Net"
    assert plan(write(tmp_path, forward="2 * self.layer(x)")).default_out() != first.default_out()
    (tmp_path / "net.py").unlink()
    assert restore_plan(manifest, first.borrowed.get).agents == first.agents


@pytest.mark.parametrize("name", ["nfsp", "ppo", "reinforce"])
def test_every_neural_learner_trains_resumes_and_freezes_an_unusual_module(tmp_path, name):
    init = (
        "self.first = nn.LazyLinear(inputs); self.first.bias.requires_grad = False; "
        "self.unused = nn.Linear(1, 1); self.register_buffer('shift', torch.randn(inputs))"
    )
    network = {"module": write(tmp_path, init, "self.layer(self.first(x.add_(self.shift)))")}
    game = load_game("kuhn_poker")
    learner, resumed = (build(find_learner(name), game, network=network) for _ in range(2))
    sparring, untrained = Sparring(game, 64), learner.policy().freeze().hash()
    sparring.train(learner, 2)
    resumed.restore(load(save(learner.state())))
    assert sparring.train(learner, 4, start=2) == sparring.train(resumed, 4, start=2)

    policy = learner.policy()
    kind, settings, tensors = policy.freeze()
    thawed = pickle.loads(pickle.dumps(Frozen(kind, json.loads(json.dumps(settings)), tensors).to_player()))
    assert thawed.freeze().hash() == resumed.policy().freeze().hash() != untrained
    np.testing.assert_array_equal(*(p.probabilities(game, game.tree.node) for p in (policy, thawed)))


def test_equal_weights_played_by_other_code_have_another_hash(tmp_path):
    game = load_game("kuhn_poker")
    one, other = (
        build(find_learner("nfsp"), game, network={"module": write(tmp_path, forward=forward)})
        .policy()
        .freeze()
        for forward in ("self.layer(x)", "-self.layer(x)")
    )
    np.testing.assert_equal(one.tensors, other.tensors)
    assert one.hash() != other.hash()


def test_a_perceptrons_stored_form_names_no_module():
    stored = NetworkSettings().architecture(3, 2).to_json()
    assert stored == {"inputs": 3, "outputs": 2, "hidden": [64, 64], "layer_norm": True}
