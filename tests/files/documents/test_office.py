import io
import zipfile

import docx
import pptx
import pytest
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from PIL import Image

from ramify.files.documents import UnreadableDocument, read_document_bytes

SPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)


def saved(file):
    file.save(stream := io.BytesIO())
    return stream.getvalue()


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def word(*paragraphs):
    file = docx.Document()
    for inside in paragraphs:
        file.element.body.append(parse_xml(f"<w:p {SPACES}>{inside}</w:p>"))
    return file


def texts(file):
    return [block.text for block in read_document_bytes(saved(file)).blocks]


def test_word_has_headings_tables_and_properties():
    file = docx.Document()
    file.core_properties.title, file.core_properties.author = "Lease", "Ann Vale"
    file.add_heading("Terms", 1)
    file.add_heading("Fees", 2)
    table = file.add_table(3, 2)
    table.cell(1, 0).merge(table.cell(2, 0))
    for place, text in {(0, 0): "Plan", (0, 1): "Fee", (1, 0): "Basic", (1, 1): "10", (2, 1): "12"}.items():
        table.cell(*place).text = text
    file.add_heading("Notice", 1)
    file.add_paragraph("Thirty days.")
    document = read_document_bytes(saved(file))
    assert (document.title, document.authors, document.date) == ("Lease", ("Ann Vale",), None)
    assert [(each.headings, each.text, each.page) for each in document.blocks if each.kind != "heading"] == [
        (("Terms", "Fees"), "Plan | Fee\nBasic | 10\nBasic | 12", None),
        (("Notice",), "Thirty days.", None),
    ]


def test_word_gives_the_accepted_and_visible_text():
    changed = f"{run('Within ')}<w:del><w:r><w:delText>30</w:delText></w:r></w:del><w:ins>{run('14')}</w:ins>"
    moved = f"<w:moveFrom>{run('moved')}</w:moveFrom>{run('hidden', '<w:vanish/>')}"
    field = "<w:r><w:instrText>PAGEREF x</w:instrText></w:r>"
    raised = run("2", '<w:vertAlign w:val="superscript"/>')
    file = word(
        f"<w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{changed}",
        f"{run(' days')}{moved}{field}",
        run("10") + raised,
    )
    assert texts(file) == ["Within 14 days", "10²"]


def test_footnotes_and_text_boxes_follow_their_paragraph_once():
    box = f"<w:txbxContent><w:p>{run('In the box.')}</w:p></w:txbxContent>"
    both = f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
    both = f"<mc:AlternateContent>{both}</mc:AlternateContent>"
    file = word(
        f'{run("Fees apply")}<w:r><w:footnoteReference w:id="2"/>{both}</w:r>{run(" yearly.")}', run("End.")
    )
    note = f'<w:footnote w:id="2"><w:p>{run("Before tax.")}</w:p></w:footnote>'
    notes = f"<w:footnotes {SPACES}>{note}</w:footnotes>"
    part = Part(PackURI("/word/footnotes.xml"), "application/xml", notes.encode(), file.part.package)
    file.part.relate_to(part, docx.opc.constants.RELATIONSHIP_TYPE.FOOTNOTES)
    assert texts(file) == ["Fees apply yearly.", "Before tax.", "In the box.", "End."]


def test_clauses_have_the_numbers_that_word_shows():
    levels = "".join(
        f'<w:lvl w:ilvl="{n}"><w:start w:val="1"/>'
        f'<w:numFmt w:val="{kind}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for n, (kind, text) in enumerate([("decimal", "%1."), ("decimal", "%1.%2"), ("lowerRoman", "(%3)")])
    )
    clause = '<w:pPr><w:numPr><w:ilvl w:val="{}"/><w:numId w:val="90"/></w:numPr></w:pPr>' + run("x")
    file = word(*map(clause.format, [0, 1, 1, 2, 2, 0, 1]))
    file.part.numbering_part.element.extend(
        [
            parse_xml(f'<w:abstractNum {SPACES} w:abstractNumId="90">{levels}</w:abstractNum>'),
            parse_xml(f'<w:num {SPACES} w:numId="90"><w:abstractNumId w:val="90"/></w:num>'),
        ]
    )
    assert texts(file) == ["1. x", "1.1 x", "1.2 x", "(i) x", "(ii) x", "2. x", "2.1 x"]


def test_slides_come_in_the_order_shown_with_notes_tables_and_groups():
    file = pptx.Presentation()
    picture, slide = (file.slides.add_slide(file.slide_layouts[n]) for n in (6, 5))
    Image.new("L", (4, 4)).save(image := io.BytesIO(), "png")
    picture.shapes.add_picture(image, 0, 0)
    slide.shapes.title.text = "Results"
    slide.shapes.add_group_shape().shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Grouped"
    table = slide.shapes.add_table(2, 2, 0, 0, 99, 99).table
    for cell, text in zip(table.iter_cells(), ["Year", "Sales", "2025", "40"], strict=True):
        cell.text = text
    slide.notes_slide.notes_text_frame.text = "Say why."
    order = file.element.sldIdLst
    order.append(order[0])
    document = read_document_bytes(saved(file))
    assert [each.text for each in document.blocks] == [
        "Results",
        "Grouped",
        "Year | Sales\n2025 | 40",
        "Say why.",
    ]
    assert {(each.page, each.headings) for each in document.blocks} == {(1, ("Results",))}
    assert document.title == "Results"
    assert "slide 2" in document.warnings[0]


def with_body(body):
    stream = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(saved(word()))) as old,
        zipfile.ZipFile(stream, "w", 8, compresslevel=1) as new,
    ):
        for name in old.namelist():
            new.writestr(name, body if name == "word/document.xml" else old.read(name))
    return stream.getvalue()


def test_bombs_are_refused():
    with pytest.raises(UnreadableDocument, match="over 100 MB"):
        read_document_bytes(with_body(b" " * 101 * 2**20))
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    with pytest.raises(UnreadableDocument, match="damaged"):
        read_document_bytes(with_body(f'<!DOCTYPE d [<!ENTITY e0 "ha">{entities}]><d>&e10;</d>'))


def test_a_wrong_extension_is_read_and_named():
    document = read_document_bytes(saved(word(run("Hello."))), name="letter.pdf")
    assert document.blocks[0].text == "Hello."
    assert "Word, not PDF" in document.warnings[0]


def test_a_cut_or_blank_file_is_refused():
    with pytest.raises(UnreadableDocument, match="damaged"):
        read_document_bytes(saved(word(run("Hello.")))[:2000])
    with pytest.raises(UnreadableDocument, match="no text"):
        read_document_bytes(saved(word()))
