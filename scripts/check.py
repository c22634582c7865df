"""Installs Ramify into .venv if need be, then lints, type-checks and tests it. Arguments go to pytest."""

import subprocess
import sys

from bootstrap import ROOT, ensure_installed, program
from servers import ensure_browser, ensure_servers

CHECKS = [
    ["ruff", "check"],
    ["ruff", "format", "--check"],
    ["mypy"],
    ["lint-imports"],
    ["pytest", "--numprocesses=2", "--dist=loadfile", *sys.argv[1:]],
]


def passes(check: "list[str]") -> bool:
    print("$", *check, file=sys.stderr, flush=True)
    return subprocess.run([program(check[0]), *check[1:]], cwd=ROOT).returncode == 0


if __name__ == "__main__":
    ensure_installed()
    ensure_servers()
    ensure_browser()
    failed = [" ".join(check) for check in CHECKS if not passes(check)]
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")
