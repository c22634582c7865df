"""Tables that are asked for in a dbt-style YAML file of models and their columns."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ramify.answer import Job
from ramify.files.discovery import walk

if TYPE_CHECKING:
    from yaml import Node

    from ramify.files.yaml_nodes import Document
    from ramify.teams.data.pipelines.planning.order import Order

_SEARCHED_BYTES = 1 << 20
_MOST_MODELS = 50
_MODELS = re.compile(r"^\ufeff?models:[^\n]*\n(\s*(#[^\n]*)?\n)*\s*-", re.M)
"""A list. In `dbt_project.yml`, `models` holds settings."""


def targets_of(job: Job) -> list[Path]:
    """The files that are named, or that the goal refers to. Any other is only lying there."""
    is_meant = re.search(
        (
            r"\b(ya?ml|models?|schema|marts?|dbt|"
            r"describe[sd]|defined|spec\w*)\b"
        ),
        job.goal,
        re.I,
    )
    return [file for file in target_files(job.paths) if is_meant or file in job.paths]


def target_files(paths: Sequence[Path]) -> list[Path]:
    files = [file for path in paths for file in (walk(path, []) if path.is_dir() else [path])]
    return [file for file in files if file.suffix.lower() in (".yml", ".yaml") and _lists_models(file)]


def _lists_models(file: Path) -> bool:
    with suppress(OSError), file.open("rb") as stream:
        start = stream.read(_SEARCHED_BYTES).decode(errors="ignore").replace("\0", "")
        return bool(_MODELS.search(start.replace("\r", "\n")))
    return False


def read_targets(files: Sequence[Path]) -> list["Order"]:
    """Raises `UsageError`."""
    from ramify.files.yaml_nodes import Document

    orders: dict[str, Order] = {}
    for file in files:
        document = Document(file, "schema", "List the tables to build under `models:`.")
        for node in document.items(document.fields(document.root, "the file")["models"]):
            order = _order(document, node)
            if order.name in orders or len(orders) == _MOST_MODELS:
                fault = (
                    f"{order.name} is listed twice" if order.name in orders else f"over {_MOST_MODELS} models"
                )
                document.refuse(node, f"{fault}. Remove one.")
            orders[str(order.name)] = order
    return list(orders.values())


def _order(document: "Document", node: "Node") -> "Order":
    from ramify.recipes.pipelines.pipeline import Contract
    from ramify.teams.data.pipelines.planning.order import Order

    model, name, about = _entry(document, node, "a model")
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,59}", name.lower()) or name.lower().endswith("_rejected"):
        document.refuse(node, f"{name!r} cannot name a table. Use up to 60 letters, digits and _.")
    columns, contract = {}, Contract()
    for item in _items(document, model, "columns"):
        fields, column, said = _entry(document, item, "a column")
        columns[column] = said
        tests = dict(_tests(document, fields))
        contract.not_null += [column] * ("not_null" in tests)
        contract.key = contract.key or [column] * ("unique" in tests)
        if values := _items(document, tests.get("accepted_values", {}), "values"):
            contract.allowed[column] = [document.text(value, "a value") for value in values]
        link = tests.get("relationships", {})
        if {"to", "field"} <= link.keys() and (named := re.findall(r"\w+", document.text(link["to"], "to"))):
            contract.references[column] = f"{named[-1].lower()}.{document.text(link['field'], 'field')}"
    if not about and not columns:
        document.refuse(node, f"{name} has no description and no columns. Say what it should hold.")
    text = "\n".join([about, *(f"- {one}: {said}".rstrip(": ") for one, said in columns.items())]).strip()
    return Order(text=text, phase="build", name=name.lower(), output=True, columns=columns, contract=contract)


def _entry(document: "Document", node: "Node", what: str) -> tuple[dict[str, "Node"], str, str]:
    fields = document.fields(node, what)
    if "name" not in fields:
        document.refuse(node, f"{what} needs a line `name: …`.")
    about = document.text(fields["description"], "a description") if "description" in fields else ""
    return (
        fields,
        document.text(fields["name"], "a name"),
        " ".join(re.sub(r"\{\{.*?\}\}", "", about).split()),
    )


def _tests(document: "Document", column: dict[str, "Node"]) -> Iterator[tuple[str, dict[str, "Node"]]]:
    for test in [*_items(document, column, "tests"), *_items(document, column, "data_tests")]:
        if isinstance(test.value, str):
            yield test.value, {}
            continue
        for name, node in document.fields(test, "a test").items():
            settings = {} if isinstance(node.value, str) else document.fields(node, name)
            yield name, document.fields(settings["arguments"], name) if "arguments" in settings else settings


def _items(document: "Document", fields: dict[str, "Node"], name: str) -> list["Node"]:
    return document.items(fields[name]) if name in fields and fields[name].value else []
