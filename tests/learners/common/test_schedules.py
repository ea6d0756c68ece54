import pytest
from pydantic import ValidationError

from learners.common.schedules import Schedule, probability


@pytest.mark.parametrize(("shape", "halfway"), [("linear", 0.505), ("exponential", 0.1)])
def test_a_schedule_moves_over_its_horizon_and_then_stays(shape, halfway):
    schedule = Schedule(start=1, end=0.01, games=100, shape=shape)
    assert [schedule.at(games) for games in (0, 50, 100, 10**9)] == pytest.approx([1, halfway, 0.01, 0.01])


def test_a_number_is_a_constant():
    assert Schedule.model_validate(0.3).at(7) == 0.3


@pytest.mark.parametrize("value", [True, -1, "fast", {"start": 1, "end": 0, "shape": "exponential"}])
def test_what_is_no_schedule_is_refused(value):
    with pytest.raises(ValidationError):
        Schedule.model_validate(value)


def test_a_probability_stays_within_one():
    with pytest.raises(ValueError, match="between 0 and 1"):
        probability(Schedule(start=0, end=2, games=10))
