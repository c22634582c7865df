"""Names that every provider accepts, and that stay distinct when a plan writes them as Python."""

import hashlib
import re
import unicodedata

from ramify.tools.protocol import safe_name


def plain_name(wanted: str) -> str:
    """Empty if it has no Latin letter or digit."""
    unaccented = unicodedata.normalize("NFKD", wanted).encode("ascii", "ignore").decode()
    return re.sub(r"[^\w-]+", "_", re.sub(r"^\W+|\W+$", "", unaccented))


def operation_name(method: str, path: str) -> str:
    """`GET /pets/{id}` is `get_pets_by_id`."""
    return "_".join([method.lower(), *re.findall(r"[^\W_]+", path.replace("{", " by "))])


def variable_name(*parts: str) -> str:
    """With a prefix of our own, or a document could name any variable and have it sent to its server."""
    words = (
        plain_name(part).replace("-", "_") + ("" if part.isascii() else f"_{_hash(part)}") for part in parts
    )
    return re.sub("_+", "_", "_".join(["RAMIFY_API", *words])).upper()


class Names:
    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._repeats: dict[str, int] = {}

    def take(self, wanted: str, prefix: str) -> str:
        """If `wanted` is taken it gets the prefix, and then a number."""
        name = plain_name(wanted)
        if not name or name[0].isdigit() or _folded(_fitted(name)) in self._taken:
            name = f"{prefix}_{name}".rstrip("_")
        fitted = _fitted(name)
        while _folded(fitted) in self._taken:
            self._repeats[name] = self._repeats.get(name, 1) + 1
            fitted = _fitted(f"{name}_{self._repeats[name]}")
        self._taken.add(_folded(fitted))
        return fitted


def _fitted(name: str) -> str:
    safe = safe_name(name)
    return safe if len(safe) == len(name) else f"{safe[:-7]}_{_hash(name)}"


def _folded(name: str) -> str:
    return name.replace("-", "_").rstrip("_")


def _hash(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:6]
