"""The Agent Data Protocol's standard format, as it was in October 2025."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

Source = Literal["user", "agent", "environment"]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class ApiAction(_Strict):
    class_: Literal["api_action"] = "api_action"
    function: str
    kwargs: dict[str, JsonValue]
    description: str | None = None


class CodeAction(_Strict):
    class_: Literal["code_action"] = "code_action"
    language: str
    content: str
    description: str | None = None


class MessageAction(_Strict):
    class_: Literal["message_action"] = "message_action"
    content: str
    description: str | None = None


class TextObservation(_Strict):
    class_: Literal["text_observation"] = "text_observation"
    content: str
    source: Source


class ImageObservation(_Strict):
    class_: Literal["image_observation"] = "image_observation"
    content: str
    """A path."""
    annotations: list[dict[str, JsonValue]] | None = None
    source: Source


class WebObservation(_Strict):
    class_: Literal["web_observation"] = "web_observation"
    html: str | None
    axtree: str | None
    url: str | None
    image_observation: ImageObservation | None
    viewport_size: tuple[int, int] | None


Item = ApiAction | CodeAction | MessageAction | TextObservation | ImageObservation | WebObservation


class Trajectory(_Strict):
    id: str
    content: list[Annotated[Item, Field(discriminator="class_")]]
    details: dict[str, JsonValue]
