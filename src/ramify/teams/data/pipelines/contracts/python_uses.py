"""What can be told of a Python step's use of its columns: only which names and texts it mentions."""

import ast
import re
from dataclasses import replace

from ramify.recipes.pipelines import Step, tables_read
from ramify.teams.data.catalogue import Link
from ramify.teams.data.pipelines.contracts.uses import Uses

_FOLDS = {"lower", "upper", "casefold", "title"}


def mentions(code: str) -> list[str]:
    """Its texts and attributes, and the words and quotations in those texts, as `query` takes them."""
    found = []
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Attribute):
            found.append(node.attr)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            is_an_expression = re.search(r"[<>=~]", node.value)
            parts = re.findall(r"""['"`](.*?)['"`]|(\w+)""", node.value) if is_an_expression else []
            found += [node.value, *(quoted or word for quoted, word in parts)]
    return list(dict.fromkeys(found))


def read_python(uses: Uses, step: Step, links: list[Link]) -> None:
    said = mentions(step.python)
    names, folds = set(map(str.lower, said)), bool(_FOLDS.intersection(said))
    given = [pair for table in tables_read(step) for pair in uses.traces[table].items()]
    named = [
        replace(trace, folded=trace.folded or folds)
        for name, traces in given
        if name in names
        for trace in traces
    ]
    uses.note(named or [trace for _, traces in given for trace in traces], "computed")
    uses.seek(named, said, is_sure=False)
    if "drop_duplicates" in names or "duplicated" in names:
        uses.note([trace for _, traces in given for trace in traces], "deduplicated")
    for link in links if names & {"merge", "join", "map", "isin"} else ():
        ours = [one for one in named if (one.source, (one.column,)) == (link.table, link.columns)]
        theirs = [one for one in named if (one.source, (one.column,)) == (link.target, link.references)]
        uses.join(ours, theirs, is_inner=False)
