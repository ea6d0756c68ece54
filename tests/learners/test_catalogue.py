import subprocess
import sys

import pytest

from games import UserError
from learners.catalogue import find_learner


def run(code):
    subprocess.run([sys.executable, "-c", code], check=True)


def test_settings_and_refusals_need_no_torch():
    run("""
import sys
from games import load_game
from learners.catalogue import LEARNERS, find_learner
for cls in map(find_learner, LEARNERS):
    cls.required_mix(cls.Settings())
    cls.refusal(load_game("kuhn_poker"), cls.Settings())
assert "torch" not in sys.modules
""")


def test_a_misspelt_learner_gets_the_nearest_name():
    with pytest.raises(UserError, match="did you mean 'nfsp'"):
        find_learner("nsfp")
