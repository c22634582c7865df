"""The files that a run leaves: its tables, its pictures and, if that is wanted, its recipe."""

import shutil
from pathlib import Path

from ramify.answer import Answer
from ramify.files.engine import identifier
from ramify.files.placing import Placing, placing
from ramify.files.remote.outbox import TABLE_SUFFIXES
from ramify.recipes.pipelines.builder import Builder
from ramify.recipes.pipelines.pipeline import Pipeline
from ramify.recipes.pipelines.pipeline_file import draft_beside_outputs

_SPREADSHEET_ROWS = 200_000


def write_outputs(
    pipeline: Pipeline, builder: Builder, out: Path, answer: Answer, *, with_recipe: bool
) -> None:
    """Tells the answer of them. An earlier file whose name has nothing this time is removed."""
    drafts = []
    with placing(out) as place:
        for step in pipeline.steps:
            rejected = f"{step.name}_rejected"
            for name in [step.name] * step.output + [rejected]:
                for suffix in TABLE_SUFFIXES:
                    place.remove(Path(f"{name}{suffix}"))
            place.remove(Path(f"{step.name}.png"))
            for name in [step.name] * step.output + [rejected] * bool(builder.rejected(step)):
                drafts += _draft(builder, name, place.drafts)
        drafts += _pictures(builder, place)
        recipe = draft_beside_outputs(pipeline, place) if with_recipe else None
    answer.files = [str(out / draft.name) for draft in drafts]
    if recipe is not None:
        answer.recipe = str(out / recipe)
        answer.files.append(answer.recipe)
        if recipe.parent.name:
            answer.warnings.append(
                f"{out} has another recipe's files, or edited ones, so this recipe is in {recipe.parent}/."
            )


def write_pictures(builder: Builder, folder: Path, answer: Answer) -> None:
    with placing(folder) as place:
        answer.files = [str(folder / draft.name) for draft in _pictures(builder, place)]


def _pictures(builder: Builder, place: Placing) -> list[Path]:
    return [
        Path(shutil.copyfile(file, place.drafts / f"{name}.png")) for name, file in builder.pictures.items()
    ]


def _draft(builder: Builder, name: str, folder: Path) -> list[Path]:
    table = builder.tables[name]
    if table.row_count > _SPREADSHEET_ROWS:
        return [Path(shutil.copyfile(builder.file_of(name), folder / f"{name}.parquet"))]
    return builder.database.export(f"SELECT * FROM {identifier(table.name)}", None, folder, name)
