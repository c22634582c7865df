"""The page as one file. Its modules are joined here, so that it needs no build and makes no request."""

import base64
import hashlib
import re
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

_FOLDER = Path(__file__).with_name("page")
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w-]+\.js)";\n', re.MULTILINE)


def bundled_page(data: str = "null") -> tuple[str, str]:
    """The HTML, and the policy that lets only its own script and style run. `data` is ASCII JSON."""
    frame, script, style = _parts()
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; img-src blob: data:; "
        f"base-uri 'none'; form-action 'none'{'; connect-src ' + repr('self') if data == 'null' else ''}"
    )
    parts = {"policy": policy, "style": style, "script": script, "data": data.replace("<", "\\u003c")}
    return re.sub(r"\{\{(\w+)\}\}", lambda blank: parts[blank[1]], frame), policy


@cache
def _parts() -> tuple[str, str, str]:
    modules = {file.name: file.read_text("utf-8") for file in sorted(_FOLDER.glob("*.js"))}
    order = TopologicalSorter({name: _IMPORT.findall(code) for name, code in modules.items()}).static_order()
    script = re.sub(r"(?m)^export ", "", _IMPORT.sub("", "\n".join(modules[name] for name in order)))
    style = "\n".join(file.read_text("utf-8") for file in sorted(_FOLDER.glob("*.css")))
    return (_FOLDER / "index.html").read_text("utf-8"), script, style


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
