"""Settings of population-based training, and the learners' settings that it mutates."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from pydantic import Field, PositiveInt, field_validator

from actors.settings import Settings
from games.errors import unknown
from learners.common.schedules import Schedule

S = TypeVar("S", bound=Settings)


class EvolutionSettings(Settings):
    every: PositiveInt = 1  # generations
    mutate: list[str] = ["learning_rate"]  # noqa: RUF012 (keys of the learner)
    factor: float = Field(2.0, gt=1, le=100)  # by which each is multiplied or divided
    share: float = Field(0.25, gt=0, le=0.5)  # of the main agents that are replaced, and that are copied

    @field_validator("mutate", mode="before")
    @classmethod
    def _keys(cls, value: Any) -> Any:
        keys = value.split(",") if isinstance(value, str) else value
        if not (isinstance(keys, list) and all(isinstance(key, str) for key in keys)):
            return value
        return [*dict.fromkeys(key.strip().removeprefix("learner.") for key in keys)]


def mutable_values(settings: Settings) -> dict[str, float]:
    """By key: the real numbers, and the start of each schedule."""
    values = {key: value.start if isinstance(value, Schedule) else value for key, value in settings}
    return {key: value for key, value in values.items() if isinstance(value, float)}


def with_values(settings: S, values: Mapping[str, float]) -> S:
    """A schedule keeps its shape, and is scaled as a whole. It raises ValueError for a value out of range."""
    changed = dict(settings)
    for key, value in values.items():
        if isinstance(old := changed[key], Schedule):
            changed[key] = dict(old) | {"start": value, "end": old.end / old.start * value}
        else:
            changed[key] = value
    return type(settings).model_validate(changed, context={"here": False}) if values else settings


def evolution_problems(evolution: EvolutionSettings, mains: Mapping[str, Settings]) -> Iterator[str]:
    """`mains` are the settings of the main agents' learners, by name."""
    if len(mains) < 2:
        yield "evolution: needs two main agents or more; add one, as with agents.rival.role=main"
        return
    (first, model), mutated = next(iter(mains.items())), {*evolution.mutate, "device"}
    for name, settings in mains.items():
        values, own, others = mutable_values(settings), dict(settings), dict(model)
        if type(settings) is not type(model):
            yield f"evolution: {name} and {first} have different learners, so neither can copy the other"
        elif differing := [key for key in own if key not in mutated and own[key] != others[key]]:
            yield (
                f"evolution: {name} differs from {first} in {', '.join(differing)}, "
                "and main agents may differ only in what evolution.mutate lists"
            )
        for key in evolution.mutate:
            if key not in values and name == first:
                yield f"evolution.mutate: {unknown('real-valued setting', key, values)}"
            elif values.get(key) == 0:
                yield f"evolution.mutate: the {key} of {name} is 0, which no factor can change"
