"""Pieces of terminal output. Text from users and models goes in as `Text`, so it is never read as markup."""

import sys
from collections.abc import Iterable, Sequence

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from ramify.harmless import harmless
from ramify.journal.tree import Usage
from ramify.plurals import counted

_FANCY = "✓✗●·─├└│"
_TO_ASCII = str.maketrans(_FANCY, "+x*--|`|")
_STATUS_MARKS = {"done": ("✓", "green"), "failed": ("✗", "red"), "running": ("●", "cyan")}


class _Stdout(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError


def stdout_console() -> Console:
    return _Stdout(file=sys.stdout, highlight=False, markup=False, emoji=False, soft_wrap=True)


def print_lines(console: Console, lines: Iterable[Text]) -> None:
    console.print(Text("\n").join(lines), soft_wrap=True)


def drawn(console: Console, symbols: str) -> str:
    """Our own marks and rules, in ASCII where the stream cannot take more."""
    return symbols if console.encoding.startswith("utf") else symbols.translate(_TO_ASCII)


def status_mark(console: Console, status: str) -> Text:
    symbol, style = _STATUS_MARKS.get(status, ("·", "dim"))
    return Text.assemble((drawn(console, symbol), style))


def one_line(text: str, width: int) -> str:
    line = " ".join(harmless(text).split())
    return line if cell_len(line) <= width else set_cell_size(line, width - 3) + "..."


def indented(text: str, indent: str, style: str = "") -> list[Text]:
    return [Text(f"{indent}{line}".rstrip(), style) for line in harmless(text).split("\n")]


def usage_line(usage: Usage) -> str:
    parts = [counted(usage.model_calls, "model call")] if usage.model_calls else []
    if usage.input_tokens or usage.output_tokens:
        cached = f" ({usage.cached_tokens:,} cached)" if usage.cached_tokens else ""
        parts.append(f"{usage.input_tokens:,} tokens in{cached}, {usage.output_tokens:,} out")
    if usage.cost != 0:
        parts.append("cost unknown" if usage.cost is None else f"${usage.cost:.4f}")
    return ", ".join([*parts, f"{usage.seconds:.1f} s"])


def grid(
    console: Console, header: Sequence[str], rows: Sequence[Sequence[str]], right_aligned: Sequence[bool]
) -> list[Text]:
    """Cells of one line each, in columns under a ruled header."""
    widths = [max(map(cell_len, column)) for column in zip(header, *rows, strict=True)]

    def line(cells: Sequence[str], style: str = "") -> Text:
        padded = (
            " " * (width - cell_len(cell)) + cell if right else cell + " " * (width - cell_len(cell))
            for cell, width, right in zip(cells, widths, right_aligned, strict=True)
        )
        return Text("  ".join(padded).rstrip(), style)

    rule = [drawn(console, "─") * width for width in widths]
    return [line(header, "bold"), line(rule, "dim"), *map(line, rows)]
