"""A task's text as queries: the whole of it, each clause, and what it needs without saying so."""

import re

_LONGEST = 4000
_MOST_CLAUSES = 8
_OF_A_CLAUSE, _OF_A_NEED = 0.8, 0.85
_URL = re.compile(r"\b[a-z][a-z0-9+.-]{0,15}://([\w.-]*)[!-~]*", re.IGNORECASE | re.ASCII)
_PATH = re.compile(
    r"(?<![A-Za-z0-9/\\])(?:(?:~|\.{1,2}|[A-Za-z]:)|[/\\][\w.@+-]+)(?:[/\\][\w.@+-]+)+[/\\]?", re.ASCII
)
_BETWEEN_CLAUSES = re.compile(r"[.?!;,:]\s+|[\n。？！；，]|\s(?:and|then)\s")
_WRITING = re.compile(r"\b(?:sav|writ|stor|export|output|creat)\w*\b[^.?!]{0,60}$", re.IGNORECASE)
_RELATIVE_TIME = re.compile(
    r"\b(?:today|tomorrow|yesterday|right now"
    r"|(?:last|next|this|past) \w* ?(?:h|hours?|days?|weeks?|months?))\b",
    re.IGNORECASE,
)


def queries_for(task: str) -> dict[str, float]:
    """Each with its weight. The first is the whole task."""
    task = task[:_LONGEST]
    whole = without_places(task)
    others = dict.fromkeys(clauses_of(whole), _OF_A_CLAUSE) | dict.fromkeys(implied_needs(task), _OF_A_NEED)
    return {whole: 1.0} | {query: weight for query, weight in others.items() if query != whole}


def without_places(text: str) -> str:
    """The words in a path or a URL say what it holds, and not what is to be done with it."""
    return _PATH.sub(_kind_of_file, _URL.sub(r"\1 URL", text))


def clauses_of(text: str) -> list[str]:
    clauses = [clause for clause in map(str.strip, _BETWEEN_CLAUSES.split(text)) if _says_enough(clause)]
    return clauses[:_MOST_CLAUSES] if len(clauses) > 1 else []


def implied_needs(task: str) -> list[str]:
    """A path has to be read or written, and "tomorrow" takes a clock."""
    task = _URL.sub("", task)
    needs = [
        "write content to a file"
        if _WRITING.search(task[max(path.start() - 80, 0) : path.start()])
        else f"read the contents of a {_kind_of_file(path)}"
        for path in _PATH.finditer(task)
    ]
    return [*dict.fromkeys(needs)][:3] + ["get the current time"] * bool(_RELATIVE_TIME.search(task))


def _kind_of_file(path: re.Match[str]) -> str:
    name = path[0].rstrip(".")
    ending = re.search(r"\.(\w{1,5})$", name)
    return (f"{ending[1]} file" if ending else "folder") + path[0][len(name) :]


def _says_enough(clause: str) -> bool:
    return len(clause.split()) >= 3 or (not clause.isascii() and len(clause) >= 5)
