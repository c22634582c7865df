import random

import pytest

from ramify.files import child_process
from ramify.files.documents import UnreadableDocument, read_document, read_document_bytes, worker
from ramify.files.documents.opening import MAX_BYTES


def old_office(stream):
    return b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(1016) + stream.encode("utf-16-le")


@pytest.mark.parametrize(
    ("name", "data", "cure"),
    [
        ("a.doc", old_office("WordDocument"), "Save it as .docx"),
        ("a.docx", old_office("WordDocument"), "Save it as .docx"),
        ("a.ppt", old_office("PowerPoint Document"), "Save it as .pptx"),
        ("a.msg", old_office("__substg1.0_0037001F"), "as .eml"),
        ("a.pptx", old_office("EncryptedPackage"), "password"),
        ("~$a.docx", b"\x03Ann" + bytes(158), "lock file"),
        ("a.doc", b"{\\rtf1 hello}", "Rich Text"),
        ("a.pdf", b"Access denied", "not the PDF"),
        ("a.pdf", b"\x89PNG\r\n", "OCR"),
        ("a.txt", bytes(range(256)), "not text"),
        ("a.txt", b"", "empty"),
        ("a.html", b"<html><script>draw()</script>", "print it to PDF"),
        ("a.eml", b"just words", "headers"),
    ],
)
def test_a_refusal_names_the_file_and_the_cure(tmp_path, name, data, cure):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(UnreadableDocument, match=cure) as refusal:
        read_document(tmp_path / name)
    assert name in str(refusal.value)


def test_huge_and_missing_files_are_refused(tmp_path):
    with (tmp_path / "big.pdf").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    for name, cause in {"big.pdf": "over 200 MB", "none.pdf": "Check its path", ".": "ordinary file"}.items():
        with pytest.raises(UnreadableDocument, match=cause):
            read_document(tmp_path / name)


FAULTS = """
import sys; sys.path[:] = sys.argv[1:]
import os, threading
from ramify.files.documents import worker
real = worker.parse
def parse(data, *rest):
    if data == b"crash": os._exit(11)
    if data == b"swell": worker._MEMORY_BYTES = 1
    if data in (b"hang", b"swell"): threading.Event().wait()
    print("noise", flush=True)
    return real(data, *rest)
worker.parse = parse
worker.serve()
"""


def test_a_library_that_crashes_hangs_or_swells_loses_one_file(monkeypatch):
    worker.close_idle()
    monkeypatch.setattr(child_process, "_START", FAULTS)
    try:
        for data, cause, seconds in [
            (b"crash", "crashed", 120),
            (b"hang", "over 0.1 s", 0.1),
            (b"swell", "memory", 20),
        ]:
            monkeypatch.setattr(worker, "_SECONDS", seconds)
            with pytest.raises(UnreadableDocument, match=cause):
                read_document_bytes(data)
        assert read_document_bytes(b"Fine.").blocks[0].text == "Fine."
    finally:
        worker.close_idle()


@pytest.mark.parametrize("name", ["a.html", "a.md", "a.eml", "a.mbox", "a.txt"])
def test_any_soup_gives_text_or_a_refusal_that_is_not_a_fault(name):
    parts = [
        *(
            "<table>",
            "<tr>",
            "<td rowspan=0>",
            "</table>",
            "<h2>",
            "<ol start=x>",
            "<li>",
            "<sup>",
            "<pre>",
            "<o:p>",
        ),
        *("---\n", "title: [", "|a|b|\n|-|-|\n", "\n", "\n\n", "word ", "é", "&#0;", "Subject: =?x?b?!?=\n"),
        *("Content-Type: multipart/mixed; boundary=b\n", "--b\n", "Date: 99 Jan 99999\n", "From a 10:00\n"),
        *("Content-Type: text/html; charset=nonsense\n", "Content-Transfer-Encoding: base64\n"),
    ]
    chance = random.Random(name)
    for _ in range(100):
        data = "".join(chance.choices(parts, k=chance.randint(1, 15))).encode()
        try:
            blocks = read_document_bytes(data, name=name).blocks
        except UnreadableDocument as error:
            assert "damaged (" not in error.reason, data
        else:
            assert blocks and all(block.text.strip() for block in blocks)
