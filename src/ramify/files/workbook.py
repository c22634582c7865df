"""Writes one table as an Excel workbook. A general library takes ten times as long over each cell."""

import json
import re
import shutil
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import IO

from pydantic import JsonValue

from ramify.files.values import to_json

_SHEET_ROWS = 1_048_576
_SHEET_COLUMNS = 16_384
_CELL_CHARACTERS = 32_767
_EXACT_IN_EXCEL = 10**15
_DAY_ZERO = datetime(1899, 12, 30)
_DAY = timedelta(days=1)
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
"""Excel spells these as `_x001F_`, so text that looks like that has to be spelt too."""

_START = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_OFFICE = f"{_SCHEMAS}/officeDocument/2006"
_SPREADSHEET = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_TYPE = "application/vnd.openxmlformats-"
_BOLD, _DATETIME, _DATE, _TIME = 1, 2, 3, 4
"""Places in `cellXfs`."""
_STYLES = f"""<styleSheet {_SPREADSHEET}>
<numFmts count="3"><numFmt numFmtId="164" formatCode="yyyy-mm-dd hh:mm:ss"/>
<numFmt numFmtId="165" formatCode="yyyy-mm-dd"/><numFmt numFmtId="166" formatCode="hh:mm:ss"/></numFmts>
<fonts count="2"><font><sz val="11"/><name val="Calibri"/><family val="2"/></font>
<font><b/><sz val="11"/><name val="Calibri"/><family val="2"/></font></fonts>
<fills count="2"><fill><patternFill patternType="none"/></fill>
<fill><patternFill patternType="gray125"/></fill></fills>
<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>
<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>
<cellXfs count="5"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>
<xf numFmtId="0" fontId="1" fillId="0" borderId="0" xfId="0" applyFont="1"/>
<xf numFmtId="164" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>
<xf numFmtId="165" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>
<xf numFmtId="166" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/></cellXfs>
<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>"""


class Workbook:
    """Text is always written as text, so no cell becomes a formula or loses its leading zeros."""

    def __init__(self, columns: Sequence[str], spool: IO[bytes]) -> None:
        """The rows wait in `spool`."""
        self._columns, self._spool = columns, spool
        self._row_count = 0
        self._was_text_cut = False
        self._letters = [_letters(place) for place in range(min(len(columns), _SHEET_COLUMNS))]
        cells = (f'<c r="{letters}{{0}}"{{{place}}}' for place, letters in enumerate(self._letters, 1))
        self._row = f'<row r="{{0}}">{"".join(cells)}</row>'
        self.append([[f' s="{_BOLD}"{self.cell(name)}' for name in columns]])

    def cell(self, value: object) -> str:
        """A cell's element, from after its address."""
        plain = value if type(value) is int else to_json(value)
        if isinstance(plain, bool):
            return f' t="b"><v>{plain:d}</v></c>'
        if (isinstance(plain, int) and abs(plain) < _EXACT_IN_EXCEL) or isinstance(plain, float):
            return f"><v>{plain}</v></c>"
        if plain is None:
            return "/>"
        if dated := _in_excel_calendar(value):
            return f' s="{dated[0]}"><v>{(dated[1] - _DAY_ZERO) / _DAY}</v></c>'
        text = as_text(plain)
        self._was_text_cut |= len(text) > _CELL_CHARACTERS
        return f' t="inlineStr"><is><t xml:space="preserve">{_escaped(text[:_CELL_CHARACTERS])}</t></is></c>'

    def append(self, rows: Iterable[Sequence[str]]) -> None:
        """Of what `cell` gave."""
        written = []
        for row in rows:
            self._row_count += 1
            if self._row_count <= _SHEET_ROWS:
                written.append(self._row.format(str(self._row_count), *row))
        self._spool.write("".join(written).encode())

    def save(self, file: Path, complete_file: str, stamp: str) -> None:
        """`complete_file` is named if something had to be left out. `stamp` becomes a property."""
        cuts = self._cuts()
        parts = _package(["Result", *["Incomplete"] * bool(cuts)], stamp)
        if cuts:
            notice = self.cell(f"Excel holds only {' and '.join(cuts)}. {complete_file} has it all.")
            row = f'<row r="1"><c r="A1"{notice}</row>'
            parts["xl/worksheets/sheet2.xml"] = (
                f"<worksheet {_SPREADSHEET}><sheetData>{row}</sheetData></worksheet>"
            )
        is_huge = self._spool.tell() > zipfile.ZIP64_LIMIT * 0.9
        self._spool.seek(0)
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, text in parts.items():
                archive.writestr(name, _START + text)
            with archive.open("xl/worksheets/sheet1.xml", "w", force_zip64=is_huge) as sheet:
                sheet.write(f"{_START}<worksheet {_SPREADSHEET}>{self._layout()}<sheetData>".encode())
                shutil.copyfileobj(self._spool, sheet)
                sheet.write(b"</sheetData></worksheet>")

    def _cuts(self) -> list[str]:
        cuts = []
        if self._row_count > _SHEET_ROWS:
            cuts.append(f"the first {_SHEET_ROWS - 1:,} of the result's {self._row_count - 1:,} rows")
        if len(self._columns) > _SHEET_COLUMNS:
            cuts.append(f"the first {_SHEET_COLUMNS:,} of the result's {len(self._columns):,} columns")
        if self._was_text_cut:
            cuts.append(f"the first {_CELL_CHARACTERS:,} characters of a cell")
        return cuts

    def _layout(self) -> str:
        widths = "".join(
            f'<col min="{place}" max="{place}" width="{min(max(len(name) + 3, 20), 51)}" customWidth="1"/>'
            for place, name in enumerate(self._columns[:_SHEET_COLUMNS], 1)
        )
        return (
            f'<dimension ref="A1:{self._letters[-1]}{min(self._row_count, _SHEET_ROWS)}"/>'
            '<sheetViews><sheetView workbookViewId="0">'
            '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
            f'<selection pane="bottomLeft"/></sheetView></sheetViews><cols>{widths}</cols>'
        )


def as_text(plain: JsonValue) -> str:
    return plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)


def _letters(place: int) -> str:
    return (_letters(place // 26 - 1) if place >= 26 else "") + chr(ord("A") + place % 26)


def _escaped(text: str) -> str:
    text = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _in_excel_calendar(value: object) -> tuple[int, datetime] | None:
    """Its style and its moment."""
    if getattr(value, "tzinfo", None) is not None or getattr(value, "year", 2000) <= 1900:
        return None
    if isinstance(value, datetime):
        return _DATETIME, value
    if isinstance(value, date):
        return _DATE, datetime.combine(value, time())
    return (_TIME, datetime.combine(_DAY_ZERO, value)) if isinstance(value, time) else None


def _package(sheets: Sequence[str], stamp: str) -> dict[str, str]:
    """Every part but the sheets themselves. The workbook opens at the last of them."""
    inner = {f"worksheets/sheet{n}.xml": "worksheet" for n in range(1, len(sheets) + 1)}
    inner["styles.xml"] = "styles"
    types = {f"xl/{part}": f"spreadsheetml.{kind}" for part, kind in inner.items()}
    types |= {"xl/workbook.xml": "spreadsheetml.sheet.main", "docProps/custom.xml": "custom-properties"}
    overrides = "".join(
        f'<Override PartName="/{part}" ContentType="{_TYPE}officedocument.{kind}+xml"/>'
        for part, kind in types.items()
    )
    listed = "".join(f'<sheet name="{one}" sheetId="{n}" r:id="rId{n}"/>' for n, one in enumerate(sheets, 1))
    return {
        "[Content_Types].xml": (
            f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
            f'<Default Extension="rels" ContentType="{_TYPE}package.relationships+xml"/>'
            f'<Default Extension="xml" ContentType="application/xml"/>{overrides}</Types>'
        ),
        "_rels/.rels": _relationships(
            {"xl/workbook.xml": "officeDocument", "docProps/custom.xml": "custom-properties"}
        ),
        "docProps/custom.xml": (
            f'<Properties xmlns="{_OFFICE}/custom-properties" xmlns:vt="{_OFFICE}/docPropsVTypes">'
            '<property fmtid="{D5CDD505-2E9C-101B-9397-08002B2CF9AE}" pid="2" name="Result">'
            f"<vt:lpwstr>{_escaped(stamp)}</vt:lpwstr></property></Properties>"
        ),
        "xl/workbook.xml": (
            f'<workbook {_SPREADSHEET} xmlns:r="{_OFFICE}/relationships"><bookViews>'
            f'<workbookView activeTab="{len(sheets) - 1}"/></bookViews><sheets>{listed}</sheets></workbook>'
        ),
        "xl/_rels/workbook.xml.rels": _relationships(inner),
        "xl/styles.xml": _STYLES,
    }


def _relationships(kinds: Mapping[str, str]) -> str:
    listed = "".join(
        f'<Relationship Id="rId{n}" Type="{_OFFICE}/relationships/{kind}" Target="{part}"/>'
        for n, (part, kind) in enumerate(kinds.items(), 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{listed}</Relationships>'
