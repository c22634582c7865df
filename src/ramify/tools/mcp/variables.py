"""The `${NAME}` references in a server's settings, and its `envFile`."""

import os
import re
from pathlib import Path

from ramify.errors import UsageError

_REFERENCE = re.compile(r"\$\{(?:(env|input):)?([\w.-]+)(?::-([^}]*))?\}")
_ASSIGNMENT = re.compile(
    r"""^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|(.*?))[ \t]*(?:[ \t]#.*)?$""",
    re.MULTILINE,
)


class Variables:
    def __init__(self, folder: Path, if_unset: str = 'Set it, or give the server "disabled": true.') -> None:
        self._if_unset = if_unset
        project = folder.parent if folder.name in (".vscode", ".cursor") else folder
        self._built_in = {"workspaceFolder": str(project), "userHome": os.path.expanduser("~")}  # noqa: PTH111
        self.used: dict[str, str] = {}
        """What was taken from the environment."""

    def fill(self, text: str) -> str:
        return _REFERENCE.sub(self._value, text)

    def _value(self, reference: re.Match[str]) -> str:
        source, name, default = reference.groups()
        if source is None and name in self._built_in:
            return self._built_in[name]
        if source == "input":
            raise UsageError(
                f"only an editor can ask for {reference[0]}. Write ${{NAME}} there, and set that variable."
            )
        if value := os.environ.get(name):
            self.used[name] = value
        elif default is None and value is None:
            raise UsageError(f"it needs the variable {name}. {self._if_unset}")
        return value or default or ""


def read_env_file(file: Path) -> dict[str, str]:
    try:
        text = file.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise UsageError(f'cannot read its "envFile" {file}: {error.strerror}. Check the path.') from None
    return {name: "".join(value) for name, *value in _ASSIGNMENT.findall(text)}
