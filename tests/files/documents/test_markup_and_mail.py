import mailbox
from email.message import EmailMessage

import pytest

from ramify.files.documents import UnreadableDocument, read_document, read_document_bytes


def texts(data, media_type="text/html"):
    data = data.encode() if isinstance(data, str) else data
    return [block.text for block in read_document_bytes(data, media_type).blocks]


def test_a_page_is_read_as_it_is_seen():
    page = """<!doctype html><title>Shop</title>
    <style>.off {display:none} @media print {.on {display:none}}</style>
    <nav>Home</nav><div role=navigation>Menu</div><script>secret()</script><!-- note -->
    <h1>Refunds<a class=headerlink href=#x>¶</a></h1>
    <p class=on>Within <del>30</del> 14&nbsp;days, see <a class="reference internal" href=t>the terms</a>.
    <p hidden>one<p class=off>two<p style="font-size:0">three<p>10<sup>6</sup> sold<sup><a href=#n>1</a></sup>
    <ol start=3><li><p>Ask<li>Wait</ol><footer>Legal</footer></body></html><p>Late"""
    assert texts(page) == [
        "Refunds",
        "Within 14 days, see the terms.",
        "10⁶ sold",
        "3. Ask",
        "4. Wait",
        "Late",
    ]


def test_tables_of_data_are_rows_and_tables_for_layout_are_prose():
    data = "<table><tr><th>Plan<th>Fee<tr><td rowspan=2>Basic<td>10<tr><td>12</table>"
    assert texts(f"<table><tr><td><p>Intro</p>{data}<td>Side</table>") == [
        "Intro",
        "Plan | Fee\nBasic | 10\nBasic | 12",
        "Side",
    ]


def test_tags_left_open_lose_no_text_silently():
    assert texts("<font>x " * 600 + "end")[-1].endswith("end")
    with pytest.raises(UnreadableDocument, match="nested too deeply"):
        texts("<div>x " * 5000 + "end")


def test_a_page_states_its_citation():
    names = {"title": "On vans", "author": "Vale, Ann", "date": "2024/03/01", "doi": "doi:10.1234/van"}
    page = "".join(f'<meta name="citation_{name}" content="{value}">' for name, value in names.items())
    found = read_document_bytes(f"{page}<p>See 10.9999/other".encode())
    assert (found.title, found.authors, found.date, found.doi) == (
        "On vans",
        ("Vale, Ann",),
        "2024/03/01",
        "10.1234/van",
    )


def test_the_media_type_names_the_encoding():
    assert texts("<p>œuf à 5 €".encode("iso8859-15"), 'text/html; charset="ISO-8859-15"') == ["œuf à 5 €"]


@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
def test_markdown_reads_alike_however_it_was_saved(tmp_path, encoding, end):
    text = (
        "---\ntitle: Café rules\nauthors: [Ann, {name: Bo}]\ndate: 2025-01-02\n---\n# Rules\n\nFees\n----\n"
        "Pay **now** as <name>, [here](http://x.test).\n\n|a|b|\n|-|-|\n|1|2|\n\n```\n# code\n```\n"
    )
    (path := tmp_path / "rules.md").write_text(text, encoding, newline=end)
    document = read_document(path)
    assert (document.title, document.authors, document.date) == ("Café rules", ("Ann", "Bo"), "2025-01-02")
    assert [each.text for each in document.blocks[2:]] == [
        "Pay now as <name>, here.",
        "a | b\n1 | 2",
        "# code",
    ]
    assert document.blocks[-1].headings == ("Rules", "Fees")


def test_text_between_two_rules_is_not_front_matter():
    assert texts("---\n\nNote: pay now.\n\n---\nEnd", "text/markdown") == ["Note: pay now.", "End"]


def message(subject, body, subtype="plain"):
    mail = EmailMessage()
    mail["Subject"], mail["From"] = subject, "Zoë Vale <zoe@shop.test>"
    mail["Date"] = "Tue, 04 Mar 2025 10:00:00 +0100"
    mail.set_content(body, subtype, charset="iso-8859-1", cte="quoted-printable")
    return mail


def test_an_email_has_its_headers_body_and_attachments():
    mail = message("Rückgabe", "<p>Grüße<p hidden>preview", "html")
    mail.add_attachment(b"# Terms\n\nPay.", "application", "octet-stream", filename="términos.md")
    mail.add_attachment(b"%PDF-1.4 cut", "application", "pdf", filename="bill.pdf")
    mail.add_attachment(message("Earlier", "First word."))
    document = read_document_bytes(mail.as_bytes(), name="a.eml")
    assert (document.title, document.authors, document.date) == (
        "Rückgabe",
        ("Zoë Vale <zoe@shop.test>",),
        "2025-03-04",
    )
    places = {each.text: each.headings for each in document.blocks}
    assert places["Grüße"] == ("Rückgabe",)
    assert places["Pay."] == ("Rückgabe", "Attachment: términos.md", "Terms")
    assert places["First word."] == ("Rückgabe", "Earlier")
    assert "preview" not in places
    [warning] = document.warnings
    assert "bill.pdf" in warning


def test_alternatives_are_read_once_and_raw_headers_are_decoded():
    mail = message("Hi", "View this in a browser.")
    mail.add_alternative("<p>The news.", "html")
    assert texts(mail.as_bytes(), "message/rfc822")[2:] == ["The news."]
    assert texts("Subject: Café\nTo: a@\nDate: soon\n\nOlé".encode("cp1252"), "message/rfc822") == [
        "Café",
        "To: a@\nDate: soon",
        "Olé",
    ]


def test_a_mailbox_keeps_its_messages_apart(tmp_path):
    box = mailbox.mbox(tmp_path / "all.mbox")
    box.add(message("Same", "From here on, 14 days."))
    box.add(message("Same", "Agreed."))
    box.close()
    places = {each.text: each.headings for each in read_document(tmp_path / "all.mbox").blocks}
    assert places["From here on, 14 days."] == ("Message 1", "Same")
    assert places["Agreed."] == ("Message 2", "Same")
    data = (tmp_path / "all.mbox").read_bytes()
    for end in (b"\r\n", b"\r"):
        assert texts(data.replace(b"\n", end), "application/mbox") == texts(data, "application/mbox")


@pytest.mark.parametrize(
    "page",
    [
        "<style media=print>.a {display:none}</style><p class=a>Kept",
        "<noscript><style>.a {display:none}</style></noscript><p class=a>Kept",
        "<style>.tab {display:none}</style><style>.tab.on {display:block}</style><p class='tab on'>Kept",
        "<style>.a{display:none} .a p{display:block}</style><p class=a>No<p class=a style=display:flex>Kept",
        "<div hidden=until-found>Kept</div>",
        "<div style=font-size:0><span class=column>Kept</span></div>",
        "<section><footer>Kept</footer></section><footer>Gone</footer>",
    ],
)
def test_text_that_only_seems_hidden_is_read(page):
    assert texts(page) == ["Kept"]


@pytest.mark.parametrize("start", ["<title> names it", "<script> runs", "<!-- open", "Use <s> for seconds"])
def test_a_tag_left_open_in_markdown_hides_nothing(start):
    assert " ".join(texts(f"{start}\n\nEnd", "text/markdown")) == f"{start} End"


def test_markdown_keeps_footnotes_and_front_matter_but_not_comments():
    text = "---\nrenewal: 2027-05-01\n---\n<!-- Gone -->\n\nFee[^1] <s>9</s>\n\n[^1]: Ibid.\n\n[x]: http://x.test"
    assert texts(text, "text/markdown") == ["Fee[^1]", "[^1]: Ibid.", "renewal: 2027-05-01"]


def test_the_plain_text_is_read_when_the_other_version_is_a_picture():
    mail = message("Hi", "The news.")
    mail.add_alternative("<img src='cid:a'>", "html")
    mail.get_payload()[1].add_related(b"\x89PNG", "image", "png", cid="<a>")
    mail.add_attachment(b"\x89PNG", "image", "png", filename="receipt.png", cid="<b>")
    document = read_document_bytes(mail.as_bytes(), name="a.eml")
    assert document.blocks[-1].text == "The news."
    [warning] = document.warnings
    assert "receipt.png" in warning


@pytest.mark.parametrize(
    "rest",
    [
        b"Content-Type: message/delivery-status\n\nAction: failed\n\nStatus: Kept\n",
        b"Content-Type: message/global\n\nSubject: In\n\nKept\n",
        b"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\nU3ViamVjdDogaW4KCktlcHQK\n",
        b"Content-Type: message/rfc822\n\nSubject: " + "Café au lait ".encode("cp1252") * 9 + b"\n\nKept\n",
        b"Content-Type: multipart/alternative; boundary=b\n\n--b\nContent-Type: text/calendar\n\nKept\n--b--",
        b"Date: 1 Jan 99999999999999999999 10:00 +0000\n\nKept",
    ],
)
def test_unusual_messages_lose_no_text(rest):
    found = texts(b"Subject: Out\n" + rest, "message/rfc822")
    assert found[-1].endswith("Kept") and "\ufffd" not in "".join(found)
