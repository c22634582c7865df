"""Reading sensor recordings as people have them."""

from ramify.teams.motion.recordings.layout import Layout
from ramify.teams.motion.recordings.reading import Found, read_recordings
from ramify.teams.motion.recordings.remarks import Remarks
from ramify.teams.motion.recordings.sources import looks_like_recordings

__all__ = ["Found", "Layout", "Remarks", "looks_like_recordings", "read_recordings"]
