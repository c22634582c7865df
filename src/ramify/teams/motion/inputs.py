"""The recordings and the knowledge base, as each step of the team finds them."""

from functools import cached_property
from pathlib import Path

from pydantic import BaseModel

from ramify.teams.motion.batching import batches
from ramify.teams.motion.knowledge import Knowledge, storage
from ramify.teams.motion.measured import Batch
from ramify.teams.motion.recordings import Found, Layout, Remarks, read_recordings
from ramify.teams.motion.results import Orientation
from ramify.teams.motion.segmenting import sliding_windows


class Inputs(BaseModel):
    """A day's features are too large to journal, so they are kept here, and made again after a resume."""

    paths: list[Path]
    layout: Layout = Layout()
    labels: Path | None = None
    place: str | None = None

    @cached_property
    def found(self) -> Found:
        return read_recordings(self.paths, self.layout, self.labels)

    @cached_property
    def remarks(self) -> Remarks:
        return Remarks()

    def warnings(self) -> list[str]:
        return [*self.found.warnings, *self.remarks.lines()]


class Unlabelled(Inputs):
    knowledge_base: Path
    orientation: Orientation = "auto"

    @cached_property
    def knowledge(self) -> Knowledge:
        return storage.load(self.knowledge_base)

    @cached_property
    def batches(self) -> list[Batch]:
        knowledge = self.knowledge  # first, as it is the quicker to fail
        return batches(
            self.found.recordings, knowledge, sliding_windows, self.place, self.orientation, self.remarks
        )
