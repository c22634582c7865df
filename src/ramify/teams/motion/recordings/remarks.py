"""Notes and warnings, each said once however many files it is about."""

from collections import Counter
from collections.abc import Iterable


def some(names: Iterable[str], most: int = 3) -> str:
    names = list(dict.fromkeys(names))
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


class Remarks:
    """`{}` in a text stands for all the things that it was said of, and `{count}` for their counts' sum."""

    def __init__(self) -> None:
        self._things: dict[str, list[str]] = {}
        self._counts: Counter[str] = Counter()

    def add(self, text: str, thing: str = "", count: int = 0) -> None:
        self._things.setdefault(text, []).append(thing)
        self._counts[text] += count

    def lines(self) -> list[str]:
        return [
            text.replace("{count}", f"{self._counts[text]:,}").replace("{}", some(things, 5))
            for text, things in self._things.items()
        ]
