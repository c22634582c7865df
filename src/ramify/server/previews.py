"""How an upload's files are read: each as a table, or as a document."""

from pathlib import Path

from pydantic import Field, JsonValue

from ramify.errors import UsageError
from ramify.files import open_tables
from ramify.files.discovery import find_files, walk
from ramify.files.documents import UnreadableDocument, read_document
from ramify.files.schema import Table
from ramify.files.sorting import is_document
from ramify.server.views import View

_ROWS = 5
_DOCUMENTS_OPENED = 24


class PreviewedTable(Table):
    rows: list[list[JsonValue]]


class PreviewedDocument(View):
    name: str
    title: str | None = None
    """Null, like `words`, after the first 24 documents, which alone are opened."""
    words: int | None = None


class Preview(View):
    tables: list[PreviewedTable] = Field(default_factory=list)
    documents: list[PreviewedDocument] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)


def preview_of(folder: Path, reading: dict[str, str]) -> Preview:
    folder = folder.resolve()
    paths, files = sorted(folder.iterdir()), [*walk(folder, [])]
    documents = [file for file in files if is_document(file)]
    if not documents:
        return _tables(folder, paths, reading, [])
    candidates, preview = {*find_files(paths).files} - {*documents}, Preview()
    try:
        preview = _tables(folder, paths, reading, documents) if candidates else preview
    except UsageError as error:
        preview.warnings = str(error).splitlines()
    preview.warnings = [one for one in preview.warnings if not one.endswith("not a format of table.")]
    if others := [file.name for file in sorted({*files} - {*documents} - candidates)]:
        more = f" and {len(others) - 10} more" if len(others) > 10 else ""
        preview.warnings.append(f"Skipped {', '.join(others[:10])}{more}: neither a table nor a document.")
    for file in documents[:_DOCUMENTS_OPENED]:
        _add_document(preview, file, file.relative_to(folder).as_posix())
    for file in documents[_DOCUMENTS_OPENED:]:
        preview.documents.append(PreviewedDocument(name=file.relative_to(folder).as_posix()))
    return preview


def _tables(folder: Path, paths: list[Path], reading: dict[str, str], documents: list[Path]) -> Preview:
    with open_tables(paths, reading, leave_out=documents) as database:
        tables = [
            PreviewedTable(**dict(table), rows=database.first_rows(table, _ROWS).rows)
            for table in database.tables
        ]
    for table in tables:
        if (path := Path(table.source.path)).is_relative_to(folder):
            table.source = table.source.model_copy(update={"path": path.relative_to(folder).as_posix()})
    return Preview(tables=tables, warnings=database.warnings)


def _add_document(preview: Preview, file: Path, name: str) -> None:
    try:
        document = read_document(file)
    except UnreadableDocument as error:
        preview.warnings.append(f"Skipped {name}: {error.reason}")
        return
    except UsageError as error:
        preview.warnings.append(f"Skipped {name}: {error}")
        return
    words = sum(len(block.text.split()) for block in document.blocks)
    preview.documents.append(PreviewedDocument(name=name, title=document.title, words=words))
    preview.warnings += [f"{name}: {warning}" for warning in document.warnings]
