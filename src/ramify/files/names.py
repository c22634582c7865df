"""Names for tables and columns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

_KEY_WORDS = re.compile(
    r"(?<![a-z])(ids?|key|code|sku|zip|zipcode|postcode|phone|tel|fax|isbn|ean|upc|iban|ref|version)$"
)
_DATE_WORDS = re.compile(
    r"^(date|fecha)([ _]of[ _]|[ _][a-z]+ed$|$)|(?<![a-z])(date|day|dt|dob)$|datum$|ed_(at|on)$"
)
_BIRTH_WORDS = re.compile(r"birth|geburt|naissance|nacimiento|(?<![a-z])(dob|born)(?![a-z])")


def plain_identifier(text: str) -> str:
    """`Ventes d'été (2024)` becomes `ventes_d_ete_2024`. Letters of other scripts are kept."""
    unaccented = re.sub(r"(?<=[A-Za-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFKD", text))
    name = re.sub(r"[\W_]+", "_", unicodedata.normalize("NFC", unaccented)).strip("_").lower()
    if not name:
        return "data"
    return f"t_{name}" if name[0].isdigit() else name


def unused_name(name: str, taken: Iterable[str]) -> str:
    """`name`, or else `name_2`, `name_3`… SQL does not tell names apart by case."""
    folded = {other.lower() for other in taken}
    candidate, number = name, 1
    while candidate.lower() in folded:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


class TableNamer:
    """Keeps names apart: `2024/sales.csv` and `2025/sales.csv` give `sales_2024` and `sales_2025`."""

    def __init__(self, files: Iterable[Path], reserved_words: set[str]) -> None:
        self._endings = Counter(
            _ending(file, depth) for file in set(files) for depth in range(len(file.parts))
        )
        self._reserved_words = reserved_words
        self._taken: set[str] = set()

    def claim(self, name: str, file: Path, *, is_declared: bool) -> str:
        """A name that a database declares is changed only if it is taken."""
        if not is_declared and self._endings[_ending(file, 0)] > 1:
            depths = range(1, len(file.parts))
            depth = next((n for n in depths if self._endings[_ending(file, n)] == 1), 1)
            name = plain_identifier(" ".join([name, *file.parent.parts[-depth:]]))
        elif not is_declared and name in self._reserved_words:
            name += "_data"
        if name.lower() in self._taken:
            is_named_after_file = name == plain_identifier(file.name.partition(".")[0])
            wish = f"{name} {file.suffix}" if is_named_after_file else f"{file.stem} {name}"
            name = unused_name(plain_identifier(wish), self._taken)
        self._taken.add(name.lower())
        return name


def _ending(file: Path, depth: int) -> tuple[str, ...]:
    """A file's name, and that many of the folders above it."""
    return *file.parts[-1 - depth : -1], file.name.lower()


def column_names(header: list[str]) -> list[str]:
    """Names that are trimmed, unique and not empty."""
    written = [
        " ".join(unicodedata.normalize("NFC", re.sub("[\0\ufeff\u200b]", "", cell)).split())
        for cell in header
    ]
    taken = {name.lower() for name in written}
    names: list[str] = []
    seen: set[str] = set()
    for position, name in enumerate(written, 1):
        if not name or name.lower() in seen:
            new = unused_name(name or f"column_{position}", taken)
            taken.add(new.lower())
            name = new
        seen.add(name.lower())
        names.append(name)
    return names


def names_a_key(column: str) -> bool:
    """Whether a column's name says that it identifies things, and does not measure them."""
    return bool(_KEY_WORDS.search(_in_words(column)))


def names_a_date(column: str) -> bool:
    return bool(_DATE_WORDS.search(_in_words(column)))


def names_a_birth(column: str) -> bool:
    return bool(_BIRTH_WORDS.search(_in_words(column)))


def _in_words(column: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", column).lower()
