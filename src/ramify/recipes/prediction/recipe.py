"""A recipe that predicts, and its file."""

from pathlib import Path

from pydantic import BaseModel

from ramify.files import as_given
from ramify.recipes.recipe_file import read_fields
from ramify.recipes.toml_text import toml_pairs

KIND = "prediction"


class Predictor(BaseModel, extra="forbid"):
    goal: str = ""
    inputs: list[str] = []
    model: str = "model.npz"
    carried: list[str] = []
    reading: dict[str, str] = {}


def read_predictor(path: Path) -> Predictor:
    return read_fields(path, KIND, Predictor)


def predictor_text(recipe: Predictor) -> str:
    lines = [
        "# A Ramify recipe. To predict for new rows: ramify rerun RECIPE NEW_FILE --out DIR",
        *toml_pairs({"format": 1, "kind": KIND, "goal": recipe.goal}),
        "\n# What is read when no file is given.",
        *toml_pairs({"inputs": [as_given(Path(one)) for one in recipe.inputs]}),
        "\n# Beside this file. It holds only numbers and text, so loading it runs no code.",
        *toml_pairs({"model": recipe.model}),
        "\n# Columns that are copied to predictions.csv, where the new rows have them. Add any.",
        *toml_pairs({"carried": recipe.carried}),
    ]
    if recipe.reading:
        lines += ["\n# As the flags --dates, --decimal and so on.\n[reading]", *toml_pairs(recipe.reading)]
    return "\n".join(lines) + "\n"
