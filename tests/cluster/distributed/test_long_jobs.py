import re
import signal

import pytest

from tests.support.commands import start
from tests.support.small_runs import quick

SLOW_BOT = """
import time

class Slow:
    def act(self, view, rng):
        time.sleep(0.3)
        return rng.choice(view.legal)
"""
ONE_JOB = "game=connect_four", "node_budget=0", "rounds=1", "jobs=1", "games_per_job=20"


@pytest.mark.slow
@pytest.mark.parametrize("actors", [0, 1])
def test_the_log_shows_progress_in_the_middle_of_the_only_job(actors, tmp_path):
    (tmp_path / "bot.py").write_text(SLOW_BOT)
    opponent = "league.baselines=bot.py:Slow", "league.mix.baselines=1"
    with start("train", *quick(*ONE_JOB, *opponent, f"actors={actors}"), cwd=tmp_path) as process:
        line = next((line for line in process.stderr if line.startswith("training: ")), "")
        process.send_signal(signal.SIGINT)
        process.communicate()
    found = re.match(
        r"training: generation 1 has played (\d+) of 20 games, [\d.]+ games/s, about .* left", line
    )
    assert found and int(found[1]) < 20, line
