import csv
import runpy
from pathlib import Path

import pytest

from ramify import motion

EXAMPLE = Path(__file__).parents[3] / "examples" / "simulated_motion"
SIMULATOR = runpy.run_path(str(EXAMPLE / "simulate.py"))


@pytest.fixture(scope="session")
def example():
    return EXAMPLE


@pytest.fixture(scope="session")
def simulate():
    """Columns of a simulated recording. These tests are of behaviour; accuracy is for the benchmarks."""

    def columns(person, plan, rate=25, labelled=False):
        rows, labels = SIMULATOR["simulate"](person, plan, rate)
        table = dict(zip(SIMULATOR["COLUMNS"], rows.T, strict=True))
        return table | ({"activity": labels, "subject": [person] * len(labels)} if labelled else {})

    return columns


@pytest.fixture
def save(tmp_path):
    def save(name, *tables):
        file = tmp_path / name
        file.parent.mkdir(exist_ok=True)
        with file.open("w", newline="", encoding="utf-8") as out:
            writer = csv.writer(out)
            writer.writerow(tables[0])
            for table in tables:
                writer.writerows(zip(*table.values(), strict=True))
        return file

    return save


@pytest.fixture(scope="session")
def kb(tmp_path_factory):
    """Shared, so copy it before changing it."""
    folder = tmp_path_factory.mktemp("motion")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAMIFY_HOME", str(folder / "home"))
        patch.setenv("RAMIFY_CACHE", str(folder / "cache"))
        motion.learn(EXAMPLE / "labelled.csv", folder / "kb")
    return folder / "kb"
