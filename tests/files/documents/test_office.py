import io
import random
import re
import zipfile

import docx
import pptx
import pytest
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.enum.shapes import PROG_ID
from pptx.oxml.ns import nsdecls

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


def rezipped(file, change):
    stream = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(saved(file))) as old,
        zipfile.ZipFile(stream, "w", 8, compresslevel=1) as new,
    ):
        for name in old.namelist():
            if member := change(name, old.read(name)):
                new.writestr(*member)
    return stream.getvalue()


def with_body(body):
    return rezipped(word(), lambda name, xml: (name, body if name == "word/document.xml" else xml))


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


def deck():
    file = pptx.Presentation()
    slide = file.slides.add_slide(file.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "Terms", "Thirty days."
    return file


def letter():
    file = docx.Document()
    file.add_heading("Terms", 1)
    file.add_paragraph("Thirty days.")
    return file


def strict(name, xml):
    old = rb"schemas.openxmlformats.org/(officeDocument|\w+ml)/2006/"
    return name, re.sub(old, rb"purl.oclc.org/ooxml/\1/", xml)


def template(name, xml):
    return name, re.sub(rb"(document|presentation)\.main\+xml", b"template.main+xml", xml)


def with_macros(name, xml):
    main = rb"vnd.openxmlformats-officedocument.\w+.\w+.main\+xml"
    return name, re.sub(main, b"vnd.ms-word.document.macroEnabled.main+xml", xml)


def with_parts_missing(name, xml):
    return None if re.search("theme|docProps|numbering|slideLayout|settings", name) else (name, xml)


def in_another_case(name, xml):
    return re.sub("document.xml|slide1.xml", lambda found: found[0].upper(), name), xml


def with_unread_parts_damaged_or_huge(name, xml):
    return name, bytes(101 * 2**20) if "thumbnail" in name else b"<" if "theme1" in name else xml


@pytest.mark.parametrize("make", [letter, deck])
@pytest.mark.parametrize(
    "change",
    [strict, template, with_macros, with_parts_missing, in_another_case, with_unread_parts_damaged_or_huge],
)
def test_files_that_the_libraries_would_refuse_are_read(make, change):
    document = read_document_bytes(rezipped(make(), change))
    assert [(each.headings, each.text) for each in document.blocks[1:]] == [(("Terms",), "Thirty days.")]
    assert document.title == "Terms"


WRAPPERS = [
    "<w:ins>{}</w:ins>",
    "<w:sdt><w:sdtPr/><w:sdtContent>{}</w:sdtContent></w:sdt>",
    "<w:customXml>{}</w:customXml>",
    "<mc:AlternateContent><mc:Choice>{0}</mc:Choice><mc:Fallback>{0}</mc:Fallback></mc:AlternateContent>",
]
AROUND_RUNS = [f"<w:{tag}>{{}}</w:{tag}>" for tag in ("hyperlink", "smartTag", "fldSimple", "moveTo", "dir")]


@pytest.mark.parametrize("seed", range(20))
def test_every_word_is_read_once_however_it_is_wrapped(seed):
    chance, words = random.Random(seed), []

    def some(make, depth, wrappers=WRAPPERS):
        return "".join(
            chance.choice([*wrappers, "{}", "{}"]).format(make(depth)) for _ in range(chance.randint(1, 3))
        )

    def inline(depth):
        if depth and chance.random() < 0.15:
            return f"<w:r><w:pict><w:txbxContent>{some(block, depth - 1)}</w:txbxContent></w:pict></w:r>"
        words.append(f"w{len(words)}")
        return f"<w:del>{run('gone')}</w:del>{run(f'{words[-1]} ')}"

    def cell(depth):
        return f"<w:tc>{some(block, depth)}</w:tc>"

    def block(depth):
        if depth and chance.random() < 0.3:
            return f"<w:tbl>{some(lambda depth: f'<w:tr>{some(cell, depth)}</w:tr>', depth - 1)}</w:tbl>"
        end = chance.choice(["", "", "<w:pPr><w:rPr><w:del/></w:rPr></w:pPr>"])
        return f"<w:p>{end}{some(inline, depth, WRAPPERS + AROUND_RUNS)}</w:p>"

    data = with_body(f"<w:document {SPACES}><w:body>{some(block, 2)}</w:body></w:document>")
    found = re.findall(r"\w+", " ".join(each.text for each in read_document_bytes(data).blocks))
    assert sorted(found) == sorted(words)


def test_a_deleted_row_or_clause_is_neither_read_nor_counted():
    clause = '<w:pPr><w:pStyle w:val="ListNumber"/><w:rPr>{}</w:rPr></w:pPr>{}'.format
    file = word(clause("", run("a")), clause("<w:del/>", f"<w:del>{run('b')}</w:del>"), clause("", run("c")))
    table = file.add_table(2, 2)
    table.cell(0, 0).text, table.cell(1, 0).text = "kept", "gone"
    table.rows[1]._tr.insert(0, parse_xml(f"<w:trPr {SPACES}><w:del/></w:trPr>"))
    assert sorted(texts(file)) == ["1. a", "2. c", "kept |"]


def test_a_list_style_lends_its_numbers():
    file = word(f'<w:pPr><w:numPr><w:numId w:val="90"/></w:numPr></w:pPr>{run("Fees")}')
    level = '<w:lvl w:ilvl="0"><w:start w:val="4"/><w:lvlText w:val="Article %1"/></w:lvl>'
    rules = f"""<w:numbering {SPACES}>
        <w:abstractNum w:abstractNumId="90"><w:numStyleLink w:val="Clauses"/></w:abstractNum>
        <w:abstractNum w:abstractNumId="91"><w:styleLink w:val="Clauses"/>{level}</w:abstractNum>
        <w:num w:numId="90"><w:abstractNumId w:val="90"/></w:num></w:numbering>"""
    file.part.numbering_part.element.extend(parse_xml(rules))
    assert texts(file) == ["Article 4 Fees"]


FORMULA = (
    '<m:oMath xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math">'
    "<m:r><m:t>2</m:t></m:r><m:d><m:e><m:r><m:t>1+</m:t></m:r><m:f><m:num><m:r><m:t>a-b</m:t></m:r></m:num>"
    "<m:den><m:r><m:t>12</m:t></m:r></m:den></m:f></m:e></m:d></m:oMath>"
)


def test_symbols_formulas_and_page_ends_keep_their_meaning():
    micro = '<w:r><w:t>5</w:t><w:sym w:font="Symbol" w:char="F06D"/><w:t>g</w:t></w:r>'
    file = word(micro, FORMULA, '<w:r><w:t>1</w:t><w:br w:type="page"/><w:t>2</w:t></w:r>')
    assert texts(file) == ["5μg", "2(1+(a-b)/12)", "1\n2"]


def test_an_embedded_workbook_or_a_chart_is_named():
    file = word(run("Fees:") + '<w:r><w:object><o:OLEObject xmlns:o="urn:office"/></w:object></w:r>')
    assert "embedded" in read_document_bytes(saved(file)).warnings[0]
    shapes, figures = (file := deck()).slides[0].shapes, CategoryChartData()
    figures.categories = ["North"]
    figures.add_series("Sales", [1])
    shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, figures)
    shapes.add_ole_object(io.BytesIO(b"sheet"), PROG_ID.XLSX, 0, 0)
    assert read_document_bytes(saved(file)).warnings == (
        "The charts on slide 1 were not read.",
        "The files embedded on slide 1 were not read.",
    )


def test_slides_give_formulas_merged_cells_and_smart_art_beside_ink():
    slide = (file := deck()).slides[0]
    body = slide.placeholders[1]
    body.text = "10"
    raised = body.text_frame.paragraphs[0].add_run()
    raised.text = "3 is "
    raised.font._element.set("baseline", "30000")
    body.text_frame.paragraphs[0]._p.append(pptx.oxml.parse_xml(f'<n:m xmlns:n="urn:new">{FORMULA}</n:m>'))
    for inside in (body.element, pptx.oxml.parse_xml(f"<p:contentPart {nsdecls('p')}/>")):
        choices = pptx.oxml.parse_xml(f"<mc:AlternateContent {SPACES}><mc:Choice/></mc:AlternateContent>")
        choices[0].append(inside)
        slide.shapes.element.append(choices)
    table = slide.shapes.add_table(2, 2, 0, 0, 99, 99).table
    table.cell(0, 0).merge(table.cell(1, 0))
    table.cell(0, 0).text, table.cell(0, 1).text, table.cell(1, 1).text = "Basic", "10", "12"
    points = f"<points {nsdecls('a')}><a:p><a:r><a:t>Pack</a:t></a:r></a:p></points>".encode()
    part = pptx.opc.package.Part(pptx.opc.packuri.PackURI("/ppt/data1.xml"), "text/xml", None, points)
    slide.part.relate_to(part, pptx.opc.constants.RELATIONSHIP_TYPE.DIAGRAM_DATA)
    assert texts(file) == ["Terms", "10³ is 2(1+(a-b)/12)", "Basic | 10\nBasic | 12", "Pack"]
