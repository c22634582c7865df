"""YAML read as nodes, so that every complaint can name its line."""

import difflib
import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import NoReturn

import yaml

from ramify.errors import UsageError

_LARGEST = 1 << 20
_LAYOUT = re.compile(r"^[ \xa0]+|(?<=[:-])\xa0", re.MULTILINE)  # text pasted from a page has no-break spaces
_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Document:
    def __init__(self, file: Path, kind: str, if_empty: str) -> None:
        """`kind` is what the file holds, as in "team"."""
        self.file = file
        try:
            with file.open("rb") as stream:
                data = stream.read(_LARGEST + 1)
            if len(data) > _LARGEST:
                raise UsageError(f"{file} is over 1 MB, which is too large for a {kind}. Check the path.")
            text = _LAYOUT.sub(lambda gap: " " * len(gap[0]), data.decode(json.detect_encoding(data)))
            root = yaml.compose(text, yaml.SafeLoader)
        except OSError as error:
            raise UsageError(
                f"cannot read the {kind} file {file}: {error.strerror}. Check the path."
            ) from None
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise UsageError(
                f"{file}, line {line}: this is not UTF-8 text. Save the file as UTF-8."
            ) from None
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark or error.context_mark
            begun = (
                f" ({error.context}, from line {error.context_mark.line + 1})" if error.context_mark else ""
            )
            raise UsageError(
                f"{file}, line {mark.line + 1 if mark else 1}: this is not YAML: {error.problem}{begun}. "
                "Indent with spaces, and quote any text that has a colon in it."
            ) from None
        except yaml.reader.ReaderError as error:
            line = text.count("\n", 0, error.position) + 1
            raise UsageError(f"{file}, line {line}: there is a control character here. Delete it.") from None
        except RecursionError:
            raise UsageError(f"{file} is nested too deeply. Check its brackets.") from None
        if root is None:
            raise UsageError(f"{file}, line 1: the file is empty. {if_empty}")
        self.root: yaml.Node = root

    def refuse(self, node: yaml.Node, problem: str) -> NoReturn:
        raise UsageError(f"{self.file}, line {node.start_mark.line + 1}: {problem}")

    def fields(
        self, node: yaml.Node, what: str, known: Collection[str] | None = None
    ) -> dict[str, yaml.Node]:
        """A field with no value counts as left out."""
        if not isinstance(node, yaml.MappingNode):
            self.refuse(node, f"{what} must be lines of `name: value`.")
        merged: dict[str, yaml.Node] = {}
        own: dict[str, yaml.Node] = {}
        for key, value in node.value:
            name = self.text(key, f"a name in {what}")
            if (
                name == "<<"
                and isinstance(value, yaml.MappingNode)
                and value.end_mark.index <= key.start_mark.index
            ):
                merged |= self.fields(value, what, known)
            elif name in own:
                self.refuse(key, f"{name} is in {what} twice. Remove or rename one.")
            elif known is not None and name not in known:
                self.refuse(key, f"{what} has no {name!r}. {suggestion(name, known)}")
            else:
                own[name] = value
        return {name: value for name, value in (merged | own).items() if known is None or not _is_null(value)}

    def items(self, node: yaml.Node) -> list[yaml.Node]:
        """One item needs no brackets."""
        return list(node.value) if isinstance(node, yaml.SequenceNode) else [node]

    def text(self, node: yaml.Node, what: str) -> str:
        """As it is written, so that `no` and `1.10` stay text."""
        if not isinstance(node, yaml.ScalarNode):
            self.refuse(node, f"{what} must be text. If it has a colon or brackets in it, put it in quotes.")
        if not node.tag.startswith("tag:yaml.org,2002:") or "python" in node.tag:
            self.refuse(node, f"the tag {node.tag} means nothing here. Remove it.")
        return str(node.value).strip()

    def number(self, node: yaml.Node, what: str, *, whole: bool = False) -> float:
        text = self.text(node, what)
        try:
            if not (number := float(text)) >= 0 or (whole and number % 1 != 0):
                raise ValueError
        except ValueError:
            self.refuse(node, f"{what} must be a {'whole ' * whole}number, 0 or more, not {text!r}.")
        return int(number) if whole else number

    def flag(self, node: yaml.Node, what: str) -> bool:
        if (text := self.text(node, what).lower()) not in _WORDS:
            self.refuse(node, f"{what} must be true or false, not {text!r}.")
        return _WORDS[text]


def suggestion(name: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(name, known, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Use one of: {', '.join(known)}."


def _is_null(node: yaml.Node) -> bool:
    return bool(node.tag == "tag:yaml.org,2002:null")
