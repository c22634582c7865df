"""The peers' tree on one PostgreSQL server, by Ramify and by DBOS in turn, each in a fresh process.

Usage: python -m benchmarks.cluster.durable_peer PEERS PYTHON_WITH_DBOS
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.cluster.servers import servers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", type=Path, help="the folder with harness.py and dbos_tree.py")
    parser.add_argument("python")
    args = parser.parse_args()
    with servers(with_ray=False):
        dbos = [args.python, "-B", args.peers / "dbos_tree.py", "--database-url", os.environ["RAMIFY_STORE"]]
        for _ in range(3):
            for command in ([sys.executable, "-m", "benchmarks.runtime.peers", args.peers], dbos):
                subprocess.run(command, check=True)


if __name__ == "__main__":
    main()
