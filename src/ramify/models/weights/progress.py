"""Progress of a long job on stderr: a bar on a terminal, and a line for each tenth elsewhere."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from ramify.console import stderr_console

Report = Callable[[int, int], None]
"""Takes the bytes done and the bytes in all."""


def format_size(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def announce(text: str) -> None:
    stderr_console().print(text, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def show_progress(title: str) -> Iterator[Report]:
    console = stderr_console()
    if not console.is_interactive:
        yield _report_in_lines(title)
        return
    from rich import progress

    columns = (
        progress.TextColumn(title),
        progress.BarColumn(),
        progress.DownloadColumn(),
        progress.TransferSpeedColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        job = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(job, completed=done, total=total)


@contextmanager
def show_count(title: str, total: int) -> Iterator[Callable[[int], object]]:
    """For a job of `total` like items. What it gives is called with how many more are done."""
    console = stderr_console()
    if console.is_interactive:
        from rich.progress import Progress

        with Progress(console=console, transient=True, redirect_stdout=False) as bar:
            yield partial(bar.advance, bar.add_task(title, total=total))
        return
    report, done = _report_in_lines(title, "{:,}".format), 0

    def advance(count: int) -> None:
        nonlocal done
        report(min(done := done + count, total), total)

    yield advance


def _report_in_lines(title: str, amount: Callable[[int], str] = format_size) -> Report:
    shown = 0

    def report(done: int, total: int) -> None:
        nonlocal shown
        if (tenths := 10 * done // max(total, 1)) > shown:
            shown = tenths
            announce(f"{title}: {10 * tenths}% of {amount(total)}")

    return report
