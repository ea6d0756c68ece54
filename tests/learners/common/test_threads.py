import threading

import pytest
import torch

from learners.common.threads import side_by_side


def test_both_run_at_once_and_in_order_with_one_torch_thread():
    meeting, seen = threading.Barrier(2, timeout=30), []

    def first(item):
        meeting.wait()
        return item

    def second(item):
        meeting.wait()
        seen.append(torch.get_num_threads())
        return len(seen)

    assert side_by_side(first, second, "abc") == [("a", 1), ("b", 2), ("c", 3)]
    assert seen == [1, 1, 1]


@pytest.mark.parametrize("functions", [(int, str), (str, int)])
def test_a_failure_on_either_side_is_raised_and_leaves_no_thread(functions):
    before = set(threading.enumerate())
    with pytest.raises(ValueError, match="'x'"):
        side_by_side(*functions, "1x2")
    assert set(threading.enumerate()) <= before
