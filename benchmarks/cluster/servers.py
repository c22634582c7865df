"""PostgreSQL, which syncs its commits, and two Ray nodes of one CPU each, named in the environment."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from tests.servers import RAY_SETTINGS, own_postgres, ray_nodes


@contextmanager
def servers(*, with_ray: bool = True) -> Iterator[tuple[Path, Callable[[], None]]]:
    """It gives a scratch folder, and a function that crashes the database and starts it again."""
    os.environ |= RAY_SETTINGS
    with (
        tempfile.TemporaryDirectory() as folder,
        own_postgres() as (database, crash),
        ray_nodes() if with_ray else nullcontext([""]) as addresses,
    ):
        os.environ |= {"RAMIFY_HOME": folder, "RAMIFY_STORE": database.url}
        os.environ |= {"RAY_ADDRESS": addresses[0], "RAMIFY_EXECUTOR": "ray"} if with_ray else {}
        yield Path(folder), crash
