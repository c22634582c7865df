"""Opens a folder of untidy exports, and holds every CSV file and web page in it against its own text.

    python -m benchmarks.analysis.lake FOLDER

The text is read again with the `csv` module, or with regular expressions for a page, by rules that suit
statistical exports: a line with a number and another cell is data, a line of several words is a header,
and a lone cell is a title or a note. The exit status is 1 if any file fails.
"""

import argparse
import copy
import csv
import html
import io
import os
import random
import re
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

from ramify.files import Database, Table, open_tables

Value = str | float | None
Fault = tuple[str, str]
_NUMBER = re.compile(r"([-+]?)\$?(\d{1,3}(?:,\d{3})+|\d+)(\.\d+)?([KMB%]?)")
_POWERS = {"K": 3, "M": 6, "B": 9}
_CHECKS = ("loads", "cells", "blocks", "headers", "titles")


@dataclass
class Read:
    """A table as Ramify gives it."""

    title: str
    names: list[str]
    rows: list[list[Value]]


@dataclass
class Run:
    """Rows of data with no other line between them."""

    header: list[str]
    rows: list[list[Value]] = field(default_factory=list)


def value_of(text: str) -> Value:
    text = " ".join(text.split())
    if number := _NUMBER.fullmatch(text.replace("−", "-")):
        sign, whole, fraction, suffix = number.groups("")
        return float(Decimal(sign + whole.replace(",", "") + fraction).scaleb(_POWERS.get(suffix, 0)))
    return text or None


def plain(row: list) -> list[Value]:
    """Text stays text here, so a number that was left as text does not pass."""
    cells = [" ".join(cell.split()) if isinstance(cell, str) else cell for cell in row]
    while cells and cells[-1] is None:
        cells.pop()
    return cells


def read_csv(path: Path) -> tuple[list[Run], list[str]]:
    """Its runs of data, and its lone cells."""
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        text = path.read_bytes().decode("cp1252")
    lines = list(csv.reader(io.StringIO(text, newline="")))
    if max(map(len, lines)) == 1:
        return [Run(lines[0], [[value_of(line[0])] for line in lines[1:] if line])], []
    runs, lone = [Run([])], []
    for line in lines:
        values = plain([value_of(cell) for cell in line])
        filled = [value for value in values if value is not None]
        if len(filled) > 1 and any(isinstance(value, float) for value in filled):
            runs[-1].rows.append(values)
        else:
            runs.append(Run([" ".join(cell.split()) for cell in line] if len(filled) > 1 else []))
            lone += map(str, filled) if len(filled) == 1 else ()
    return [run for run in runs if run.rows], lone


def read_page(path: Path) -> tuple[list[Run], list[str]]:
    """The rows that have two numbers or more. A cell with a picture is decoration."""

    def cells(row: str) -> list[Value]:
        found = [cell for cell in re.findall(r"(?s)<t[dh]\b[^>]*>(.*?)</t[dh]>", row) if "<img" not in cell]
        unread = r"(?s)<sup\b.*?</sup>|<span[^>]*display:\s*none.*?</span>|<[^>]*>"
        return [value_of(html.unescape(re.sub(unread, "", cell.replace("<br>", " ")))) for cell in found]

    runs = []
    for table in re.findall(r"(?s)<table\b.*?</table>", path.read_text(encoding="utf-8")):
        run = Run([])
        for row in map(cells, re.findall(r"(?s)<tr\b.*?</tr>", table)):
            if sum(isinstance(value, float) for value in row) > 1:
                run.rows.append(plain(row))
            elif not run.rows:
                run.header = [str(value) for value in row if value]
        runs.append(run)
    return [run for run in runs if run.rows], []


def faults_of(tables: list[Read], runs: list[Run], lone: list[str]) -> Iterator[Fault]:
    if not tables:
        yield "loads", "it gave no table"
        return
    found, written = ([row for each in side for row in each.rows] for side in (tables, runs))
    if found != written:
        pairs = zip([*found, None], [*written, None], strict=False)
        yield "cells", "read {}, where the text has {}".format(*next((a, b) for a, b in pairs if a != b))
    sizes = [[len(each.rows) for each in side] for side in (tables, runs)]
    if sizes[0] != sizes[1]:
        yield "blocks", "tables of {} rows, where the text has blocks of {}".format(*sizes)
        return
    for table, run in zip(tables, runs, strict=True):
        for n, name in enumerate(run.header):
            own = table.names[n] if n < len(table.names) else ""
            if name and re.sub(r"_\d+$", "", own) != name and (n or not table.title.endswith(name)):
                yield "headers", f"{name!r} became {own!r}"
        if len(table.names) > max(map(len, [run.header, *run.rows])):
            yield "headers", f"{table.names} has a column too many"
        if lone and lone[0] not in table.title:
            yield "titles", f"{table.title!r} lacks {lone[0]!r}"
        if notes := [text for text in lone[1:] if text.endswith(".") and text[:60] in table.title]:
            yield "titles", f"the note {notes[0]!r} became a title"


def spoiled(tables: list[Read], lone: list[str], chance: random.Random) -> Iterator[list[Read]]:
    """The reading with one mistake put in, of each kind in turn."""
    for kind in ("cell", "row lost", "note as row", "name"):
        copies = copy.deepcopy(tables)
        table = chance.choice([each for each in copies if each.names[0] != "figure" or kind != "name"])
        row = chance.choice(table.rows)
        if kind == "cell":
            n = chance.randrange(len(row))
            row[n] = row[n] + 1 if isinstance(row[n], int | float) else f"{row[n]}x"
        elif kind == "row lost":
            table.rows.remove(row)
        elif kind == "note as row":
            table.rows.append([lone[-1] if lone else "A note"])
        else:
            table.names.insert(0, "column_1")
        yield copies


def fetch(database: Database, table: Table) -> Read:
    rows = database.query(f'FROM "{table.name}"', max_rows=10**7).rows
    return Read(table.title, [column.name for column in table.columns], [plain(row) for row in rows])


def is_one_table(database: Database, texts: dict[Path, list[Run]]) -> bool:
    """Whether some table has just the rows of these files, each with its file's name."""
    written = [[*row, path.name] for path, runs in texts.items() for run in runs for row in run.rows]
    return any(fetch(database, table).rows == written for table in database.tables if table.parts)


def timed_opening(folder: Path) -> str:
    start, cpu = time.perf_counter(), time.process_time()
    open_tables([folder]).close()
    return f"{time.perf_counter() - start:.1f} s ({time.process_time() - cpu:.1f} s of CPU)"


def check(database: Database, folder: Path) -> bool:
    paths = sorted(path for path in folder.rglob("*") if path.suffix in (".csv", ".html"))
    failed: Counter[str] = Counter()
    folders: dict[Path, dict[Path, list[Run]]] = defaultdict(dict)
    chance, right, noticed = random.Random(0), 0, []
    for path in paths:
        runs, lone = read_csv(path) if path.suffix == ".csv" else read_page(path)
        folders[path.parent][path] = runs
        tables = [fetch(database, table) for table in database.tables if table.source.path == str(path)]
        faults = dict(faults_of(tables, runs, lone))
        failed.update(_CHECKS if "loads" in faults else list(faults))
        for kind, fault in faults.items():
            print(f"  {path.relative_to(folder)}: {kind}: {fault}")
        if not faults:
            right += 1
            noticed += [any(faults_of(each, runs, lone)) for each in spoiled(tables, lone, chance)]
    rows = [row for texts in folders.values() for runs in texts.values() for run in runs for row in run.rows]
    cells = sum(value is not None for row in rows for value in row)
    print(
        f"{len(paths)} files with {len(rows):,} rows and {cells:,} cells gave {len(database.tables)} tables"
    )
    print(", ".join(f"{kind} {len(paths) - failed[kind]}" for kind in _CHECKS) + f"; all of these {right}")
    gathered = [is_one_table(database, texts) for each, texts in folders.items() if each != folder]
    print(f"subfolders that are one table: {sum(gathered)} of {len(gathered)}")
    print(f"mistakes put in on purpose that the check noticed: {sum(noticed)} of {len(noticed)}")
    return right == len(paths) and all(gathered) and all(noticed)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder.resolve()
    with tempfile.TemporaryDirectory() as cache:
        os.environ["RAMIFY_CACHE"] = cache
        print(f"opened cold in {timed_opening(folder)}, warm in {timed_opening(folder)}")
        with open_tables([folder]) as database:
            return 0 if check(database, folder) else 1


if __name__ == "__main__":
    raise SystemExit(main())
