"""Writing train.py. It is the very code that fitted the model, so the two cannot drift apart."""

import ast
import inspect
import json
import sys
from importlib.metadata import version
from pprint import pformat

import numpy as np

from ramify.recipes.prediction import inputs, model
from ramify.recipes.prediction.inputs import Fields
from ramify.teams.automl.fitting import learners, preparing, standalone, training
from ramify.teams.automl.problem.study import Study

_START = '''"""Fits the model beside this file again, with no Ramify. Edit PLANS to change it.

    pip install {libraries}
    python train.py [ROWS.csv [OUT.npz]]

By default it learns from training_rows.json, and writes retrained.npz, which predicts as model.npz does.
"""

from __future__ import annotations
'''
_END = '\n\nif __name__ == "__main__":\n    train(ABOUT, PLANS, Path(__file__).parent)\n'


def script_of(about: Fields, plans: list[Fields]) -> str:
    plain: set[str] = set()
    named: dict[str, set[str]] = {}
    parts = []
    for module in (standalone, inputs, model, preparing, learners, training):
        source = inspect.getsource(module)
        imports = [node for node in ast.parse(source).body if isinstance(node, ast.Import | ast.ImportFrom)]
        for node in imports:
            if isinstance(node, ast.Import):
                plain.add(ast.unparse(node))
            elif node.module and not node.module.startswith("ramify"):
                named.setdefault(node.module, set()).update(alias.name for alias in node.names)
        title = str(module.__doc__).split(".")[0]
        parts.append("\n".join([f"\n\n# ---- {title}", *source.splitlines()[imports[-1].end_lineno :]]))
    lines = [
        _START.format(libraries=_libraries(plans)),
        *sorted(plain),
        *(f"from {module} import {', '.join(sorted(names))}" for module, names in sorted(named.items())),
        f"\nABOUT = {pformat(about, width=100, sort_dicts=False)}",
        "\n# The model is the weighted mean of these. A step is 5 rounds of boosting, 2 trees, or one epoch.",
        f"PLANS = {pformat(plans, width=110, compact=True, sort_dicts=False)}",
    ]
    return "\n".join([*lines, *parts, _END])


def rows_json(study: Study) -> str:
    """JSON keeps every text exactly, where a CSV file that is safe in a spreadsheet would not."""
    cells = {
        name: [cell if cell == cell else None for cell in values.tolist()]  # NaN is not JSON
        for name, values in study.columns.items()
    }
    cells[study.target] = (np.array(study.classes, object)[study.y] if study.classes else study.y).tolist()
    return json.dumps({"format": 1, "columns": cells}, separators=(",", ":"))


def _libraries(plans: list[Fields]) -> str:
    names = [f"{name}=={version(name)}" for name in ("numpy", "scipy", "scikit-learn")]
    if any(plan["model"] == "boosted trees" for plan in plans):
        package = "xgboost" if sys.platform == "darwin" else "xgboost-cpu"
        names.append(f"{package}=={sys.modules['xgboost'].__version__}")
    return " ".join(names)
