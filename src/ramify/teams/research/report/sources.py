"""How a report names a source, and links to it."""

import os
from pathlib import Path
from urllib.parse import quote

from ramify.teams.research.findings import Citation


class Sources:
    """A file is named from the folder that holds all those cited, and linked from the report's folder."""

    def __init__(self, sources: list[str], folder: Path) -> None:
        self._folder = folder.resolve()
        try:
            self._root = os.path.commonpath(
                [Path(one).parent for one in set(sources) if Path(one).is_absolute()]
            )
        except ValueError:  # no files, or on several drives
            self._root = ""

    def place(self, citation: Citation) -> str:
        path = Path(citation.source)
        name = (
            path.relative_to(self._root).as_posix() if self._root and path.is_absolute() else citation.source
        )
        return name if citation.page is None else f"{name}, page {citation.page}"

    def link(self, citation: Citation) -> str | None:
        """It has nothing that could end a link in Markdown or an attribute in HTML."""
        if (address := web_address(citation.source)) is None:
            if not (path := Path(citation.source)).is_absolute():
                return None
            try:
                address = quote(os.fsencode(Path(os.path.relpath(path, self._folder)).as_posix()))
            except ValueError:  # on another drive
                address = path.as_uri()
        return address if citation.page is None else f"{address.partition('#')[0]}#page={citation.page}"


def web_address(source: str) -> str | None:
    if not source.lower().startswith(("http://", "https://")):
        return None
    return quote(source, safe="%/:?#@!$&+,;=[]", errors="backslashreplace")
