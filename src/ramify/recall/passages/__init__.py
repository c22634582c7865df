"""The passages of users' documents: indexed, searched and quoted."""

from ramify.recall.passages.collection import Collection, Found, Update
from ramify.recall.passages.cutting import Passage
from ramify.recall.passages.quotes import Quote

__all__ = ["Collection", "Found", "Passage", "Quote", "Update"]
