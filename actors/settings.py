"""The base of all typed settings, which sit beside the code that they steer."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator


class Settings(BaseModel):
    """Frozen, finite, and with no unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True)

    @field_validator("*", mode="before")
    @classmethod
    def _true_is_no_number(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, bool) and cls.model_fields[str(info.field_name)].annotation is not bool:
            raise ValueError("should not be true or false")
        return value


def added(default: Any, **constraints: Any) -> Any:
    """A setting that 0.1.0 lacked. At its default it is not stored, so earlier runs still match commands."""
    return Field(default, exclude_if=lambda value: value == default, **constraints)
