"""A run's progress on stderr: a live tree on a terminal, and plain lines elsewhere."""

import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text

from ramify.cli.layout import drawn, one_line, status_mark
from ramify.cli.output import print_notice
from ramify.console import showing, stderr_console
from ramify.journal import events as ev
from ramify.journal.tree import Node, Tree
from ramify.plurals import counted

_SIBLINGS_IN_LINES = 20


@contextmanager
def show_progress() -> Iterator[Callable[[ev.Event], None]]:
    console = stderr_console()
    if not console.is_interactive:
        yield PlainLines().add
        return
    from rich.live import Live

    tree = LiveTree(console)
    live = Live(
        console=console, get_renderable=tree.render, refresh_per_second=4, redirect_stdout=sys.stdout.isatty()
    )
    with showing(live):
        yield tree.add
    console.line()


class PlainLines:
    """A line when a task or a tool starts, leaves a note, is retried or fails. Model calls are left out."""

    def __init__(self) -> None:
        self._shown: dict[str | None, tuple[str, str]] = {None: ("", "")}
        self._children: Counter[str | None] = Counter()

    def add(self, event: ev.Event) -> None:
        match event:
            case ev.RunStarted():
                print_notice(f"run {event.run}")
            case ev.StepStarted() | ev.StepReplayed() if (
                event.kind != "model" and event.parent in self._shown
            ):
                self._announce(event)
            case ev.Noted():
                self._say(event.step, event.text)
            case ev.AttemptFailed():
                self._say(event.step, f"attempt {event.attempt} failed: {event.reason}")
            case ev.StepFailed():
                self._say(event.step, f"failed: {event.error}")

    def _announce(self, event: ev.StepStarted | ev.StepReplayed) -> None:
        indent = self._shown[event.parent][0] + "  "
        self._children[event.parent] += 1
        count = self._children[event.parent]
        if count <= _SIBLINGS_IN_LINES:
            self._shown[event.step] = (indent, event.name)
            print_notice(f"{indent}{event.name}{' (replayed)' if isinstance(event, ev.StepReplayed) else ''}")
        elif str(count).rstrip("0") in ("1", "2", "5"):
            print_notice(f"{indent}{count:,} steps so far")

    def _say(self, step: str, text: str) -> None:
        if step in self._shown:
            indent, name = self._shown[step]
            print_notice(f"{indent}{name}: {one_line(text, 200)}")


class LiveTree:
    """Events come on the loop's thread, and rich draws from its own."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._tree = Tree()
        self._run = ""
        self._lock = threading.Lock()

    def add(self, event: ev.Event) -> None:
        with self._lock:
            self._tree.add(event)
        if isinstance(event, ev.RunStarted):
            self._run = f"run {event.run}"

    def render(self) -> Text:
        room = max(self._console.height - 4, 3)
        lines: list[Text] = []
        with self._lock:
            # Show as much as fits: everything, or else less and less of what has finished.
            for siblings, open_finished in ((12, True), (12, False), (4, False), (1, False)):
                if self._tree.root is not None:
                    every = self._lines(self._tree.root, "", "", siblings, open_finished)
                    lines = [line for line, _ in zip(every, range(room + 1), strict=False)]
                if len(lines) <= room:
                    break
        lines = [Text(self._run, "dim"), *lines[:room]]
        for line in lines:
            line.truncate(self._console.width - 1)
        return Text("\n").join(lines)

    def _lines(
        self, node: Node, lead: str, indent: str, siblings: int, open_finished: bool
    ) -> Iterator[Text]:
        children = [child for child in node.children if child.kind != "model"]
        yield Text.assemble((drawn(self._console, lead), "dim"), self._label(node, len(children)))
        if node.status != "running" and lead and not open_finished:
            return
        if len(children) > siblings:
            running = [child for child in children if child.status == "running"]
            shown = running[:siblings] or children[-siblings:]
            hidden = f"{len(children) - len(shown):,} more, {len(children) - len(running):,} ended in all"
            yield Text(drawn(self._console, f"{indent}├─ {hidden}"), "dim")
            children = shown
        for child in children:
            branch, below = ("└─ ", "   ") if child is children[-1] else ("├─ ", "│  ")
            yield from self._lines(child, indent + branch, indent + below, siblings, open_finished)

    def _label(self, node: Node, tasks_below: int) -> Text:
        seconds = time.time() - node.started if node.status == "running" else node.seconds
        facts = [f"{seconds:.1f} s" if node.started else "replayed"]
        if calls := len(node.children) - tasks_below:
            facts.append(counted(calls, "model call"))
        if node.failed_attempts:
            facts.append(counted(len(node.failed_attempts), "failed attempt"))
        remark = one_line(node.error or node.note, 200)
        return Text.assemble(
            status_mark(self._console, node.status),
            (f" {one_line(node.name, 60)}", "bold" if node.status == "running" else ""),
            (f"  {', '.join(facts)}", "dim"),
            (f"  {remark}" if remark else "", "red" if node.error else ""),
        )
