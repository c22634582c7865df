"""What a person can say about how recordings are laid out."""

import re
from collections.abc import Callable
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from ramify.errors import UsageError


class Layout(BaseModel):
    """Whatever is left out is worked out from the files."""

    model_config = ConfigDict(extra="forbid")

    rate: float | None = Field(default=None, ge=0.5, le=20_000, allow_inf_nan=False)
    """Samples in a second. It replaces the times of a time column."""
    time_column: str | None = None
    label_column: str | None = None
    subject_column: str | None = None
    recording_column: str | None = None
    subject: str | None = None
    """One name for all that is read."""
    channels: dict[str, list[str]] = {}
    """The x, y and z columns of each sensor. If any is given, no other is read."""
    acc_unit: Literal["g", "m/s2", "mg"] | None = None
    gyro_unit: Literal["rad/s", "deg/s"] | None = None
    time_unit: Literal["s", "ms", "us", "ns"] | None = None
    reading: dict[str, str] = {}
    """Passed to `open_tables`."""

    @model_validator(mode="wrap")
    @classmethod
    def _check(cls, given: object, validate: Callable[[object], Self]) -> Self:
        try:
            layout = validate(given)
        except ValidationError as error:
            first = error.errors()[0]
            flag = "--" + str((*first["loc"], "layout")[0]).replace("_", "-")
            raise UsageError(f"{flag} cannot be {first['input']!r}. {first['msg']}.") from None
        for sensor, columns in layout.channels.items():
            if not re.fullmatch(r"(\w+_)?(acc|linacc|gyro)", sensor):
                cure = "Call it acc, linacc or gyro, after its place if it has one, as in wrist_acc."
                raise UsageError(f"--channels cannot name a sensor {sensor!r}. {cure}")
            if len(columns) != 3 or len(set(columns)) != 3:
                raise UsageError(f"--channels needs three different columns, as in {sensor}=X,Y,Z.")
        return layout
