import json

import pytest

from ramify.recall.catalogue.catalogue import Catalogue


@pytest.fixture
def catalogue():
    return Catalogue()


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return file

    return save


@pytest.fixture
def lists(save):
    """Saves servers, given as a description for each tool's name."""

    def lists(about=None, **servers):
        listed = [
            {
                "name": owner,
                "description": (about or {}).get(owner, ""),
                "tools": [{"name": n, "description": text, "inputSchema": {}} for n, text in tools.items()],
            }
            for owner, tools in servers.items()
        ]
        return save("lists.json", {"servers": listed})

    return lists
