"""What an API sent back, as a tool's result or as the reason for a refusal."""

import json
import mimetypes
import re
from dataclasses import dataclass
from email.message import Message
from http.client import responses

from pydantic import BaseModel, JsonValue
from pydantic_core import from_json

from ramify.kernel.artifact import Artifact
from ramify.kernel.errors import Rejected
from ramify.tools.mcp.secrecy import Secrets
from ramify.tools.openapi.inputs import is_json, is_text

_LONGEST_ERROR = 600
_TELLING_HEADERS = ("location", "etag", "last-modified", "content-type", "content-length")


class Result(BaseModel):
    value: JsonValue = None
    file: Artifact | None = None


@dataclass(frozen=True)
class Reply:
    status: int
    headers: dict[str, str]
    """Their names are in lower case."""
    content: bytes

    def result(self, secrets: Secrets) -> Result:
        if not self.content:
            told = {
                name: self.headers[name] for name in _TELLING_HEADERS if self.headers.get(name, "0") != "0"
            }
            return Result(value={"status": self.status, **secrets.hide(told)})
        media = self.headers.get("content-type", "")
        if is_json(media) or is_text(media) or (not media and re.match(rb"\s*[{\[]", self.content)):
            return Result(value=secrets.hide(self.value()))
        given = self._parsed("content-disposition").get_filename() or ""
        name = re.sub(r"[^\w. -]", "_", re.split(r"[/\\]", secrets.hide(given))[-1])[-100:].strip(". ")
        name = name or "reply" + (mimetypes.guess_extension(media.partition(";")[0].strip()) or "")
        return Result(
            file=Artifact.from_bytes(secrets.hide(self.content.decode("latin-1")).encode("latin-1"), name)
        )

    def refusal(self, sender: str, secrets: Secrets) -> Rejected:
        body = secrets.hide(self.value())
        said = " ".join((body if isinstance(body, str) else json.dumps(body, ensure_ascii=False)).split())
        said = said if len(said) <= _LONGEST_ERROR else f"{said[:_LONGEST_ERROR]}…"
        wait = secrets.hide(self.headers.get("retry-after", ""))
        status = f"{self.status} {responses.get(self.status, '')}".strip()
        return Rejected(
            f"{sender} answered {status}{wait and f' (retry after {wait:.40})'}{said and ': '}{said or '.'}"
        )

    def value(self) -> JsonValue:
        """Servers send JSON under any media type."""
        charset = self._parsed("content-type").get_content_charset() or "utf-8"
        try:
            text = self.content.decode(charset, errors="replace")
        except (LookupError, ValueError):
            text = self.content.decode(errors="replace")
        text = text.removeprefix("\ufeff").encode(errors="replace").decode()
        if is_json(self.headers.get("content-type", "")) or text.lstrip()[:1] in ("{", "["):
            try:
                parsed: JsonValue = from_json(text, allow_inf_nan=False)
            except ValueError:
                return text
            return parsed
        return text

    def _parsed(self, header: str) -> Message:
        message = Message()
        message[header] = self.headers.get(header, "")
        return message
