"""Finds the servers and the browser that the tests start, and installs any that is missing.

Standard library only.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

PACKAGES = {"postgres": "postgresql", "minio": "minio-server"}
NO_BROWSER = "Chromium is missing. Put it or Chrome on the PATH, or set CHROMIUM to its path."
IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
# PostgreSQL refuses to run as root, and the user that runs it instead may be shut out of root's checkout.
PREFIX = (
    Path("/opt/ramify-test-servers") if IS_ROOT else Path(__file__).resolve().parents[1] / ".venv/servers"
)


def find_server(name: str) -> "Path | None":
    debians = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [PREFIX / name / "bin", PREFIX / name / "Library/bin", os.environ.get("PATH", ""), *debians]
    found = shutil.which(name, path=os.pathsep.join(map(str, folders)))
    return None if found is None else Path(found).resolve()


def why_missing(name: str) -> str:
    return (
        f"The {name} server is missing. Put it on the PATH, or install micromamba or conda and run "
        f"`python3 scripts/check.py`, which then installs conda-forge's {PACKAGES[name]}."
    )


def ensure_servers() -> None:
    """A server that cannot be had stops nothing here: its tests fail in CI, and are skipped elsewhere."""
    installer = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)
    for name, package in PACKAGES.items():
        if installer is not None and find_server(name) is None:
            print(f"Installing {package} for the tests into {PREFIX / name}.", file=sys.stderr, flush=True)
            _install(installer, package, PREFIX / name)
        if find_server(name) is None:
            print(why_missing(name), file=sys.stderr, flush=True)


def find_browser() -> "str | None":
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


def ensure_browser() -> None:
    if find_browser() is None and IS_ROOT and shutil.which("apt-get"):
        print("Installing Chromium for the tests.", file=sys.stderr, flush=True)
        environment = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
        for arguments in (["update"], ["install", "--yes", "--no-install-recommends", "chromium"]):
            subprocess.run(
                ["apt-get", "-qq", *arguments], stdin=subprocess.DEVNULL, stdout=sys.stderr, env=environment
            )
    if find_browser() is None:
        print(NO_BROWSER, file=sys.stderr, flush=True)


def _install(installer: str, package: str, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    command = [installer, "create", "--yes", "--quiet", "--prefix", str(folder)]
    command += ["--override-channels", "--channel", "conda-forge", package]
    is_whole = False
    try:
        is_whole = not subprocess.run(
            command, stdin=subprocess.DEVNULL, stdout=sys.stderr, umask=0o022
        ).returncode
    finally:
        if not is_whole:
            shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    ensure_servers()
    ensure_browser()
