"""The question sets, split by table into a part to tune on and a part to report, and their scoring."""

import hashlib
import json
import random
import re
import unicodedata
from pathlib import Path
from typing import Any

Case = dict[str, Any]
SETS = ("dabench", "wikitablequestions", "kramabench")

_SEVERAL_VALUES_FOR_ONE_NAME = 734
_ALSO_TITANIC = "test_ave.csv"
"""It goes with the other versions of that list, which fall in the tuning part."""


def sample(data: Path, name: str, part: str, size: int, seed: int) -> list[Case]:
    cases = [json.loads(line) for line in (data / name / "questions.jsonl").read_text().splitlines()]
    for case in cases:
        case["set"], case["goal"] = name, case["question"]
        if name == "kramabench":
            case["path"] = str(data / name / case["lake"])
        else:
            case["path"] = str(data / name / "tables" / case["file_name"])
        if name == "dabench":
            case["goal"] = "\n".join([case["question"], case["constraints"], case["format"]])
    cases = [case for case in cases if case["id"] != _SEVERAL_VALUES_FOR_ONE_NAME]
    cases = [case for case in cases if part in ("all", _part_of(case))]
    random.Random(seed).shuffle(cases)
    return cases[:size]


def _part_of(case: Case) -> str:
    name = case.get("file_name") or case["id"]
    is_even = hashlib.sha256(name.encode()).digest()[0] % 2 == 0
    return "tuning" if is_even or name == _ALSO_TITANIC else "held-out"


def is_right(case: Case, text: str, rows: list[list[Any]] | None) -> bool:
    if case["set"] == "dabench":
        given = dict(re.findall(r"@(\w+)\[(.*?)\]", text, re.S))
        return all(name in given and _same(given[name], value) for name, value in case["answers"])
    items = [str(cell) for row in rows or [] for cell in row]
    if case["set"] == "wikitablequestions":
        return _pair_off(items, list(zip(case["answers"], case["canonical"], strict=True)))
    answer, kind = case["answer"], case["answer_type"]
    if kind == "list_exact":
        return _pair_off(items, [(str(one),) for one in answer])
    if len(items) != 1:
        return False
    if not kind.startswith("numeric"):
        given, wanted = _folded(items[0]), _folded(str(answer))
        return given == wanted or (kind == "string_approximate" and bool(given) and wanted in given)
    if (number := _number(items[0])) is None:
        return False
    if kind == "numeric_approximate":
        return abs(number - float(answer)) <= 0.01 * abs(float(answer))
    return round(number, len(str(answer).partition(".")[2])) == float(answer)


def has_the_values(case: Case, text: str) -> bool:
    """For DABench, whatever the format: each value is somewhere in the text, a number at its own decimals."""
    numbers = [float(one) for one in re.findall(r"-?\d+(?:\.\d+)?(?:e-?\d+)?", text)]
    return all(
        _folded(value) in _folded(text)
        if _number(value) is None
        else float(value) in {round(number, len(value.partition(".")[2])) for number in numbers}
        for _, value in case["answers"]
    )


def _pair_off(items: list[str], wanted: list[tuple[str, ...]]) -> bool:
    left = list(items)
    for forms in wanted:
        match = next((one for one in left if any(_same(_folded(one), _folded(f)) for f in forms)), None)
        if match is None:
            return False
        left.remove(match)
    return not left


def _same(given: str, wanted: str) -> bool:
    number = _number(given)
    return given.strip() == wanted.strip() or (number is not None and number == _number(wanted))


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def _folded(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold().strip())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
