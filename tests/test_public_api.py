import ast
import runpy
import subprocess
import sys
from pathlib import Path

import ramify


def test_every_public_name_is_there_for_programs_and_for_type_checkers():
    tree = ast.parse(Path(ramify.__file__).read_text())
    imports = [
        node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and node.module != "typing"
    ]
    assert {alias.name for node in imports for alias in node.names} == set(ramify.__all__)
    assert all(getattr(ramify, name) is not None for name in ramify.__all__)


def test_defining_a_task_and_asking_for_help_import_nothing_heavy():
    code = (
        "import sys, ramify; ramify.task(lambda: 1)\n"
        "from ramify.cli.main import build_parser; build_parser().format_help()\n"
        "print(*{'rich', 'duckdb', 'numpy', 'sqlite3', 'xllamacpp', 'pydantic_ai'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""


def test_the_public_surface_is_the_one_that_is_listed():
    reference = runpy.run_path(str(Path(__file__).parents[1] / "scripts" / "reference.py"))
    listed = reference["PAGE"].read_text("utf-8").splitlines()
    assert reference["page"]().splitlines() == listed, "If the change is meant, run scripts/reference.py."
