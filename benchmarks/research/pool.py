"""The multi-hop set: its passages as a folder of Markdown files, and its questions in two halves."""

import random
from collections.abc import Collection
from pathlib import Path
from typing import Any

import ramify
from benchmarks.recall.conversations import lines_of


def questions(data: Path, part: str) -> list[dict[str, Any]]:
    """Every other question is for tuning. They come in a seeded order, so any first few are a sample."""
    own = lines_of(data / "questions.jsonl")[part == "report" :: 2]
    random.Random(0).shuffle(own)
    return own


def as_folder(data: Path, folder: Path, without: Collection[str] = ()) -> Path:
    """Files that are already there are left as they are, so that the index keeps them."""
    folder.mkdir(parents=True, exist_ok=True)
    for passage in lines_of(data / "passages.jsonl"):
        file = folder / f"{passage['id']}.md"
        if passage["id"] in without:
            file.unlink(missing_ok=True)
        elif not file.exists():
            file.write_text(f"# {passage['title']}\n\n{passage['text']}\n", encoding="utf-8")
    return folder


def quotes_found(answer: ramify.Answer) -> list[bool]:
    """Whether each is in its file, by a plain search that shares no code with the team's."""
    return [
        "".join(item.quote.split()) in "".join(Path(item.source).read_text(encoding="utf-8").split())
        for item in answer.evidence
        if item.quote and item.source
    ]
