import io

import pytest
from PIL import Image
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from ramify.files.documents import UnreadableDocument, read_document_bytes

LEFT = [
    "The northern depot opened in the spring and",
    "took over the deliveries that had been made",
    "from the harbour, which saved the drivers a",
    "long climb on every one of their rounds.",
]
RIGHT = [
    "The southern depot closed in the autumn and",
    "sent its vans and most of its staff over the",
    "river, where the rent was lower and a larger",
    "yard was waiting for all of them to arrive.",
]


def pdf(*pages, **options):
    """A page is a function of the canvas, or a list of (x, y, text) with an optional size."""
    canvas = Canvas(stream := io.BytesIO(), **options)
    for page in pages:
        for x, y, text, *size in page(canvas) or [] if callable(page) else page:
            canvas.setFont("Helvetica", *size or [10])
            canvas.drawString(x, y, text)
        canvas.showPage()
    canvas.save()
    return stream.getvalue()


def column(lines, x=60, top=700):
    return [(x, top - 12 * n, line) for n, line in enumerate(lines)]


def scan(canvas):
    canvas.drawImage(ImageReader(Image.new("L", (8, 8), 200)), 0, 0, 595, 842)
    return [(60, 20, "Scanned by the front desk")]


def texts(data):
    return [block.text for block in read_document_bytes(data).blocks]


def test_blocks_have_their_page_and_headings():
    first = [(60, 760, "Depots", 20), (60, 725, "North", 14), *column(LEFT)]
    document = read_document_bytes(pdf(first, [], [(60, 725, "South", 14), *column(RIGHT)]))
    assert [(each.page, each.headings, each.text) for each in document.blocks if each.kind == "text"] == [
        (1, ("Depots", "North"), " ".join(LEFT)),
        (3, ("Depots", "South"), " ".join(RIGHT)),
    ]
    assert (document.title, document.authors, document.date, document.warnings) == ("Depots", (), None, ())


def test_running_lines_go_but_figures_in_the_same_place_stay():
    def page(n, total):
        return [
            (60, 810, "Depot review"),
            *column(LEFT),
            (60, 70, f"Total {total}"),
            (280, 30, f"Page {n} of 3"),
        ]

    body = " ".join(LEFT)
    assert texts(pdf(page(1, 120), page(2, 340), page(3, 95))) == [
        *("Depot review", body, "Total 120", body, "Total 340", body, "Total 95")
    ]


def test_small_print_close_to_the_body_and_written_last_does_not_break_it():
    def page(n):
        return [
            *column(LEFT, top=795),
            (60, 808, "Depot review", 8),
            (500, 808, "March", 8),
            (60, 20, f"{n}/2", 8),
        ]

    assert texts(pdf(page(1), page(2))) == ["Depot review March", " ".join(LEFT), " ".join(LEFT)]


def test_broken_words_are_joined_and_real_hyphens_kept():
    lines = [
        "A long-term lease needs a guar-",
        "antee, and any long-",
        "term fee is non-",
        "refundable for 10-",
        "20 days of occu-",
    ]
    assert texts(pdf(column(lines), column(["pation by the tenant."]))) == [
        "A long-term lease needs a guarantee, and any long-term fee is non-refundable "
        "for 10-20 days of occupation",
        "by the tenant.",
    ]


def test_ligatures_are_spelled_out(tmp_path):
    from matplotlib import get_data_path
    from reportlab.pdfbase import pdfmetrics, ttfonts

    pdfmetrics.registerFont(ttfonts.TTFont("Full", f"{get_data_path()}/fonts/ttf/DejaVuSans.ttf"))

    def page(canvas):
        canvas.setFont("Full", 10)
        canvas.drawString(60, 700, "The oﬃce ﬁled a ﬂat fee in Łódź")

    assert texts(pdf(page)) == ["The office filed a flat fee in Łódź"]


@pytest.mark.parametrize("across", [False, True])
def test_two_columns_are_read_one_after_the_other(across):
    lines = column(LEFT) + column(RIGHT, x=310)
    assert texts(pdf(sorted(lines, key=lambda line: -line[1]) if across else lines)) == [
        " ".join(LEFT),
        " ".join(RIGHT),
    ]


@pytest.mark.parametrize("sideways", [False, True])
def test_a_table_keeps_its_cells_in_their_columns(sideways):
    def page(canvas):
        if sideways:
            canvas.translate(595, 0)
            canvas.rotate(90)
        rows = [("Plan", "Fee", "Days"), ("Basic", "10", "14"), ("Trial", "", "7")]
        return [(60 + 90 * x, 400 - 16 * y, cell) for y, row in enumerate(rows) for x, cell in enumerate(row)]

    [table] = read_document_bytes(pdf(page)).blocks
    assert (table.header, table.text) == (
        "Plan | Fee | Days",
        "Plan | Fee | Days\nBasic | 10 | 14\nTrial |  | 7",
    )


def test_a_raised_digit_does_not_join_a_figure():
    def page(canvas):
        after = 60 + canvas.stringWidth("The fee is 500", "Helvetica", 10)
        return [(60, 700, "The fee is 500"), (after, 704, "1", 6), (after + 7, 700, "a year.")]

    assert texts(pdf(page)) == ["The fee is 500¹ a year."]


def test_scanned_pages_are_named():
    [warning] = read_document_bytes(pdf(column(LEFT), scan, scan, column(RIGHT), scan)).warnings
    assert "pages 2-3, 5" in warning
    with pytest.raises(UnreadableDocument, match=r"scanned.*OCR"):
        read_document_bytes(pdf(scan, scan))


def test_only_a_password_to_open_it_is_refused():
    assert texts(pdf(column(LEFT), encrypt=StandardEncryption("", "owner", canCopy=0))) == [" ".join(LEFT)]
    with pytest.raises(UnreadableDocument, match="password"):
        read_document_bytes(pdf(column(LEFT), encrypt="secret"))


def test_a_cut_file_is_refused():
    with pytest.raises(UnreadableDocument, match="damaged"):
        read_document_bytes(pdf(column(LEFT))[:400])


def test_identifiers_are_the_papers_own():
    def page(canvas):
        canvas.setTitle("On depots")
        canvas.setAuthor("Vale, Ann; Bo Reed")
        canvas.saveState()
        canvas.rotate(90)
        canvas.setFont("Helvetica", 20)
        canvas.drawString(250, -30, "arXiv:2401.01234v2 [cs.CL] 4 Jan 2024")
        canvas.restoreState()
        return [*column(LEFT + RIGHT), (60, 40, "Depot Letters, https://doi.org/10.1234/own.5")]

    own = read_document_bytes(pdf(page))
    assert (own.title, own.authors, own.date) == ("On depots", ("Vale, Ann", "Bo Reed"), "4 Jan 2024")
    assert (own.doi, own.arxiv_id) == ("10.1234/own.5", "2401.01234v2")
    citing = read_document_bytes(pdf(column(["See doi:10.1234/other and arXiv:2301.00001 for more."])))
    assert (citing.doi, citing.arxiv_id) == (None, None)


def test_an_opening_line_stays_under_its_title():
    first = [(60, 770, "Depots", 20), (60, 740, "For all drivers."), *column(LEFT)]
    assert texts(pdf(first)) == ["Depots", "For all drivers.", " ".join(LEFT)]


def test_a_numbered_schedule_is_not_a_page_number():
    pages = [[(60, 790, f"Schedule {n}"), *column(LEFT), (280, 30, f"Seite {n}")] for n in (1, 2, 3)]
    assert [text for text in texts(pdf(*pages)) if len(text) < 20] == [f"Schedule {n}" for n in (1, 2, 3)]


def test_text_typed_onto_a_page_is_named():
    def page(canvas):
        canvas.freeTextAnnotation("Now 14 days", "/Helv 10 Tf", (60, 400, 200, 420))
        return column(LEFT)

    def linked(canvas):
        canvas.linkURL("https://example.com", (60, 400, 200, 420))
        return column(RIGHT)

    [warning] = read_document_bytes(pdf(linked, page)).warnings
    assert "added to page 2 " in warning
