"""The files that a run wrote, as it wrote them. A fork writes to the same folder, so they are kept aside."""

import shutil
from pathlib import Path

from ramify.answer import Answer
from ramify.dispatch.answers import recorded_answer
from ramify.errors import UsageError
from ramify.folders import home_folder
from ramify.journal.store import Store
from ramify.journal.summary import RunSummary, summarise
from ramify.journal.tree import Usage

_CLOCK_SLACK = 2.0


def files_of(summary: RunSummary, *, with_steps: bool = False) -> list[str]:
    """The answer's files and its recipe, and with `with_steps` the rest of a pipeline's folder."""
    answer = recorded_answer(summary) or Answer(text="")
    names = list(dict.fromkeys([*answer.files, *filter(None, [answer.recipe])]))
    if with_steps and answer.recipe in answer.files and answer.recipe is not None:
        folder, now = Path(answer.recipe).parent, recipe_of(summary).parent
        steps, readme = sorted(now.glob("steps/*")), [*now.glob("PIPELINE.md")] or [*now.glob("README.md")]
        names += [str(folder / part.relative_to(now)) for part in steps + readme if steps]
    return names


def recipe_of(summary: RunSummary) -> Path:
    answer = recorded_answer(summary)
    if answer is None or answer.recipe is None:
        raise UsageError(f"run {summary.record.id} left no recipe.")
    kept = _kept(summary, answer.recipe)
    return kept if kept and kept.is_file() else Path(summary.record.folder, answer.recipe)


def file_as_written(summary: RunSummary, name: str) -> Path:
    if (kept := _kept(summary, name)) and kept.is_file():
        return kept
    file = Path(summary.record.folder, name)
    if not file.is_file():
        raise UsageError(f"there is no file {name} on this machine now. Run the goal again to make it.")
    if file.stat().st_mtime > summary.ended + _CLOCK_SLACK:
        raise UsageError(f"{name} has been changed since that run. Open it where it lies.")
    return file


def keep_files_in(store: Store, out: str) -> None:
    """Those of every finished run that wrote to this folder."""
    for record in store.records():
        if record.labels.get("out") == out:
            summary = summarise(store, record, Usage())
            for name in reversed(files_of(summary, with_steps=True)):  # the steps before their recipe
                _keep(summary, name)


def forget_files(run: str) -> None:
    shutil.rmtree(home_folder() / "kept" / run, ignore_errors=True)


def _keep(summary: RunSummary, name: str) -> None:
    kept = _kept(summary, name)
    if kept is None or kept.exists():
        return
    try:
        file = file_as_written(summary, name)
    except UsageError:
        return
    try:
        kept.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(file, partial := kept.with_name(f".{kept.name}.partial"))
        partial.replace(kept)
    except OSError as error:
        raise UsageError(
            f"cannot keep a copy of {file}, which a fork would replace: {error.strerror}."
        ) from None


def _kept(summary: RunSummary, name: str) -> Path | None:
    out, file = summary.record.labels.get("out"), Path(name)
    if out is None or not file.is_relative_to(out) or ".." in file.parts:
        return None
    return home_folder() / "kept" / summary.record.id / file.relative_to(out)
