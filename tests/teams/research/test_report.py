import csv
import random
import re
from datetime import date
from urllib.parse import unquote

import lxml.html
import pytest
from markdown_it import MarkdownIt
from python_calamine import CalamineWorkbook

from ramify import RamifyError
from ramify.files import holds_only_documents, open_tables
from ramify.files.own_results import own_results
from ramify.teams.research.findings import Cell, Citation, Claim, Finding, Report, Table, Work
from ramify.teams.research.report import evidence_of, write_report
from ramify.teams.research.report.bibtex import as_bibtex

PIECES = [
    *"\\`*_[]()<>#+-=|~!&$%^{}@\"',.:; \n\tab1é",
    *(
        "__",
        "**",
        "```",
        "~~",
        "1. ",
        "---",
        "&amp;",
        "&#60;",
        "<img src=x>",
        "![a](b)",
        "[a]: b",
        "</title>",
    ),
]


def citing(quote, source="/docs/terms.pdf", page=3, title="Terms"):
    return Citation(source=source, title=title, page=page, quote=quote, passage=f"Before. {quote} After.")


def claiming(text, quote=None, **where):
    return Claim(text=text, citation=citing(quote or text, **where))


def filled(value):
    return Cell(value=value, citation=citing(f"It is {value}."))


def deep():
    old = claiming("It was a fortnight.", "Within 14 days.")
    parts = [
        Finding(question="Before?", answer="14", claims=[old, old], conflicts=[claiming("It was 21 days.")]),
        Finding(question="Why?", parts=[Finding(question="Who?", answer="Ann", claims=[old])]),
    ]
    top = Finding(question="How?", answer="It doubled.", claims=[claiming("Now 30 days.")], parts=parts)
    return Report(goal="How?", answer="It doubled.", finding=top)


def wide():
    disputed = filled("30").model_copy(update={"conflicts": [claiming("60", "Sixty days.")]})
    rows = [
        [Cell(value="Acme"), disputed, filled("-1,200.50"), Cell()],
        [filled("=Bolt"), Cell(), filled("3,400.00"), filled("2026-01-31")],
    ]
    table = Table(columns=["firm", "days", "fee", "renewal"], rows=rows)
    return Report(goal="For each", answer="Two firms.", table=table)


def rendered(report, folder):
    """Both reports, as a browser gets them."""
    markdown, page, *_ = write_report(report, folder, [])
    html = MarkdownIt().enable(["table", "strikethrough"]).render(markdown.read_text("utf-8"))
    return [lxml.html.document_fromstring(text) for text in (html, page.read_text("utf-8"))]


def texts(tree, path):
    return [" ".join(one.text_content().split()) for one in tree.xpath(path)]


def names(files):
    return sorted(file.name for file in files if file.name[0] != ".")


def test_evidence_comes_once_and_in_the_order_found():
    assert [(item.kind, item.text, item.quote) for item in evidence_of(deep())] == [
        ("quote", "It was a fortnight.", "Within 14 days."),
        ("conflict", "It was 21 days.", "It was 21 days."),
        ("quote", "Now 30 days.", "Now 30 days."),
    ]
    assert [(item.kind, item.text, item.cell, item.page) for item in evidence_of(wide())[:2]] == [
        ("quote", "Acme, days: 30", (0, 1), 3),
        ("conflict", "Acme, days: 60", (0, 1), 3),
    ]


@pytest.mark.parametrize("report", [deep(), wide()])
def test_a_citation_leads_to_the_quote_that_the_evidence_has_under_its_number(report, tmp_path):
    markdown, page = rendered(report, tmp_path)
    evidence = evidence_of(report)
    for tree in (markdown, page):
        marks = {(one.text, one.get("href")) for one in tree.xpath("//a[starts-with(@href, '#')]")}
        assert marks == {(f"[{n}]", f"#citation-{n}") for n in range(1, len(evidence) + 1)}
    for number, item in enumerate(evidence, 1):
        assert texts(page, f"//*[@id='citation-{number}']//mark") == [item.quote]
        assert texts(markdown, f"//h3[.='Citation {number}']/following::blockquote[1]//strong") == [
            item.quote
        ]


def test_the_answer_comes_first_and_gaps_and_conflicts_are_said(tmp_path):
    for tree in rendered(deep(), tmp_path):
        [text] = texts(tree, "//body")
        assert text.count("It doubled.") == 1 and texts(tree, "//p")[0] == "It doubled."
        assert texts(tree, "//h2") == ["Before?", "Why?", "Citations"] and texts(tree, "//h3")[0] == "Who?"
        assert "Why? The sources do not say." in text
        assert re.search("Conflict: other sources say ?“?It was 21 days", text)
        assert text.partition("Citations")[0].count("Now 30 days.") == 1


def test_a_source_is_linked_only_if_it_is_a_file_or_on_the_web(tmp_path):
    file = tmp_path / "a #1 (é)?.pdf"
    sources = [str(file), "https://example.org/a b)?c=1&copy;#top", "javascript:alert(1)"]
    finding = Finding(question="?", answer="!", claims=[claiming("It is.", source=one) for one in sources])
    for tree in rendered(Report(goal="?", answer="!", finding=finding), tmp_path / "out"):
        local, web = tree.xpath("//a[not(starts-with(@href, '#'))]/@href")
        assert [unquote(part) for part in local.split("#")] == [f"../{file.name}", "page=3"]
        assert web == "https://example.org/a%20b%29?c=1&copy;#page=3"


def test_a_table_can_be_queried_and_every_cell_is_accounted_for(tmp_path):
    for tree in rendered(wide(), tmp_path):
        assert texts(tree, "//tbody/tr[2]/td") == ["=Bolt [4]", "not found", "3,400.00 [5]", "2026-01-31 [6]"]
        assert "onflict: 60 [2]" in texts(tree, "//td")[1]
    assert holds_only_documents([tmp_path / "report.html"])
    with open_tables([tmp_path / "result.csv"]) as database:
        found = database.query("SELECT SUM(days), SUM(fee), MAX(year(renewal)), COUNT(days) FROM result")
    assert found.rows == [[30, 2199.5, 2026, 1]]
    sheet = CalamineWorkbook.from_path(tmp_path / "result.xlsx").get_sheet_by_index(0).to_python()
    assert (sheet[1][1], sheet[2][3]) == (30, date(2026, 1, 31))
    header, *lines = csv.reader((tmp_path / "citations.csv").read_text("utf-8-sig").splitlines())
    assert header == ["row", "column", "value", "source", "page", "quote"] and len(lines) == 8
    assert lines[1] == ["Acme", "days", "30", "/docs/terms.pdf", "3", "It is 30."]
    assert lines[5] == ["'=Bolt", "days", "not found", "", "", ""]


def test_a_table_with_no_rows_is_written(tmp_path):
    write_report(Report(goal="?", answer="None.", table=Table(columns=["a", "b"], rows=[])), tmp_path, [])
    assert (tmp_path / "result.csv").read_text("utf-8-sig") == "a,b\n"


def test_any_text_stays_text(tmp_path):
    def report(text):
        claim = Claim(text=text, citation=citing(f"{text} q", f"https://example.org/{text}", None, text))
        part = Finding(question=text, answer=text, claims=[claim], conflicts=[claim])
        table = Table(columns=[text], rows=[[Cell(value=text, citation=claim.citation, conflicts=[claim])]])
        finding = Finding(question=text, parts=[part])
        return Report(goal=text, answer=" ".join(text.split()), finding=finding, table=table, warnings=[text])

    def shape(tree):
        return [one.tag for one in tree.iter()]

    plain, chance = rendered(report("plain"), tmp_path), random.Random(0)
    for _ in range(150):
        text = "".join(chance.choices(PIECES, k=chance.randint(1, 7))).strip() or "a"
        for tree, expected in zip(rendered(report(text), tmp_path), plain, strict=True):
            assert shape(tree) == shape(expected), text
            assert texts(tree, "//h1 | //th | (//h2)[1]") == [" ".join(text.split())] * 3


def test_the_page_loads_nothing_and_odd_characters_are_spelled_out(tmp_path):
    finding = Finding(question="?", claims=[claiming("a\0b\u202e", source="/docs/caf\udce9.txt")])
    markdown, page = rendered(Report(goal="See www.example.org", answer="!", finding=finding), tmp_path)
    assert page.xpath("//meta[@http-equiv]/@content")[0].startswith("default-src 'none';")
    assert texts(page, "//mark") == ["a\\x00b\\u202e"]
    assert markdown.xpath("//a/@href")[-1].endswith("caf%E9.txt#page=3")
    assert "www\\.example" in (tmp_path / "report.md").read_text()


def test_only_papers_get_references_with_keys_of_their_own(tmp_path):
    memo = Work(source="/memo.docx", title="Memo", authors=["Ann"])
    assert len(write_report(Report(goal="?", answer="!", works=[memo]), tmp_path, [])) == 2
    paper = Work(source="/a.pdf", title="The R&D_1 {at 5%", authors=["Zoë Müller", "A and B"], date="2024-05")
    changes = [{"source": "/b.pdf", "doi": "10.1/a_b}"}, {"source": "/copy.pdf", "doi": "10.1/A_b}"}]
    works = [memo, paper, *(paper.model_copy(update=one) for one in changes)]
    text = write_report(Report(goal="?", answer="!", works=works), tmp_path, [])[-1].read_text("utf-8")
    assert re.findall(r"@misc\{(.*),", text) == ["muller2024r", "muller2024r-2"]
    assert r"title = {{The R\&D\_1 \textbraceleft{}at 5\%}}," in text
    assert "author = {Zoë Müller and {A and B}}," in text and "doi = {10.1/a_b%7D}," in text


def test_no_text_ends_a_bibtex_field():
    chance = random.Random(0)
    for _ in range(300):
        text = "a" + "".join(chance.choices(PIECES, k=6))
        work = Work(source=f"http://a/{text}", title=text, authors=[text], doi=text, arxiv_id=text)
        first, *fields, last = as_bibtex([work]).splitlines()
        assert re.fullmatch(r"@misc\{[a-z0-9]+,", first) and last == "}" and len(fields) == 6
        for field in fields:
            assert re.fullmatch(r"  \w+ = (\{[^{}]*\}|\{\{[^{}]*\}\}),", field.replace("{}", "")), field


def test_a_report_replaces_only_what_an_earlier_one_wrote_and_nobody_changed(tmp_path):
    (tmp_path / "report.md").write_text("Mine")
    write_report(wide(), tmp_path, [tmp_path])
    (tmp_path / "citations.csv").write_text("Corrected")
    assert names(write_report(deep(), tmp_path, [tmp_path])) == ["report-2.html", "report-2.md"]
    assert names(tmp_path.iterdir()) == ["citations.csv", "report-2.html", "report-2.md", "report.md"]
    assert [(tmp_path / name).read_text() for name in ("report.md", "citations.csv")] == ["Mine", "Corrected"]
    assert names(own_results(list(tmp_path.iterdir()))) == ["report-2.html", "report-2.md"]


def test_an_earlier_result_that_is_an_input_stays(tmp_path):
    markdown, _, result, *_ = write_report(wide(), tmp_path, [])
    before = markdown.read_bytes(), result.read_bytes()
    written = write_report(wide().model_copy(update={"goal": "Again"}), tmp_path, [markdown, result])
    assert names(written) == [
        "citations.csv",
        "report-2.html",
        "report-2.md",
        "result-2.csv",
        "result-2.xlsx",
    ]
    assert (markdown.read_bytes(), result.read_bytes()) == before


def test_a_folder_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "out").write_text("A file")
    with pytest.raises(RamifyError, match=r"Cannot write .*out"):
        write_report(deep(), tmp_path / "out", [])
