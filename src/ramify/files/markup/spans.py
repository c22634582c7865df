"""Lays a table's cells out on a grid, where one that spans rows or columns is in each of its places."""

from dataclasses import dataclass

from ramify.files.markup.elements import Cell, TableRow
from ramify.files.markup.parser import TOO_LARGE
from ramify.files.reading import UnreadableFile

_MAX_PLACES = 4_000_000
_MAX_CHARACTERS = 100_000_000
_MAX_COLUMNS = 2000

Line = list[Cell | None]


@dataclass
class Room:
    """What is left of a page's limits. A few bytes of spans can ask for a vast grid."""

    places: int = _MAX_PLACES
    characters: int = _MAX_CHARACTERS

    def take(self, places: int, characters: int = 0) -> None:
        self.places -= places
        self.characters -= characters
        if self.places < 0 or self.characters < 0:
            limits = f"{_MAX_PLACES:,} cells or {_MAX_CHARACTERS:,} characters"
            raise UnreadableFile(f"its tables spread over more than {limits}. {TOO_LARGE}")


def lay_out(rows: list[TableRow], room: Room) -> list[Line]:
    """A line for each row, all of one width. A column in which no cell starts is left out."""
    last_of_group = {row.group: index for index, row in enumerate(rows)}
    lines: list[Line] = [[] for _ in rows]
    starts: set[int] = set()
    for index, row in enumerate(rows):
        own, left = lines[index], 0
        for cell in row.cells:
            while left < len(own) and own[left]:
                left += 1
            right = left + cell.columns
            if left >= _MAX_COLUMNS:
                raise UnreadableFile(f"it has a table of over {_MAX_COLUMNS:,} columns. {TOO_LARGE}")
            starts.add(left)
            for line in lines[index : min(index + cell.rows, last_of_group[row.group] + 1)]:
                room.take(max(cell.columns, right - len(line)), cell.columns * len(cell.text))
                line += [None] * (right - len(line))
                line[left:right] = [other or cell for other in line[left:right]]
            left = right
    kept = sorted(starts)
    room.take(sum(max(0, len(kept) - len(line)) for line in lines))
    return [[line[n] if n < len(line) else None for n in kept] for line in lines]
