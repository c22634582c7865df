"""Whether each published OpenAPI document becomes sound tools, and how long that takes.

Usage: python -m benchmarks.recall.openapi DATA
"""

import argparse
import json
import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, SchemaError

from ramify.errors import RamifyError
from ramify.tools.openapi.document import Api, read_api


def references(part: Any) -> Iterator[str]:
    if isinstance(part, dict):
        if isinstance(part.get("$ref"), str):
            yield part["$ref"]
        part = list(part.values())
    for inner in part if isinstance(part, list) else ():
        yield from references(inner)


def faults(api: Api, expected: int) -> Iterator[str]:
    if len(api.operations) != expected:
        yield f"{len(api.operations)} tools for {expected} operations"
    if len({operation.spec.name for operation in api.operations}) != len(api.operations):
        yield "two tools have one name"
    yield from api.warnings
    for operation in api.operations:
        schema: Any = operation.spec.parameters
        try:
            json.dumps(schema, allow_nan=False)
            Draft202012Validator.check_schema(schema)
        except (SchemaError, TypeError, ValueError) as error:
            yield f"{operation.spec.name}: {str(error).splitlines()[0]}"
        for reference in set(references(schema)) - {f"#/$defs/{name}" for name in schema.get("$defs", ())}:
            yield f"{operation.spec.name}: {reference} dangles"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with cases.jsonl and specs/")
    data = parser.parse_args().data
    cases = [json.loads(line) for line in (data / "cases.jsonl").read_text("utf-8").splitlines()]
    passed = 0
    print(f"{'document':24}{'tools':>6}{'seconds':>9}{'CPU':>6}  schema characters: median, most")
    for case in cases:
        file = data / "specs" / Path(case["file"]).name
        began, used = time.perf_counter(), time.process_time()
        try:
            api = read_api(file)
        except RamifyError as error:
            print(f"{file.name:24} FAILED: {error}")
            continue
        seconds, used = time.perf_counter() - began, time.process_time() - used
        sizes = [len(json.dumps(one.spec.parameters, separators=(",", ":"))) for one in api.operations]
        fault = next(faults(api, case["operations"]), None)
        passed += fault is None
        print(
            f"{file.name:24}{len(sizes):6}{seconds:9.2f}{used:6.2f}{statistics.median(sizes):8.0f}{max(sizes):7}"
            f"  {f'FAILED: {fault}' if fault else 'passed'}"
        )
    print(f"{passed} of {len(cases)} documents passed")


if __name__ == "__main__":
    main()
