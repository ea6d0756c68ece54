from contextlib import closing

import pytest

from tests.support.trials import Trial


@pytest.fixture
def trial(tmp_path):
    with closing(Trial(tmp_path / "with a space")) as trial:
        yield trial
