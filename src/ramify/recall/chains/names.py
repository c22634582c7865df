"""Names for a chain and its parts that are safe in Python source."""

import keyword
import re
import unicodedata
from collections.abc import Collection, Sequence
from itertools import count

from ramify.kernel.scope import digest

RESERVED = frozenset(
    "call json ramify acting open_tools sys TOOLS Any dict list str int float bool __debug__".split()  # noqa: SIM905
)
"""What the source of a skill uses itself."""


def identifier(text: str, taken: Collection[str] = ()) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    name = re.sub(r"\W+", "_", plain).strip("_")[:60] or "value"
    name = f"value_{name}" if name[0].isdigit() else name
    name += "_" * (keyword.iskeyword(name) or name in RESERVED)
    numbered = (f"{name.rstrip('_')}_{number}" if number > 1 else name for number in count(1))
    return next(one for one in numbered if one not in taken)


def chain_name(tools: Sequence[str]) -> str:
    whole = "_then_".join(tools) if len(tools) > 1 else f"{tools[0]}_skill"
    return whole if len(whole) <= 56 else f"{tools[0][:24]}_to_{tools[-1][:24]}_{digest(whole)[:4]}"
