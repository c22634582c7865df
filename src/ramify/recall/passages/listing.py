"""Which files under a collection's paths are to be read."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ramify.files.discovery import walk
from ramify.files.documents.formats import has_document_name
from ramify.files.own_results import own_results
from ramify.folders import cache_folder, home_folder


@dataclass
class Listing:
    files: list[Path] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """On folders and links that could not be followed."""


def list_documents(roots: Sequence[Path]) -> Listing:
    """`roots` have no links in them. A file that is one of them is tried whatever its name."""
    listing, named = Listing(), set(roots)
    own = [folder.resolve() for folder in (cache_folder(), home_folder())]
    files: dict[Path, None] = {}
    for root in roots:
        state = tuple(f"{folder}{os.sep}" for folder in own if not root.is_relative_to(folder))
        if not root.exists():
            listing.skipped[printable(root)] = "it is no longer there. Check the path."
            continue
        found = [*walk(root, listing.notes)] if root.is_dir() else [root]
        results = own_results(found) if root.is_dir() else set()
        for path in found:
            if str(path).startswith(state) or path in results:
                continue
            real = path.resolve() if path.is_symlink() else path
            if printable(real) != str(real):
                listing.skipped[printable(real)] = "its path is not valid UTF-8. Rename it."
            elif real != path and not any(map(real.is_relative_to, roots)):
                listing.skipped[printable(path)] = (
                    "it links to a file outside the paths. Name that to have it read."
                )
            elif real in named or has_document_name(real.name):
                files[real] = None
            else:
                listing.skipped[str(real)] = (
                    "its extension is not a document's. If it is one, name it to have it read."
                )
    listing.files = [*files]
    return listing


def printable(path: Path) -> str:
    return str(path).encode(errors="backslashreplace").decode()
