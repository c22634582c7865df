"""Turning the URLs of a run into the local paths that a team sees, and sending its results on."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from ramify.answer import Answer
from ramify.errors import UsageError
from ramify.files.remote.copies import fresh_copy, kept_copy
from ramify.files.remote.outbox import new_outbox, publish, refuse_bad_sink
from ramify.services.urls import Url, is_url, parse_url


class Places(ExitStack):
    """It holds the copies until it is closed. Secrets live only here: `labels` has none."""

    def __init__(self, notify: Callable[[str], None]) -> None:
        super().__init__()
        self._notify = notify
        self._copies: dict[str, Path] = {}
        self._sink: tuple[Url, Path] | None = None

    @property
    def labels(self) -> dict[str, str]:
        """What a later `hold_sources` and `hold_sink` need."""
        sources = json.dumps({url: str(path) for url, path in self._copies.items()})
        return ({"sources": sources} if self._copies else {}) | (
            {"sink": str(self._sink[0])} if self._sink else {}
        )

    def paths(self, given: Sequence[str]) -> list[Path]:
        """Each URL is fetched afresh."""
        places = [parse_url(text) if is_url(text) else Path(text) for text in given]
        for url in places:
            if isinstance(url, Url) and str(url) not in self._copies:
                self._notify(f"Reading {url}")
                self._copies[str(url)] = self.enter_context(fresh_copy(url))
        return [self._copies[str(one)] if isinstance(one, Url) else one for one in places]

    def out(self, given: str | None) -> str | None:
        """The folder that the team is to write to."""
        if given is None or not is_url(given):
            return given
        refuse_bad_sink(url := parse_url(given))
        self._sink = url, new_outbox(url)
        return str(self._sink[1])

    def hold_sources(self, labels: Mapping[str, str]) -> None:
        """Those of an earlier run."""
        for url, path in sorted(json.loads(labels.get("sources", "{}")).items()):
            self.enter_context(kept_copy(parse_url(url), Path(path), self._notify))
            self._copies[url] = Path(path)

    def hold_sink(self, labels: Mapping[str, str], instead: str | None) -> None:
        """That of an earlier run, or another of its kind."""
        earlier = parse_url(labels["sink"]) if "sink" in labels else None
        url = earlier if instead is None else parse_url(instead) if is_url(instead) else None
        if instead is not None and (earlier is None or url is None or url.kind != earlier.kind):
            raise UsageError("resume takes --out only in place of the run's own URL, and of the same kind.")
        if url is not None:
            self._sink = url, Path(labels["out"])

    def deliver(self, answer: Answer) -> Answer:
        """Only a checked answer's results are published."""
        if self._sink is None or not answer.answered:
            return answer
        url, outbox = self._sink
        elsewhere = [file for file in answer.files if not Path(file).is_relative_to(outbox)]
        places = publish(outbox, url)
        unwritten = [] if any(map(is_url, places)) else [f"There was nothing to write to {url}."]
        return answer.model_copy(
            update={"files": [*places, *elsewhere], "warnings": [*answer.warnings, *unwritten]}
        )
