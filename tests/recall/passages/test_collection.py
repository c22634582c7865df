import os
import subprocess
import sys

import pytest
from reportlab.pdfgen.canvas import Canvas

from ramify.errors import UsageError
from ramify.recall.passages import Collection, collection


@pytest.fixture
def docs(tmp_path):
    (folder := tmp_path.resolve() / "docs").mkdir()
    (folder / "refunds.md").write_text("# Refunds\n\n## Deadline\n\nAsk within 14 days.")
    (folder / "vans.txt").write_text("The vans leave within an hour.")
    return folder


def names(sources):
    return sorted(os.path.split(source)[1] for source in sources)


def sources(hits):
    return names(hit.passage.source for hit in hits)


@pytest.mark.parametrize("settled", [0, 10**18])
def test_only_changed_files_are_read_again(docs, monkeypatch, settled):
    monkeypatch.setattr(collection, "_SETTLED_NANOSECONDS", settled)
    assert names(Collection([docs]).update().read) == ["refunds.md", "vans.txt"]
    os.utime(docs / "refunds.md", (1, 1))
    before = (docs / "vans.txt").stat()
    (docs / "vans.txt").write_text("The cars leave within an hour.")
    os.utime(docs / "vans.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    later = Collection([docs])
    update = later.update()
    assert (names(update.read), names(update.unchanged)) == (["vans.txt"], ["refunds.md"])
    assert later.locate("the cars leave", docs / "vans.txt")
    assert not later.locate("the vans leave", docs / "vans.txt")


def test_a_settled_file_is_not_opened_until_the_reader_changes(docs, monkeypatch):
    monkeypatch.setattr(collection, "_SETTLED_NANOSECONDS", 0)
    Collection([docs]).update()
    with monkeypatch.context() as patch:
        patch.setattr(collection, "contents_of", None)
        assert Collection([docs]).update().read == []
    monkeypatch.setattr(collection, "reader_version", lambda: "next")
    assert len(Collection([docs]).update().read) == 2


def test_files_that_go_or_break_lose_their_passages(docs):
    held = Collection([docs])
    assert held.locate("14 days", docs / "refunds.md")
    (docs / "vans.txt").unlink()
    (docs / "refunds.md").write_bytes(b"")
    update = held.update()
    assert (names(update.removed), names(update.skipped)) == (["vans.txt"], ["refunds.md"])
    assert held.search("within") == []
    assert held.locate("14 days", docs / "refunds.md") is None


def test_skips_and_warnings_are_told_every_time(docs):
    (docs / "old.pdf").write_bytes(b"%PDF-1.4 cut")
    (docs / "photo.jpg").write_bytes(b"x")
    (docs / "login.pdf").write_text("<html><p>Sign in")
    first, second = (Collection([docs]).update() for _ in range(2))
    assert (names(first.skipped), names(first.warnings)) == (["old.pdf", "photo.jpg"], ["login.pdf"])
    assert (second.read, second.skipped, second.warnings) == ([], first.skipped, first.warnings)


def test_nothing_comes_from_outside_the_paths(docs):
    (outside := docs.parent / "docs-private").mkdir()
    (outside / "pay.txt").write_text("Salaries are paid within a week.")
    (docs / "link.txt").symlink_to(outside / "pay.txt")
    (docs / "linked").symlink_to(outside)
    assert sources(Collection([docs, outside]).search("salaries")) == ["pay.txt"]
    inner = Collection([docs])
    assert inner.search("salaries") == inner.search("salaries", source=outside / "pay.txt") == []
    assert inner.locate("Salaries", docs / "link.txt") is None
    assert names(inner.update().skipped) == ["link.txt"]
    with pytest.raises(UsageError, match="Check the path"):
        Collection([docs / "none"])


def test_passages_are_found_by_title_heading_and_source(docs):
    (docs / "refunds.md").write_text("# Refunds\n\n## Deadline\n\n" + "Ask within 14 days. " * 100)
    held = Collection([docs])
    passages = held.passages(docs / "refunds.md")
    assert [each.number for each in passages] == [0, 1, 2]
    assert {hit.passage for hit in held.search("refund deadline")} == {*passages}
    assert sources(held.search("within", 1, source=docs / "vans.txt")) == ["vans.txt"]


def test_passages_stay_in_order_after_an_edit(docs):
    held = Collection([docs])
    for parts in (["B", "C"], ["A", "B", "B", "C"], ["C", "B"]):
        (docs / "parts.md").write_text(
            "---\ntitle: T\n---\n" + "".join(f"# {name}\nText.\n" for name in parts)
        )
        held.update()
        assert [each.headings[0] for each in held.passages(docs / "parts.md")] == parts


def test_a_quote_has_its_page_even_across_passages(docs):
    canvas = Canvas(str(docs / "report.pdf"))
    for page in (1, 2):
        for line in range(40):
            canvas.drawString(60, 700 - 14 * line, f"Van {line} left depot {page} at dawn.")
        canvas.showPage()
    canvas.save()
    held = Collection([docs / "report.pdf"])
    first, second = [each.text for each in held.passages(docs / "report.pdf") if each.page == 2]
    own = f"{first[-16:].strip()} {second[:11].strip()}"
    quote = held.locate(own.upper(), docs / "report.pdf")
    assert (quote.text, quote.page) == (own, 2)


def test_several_processes_read_each_file_once(docs):
    for n in range(60):
        (docs / f"{n}.txt").write_text(f"Note {n}.")
    code = (
        "import sys; from ramify.recall.passages import Collection; print(flush=True); input();"
        "held = Collection(sys.argv[1:]); print(len(held.update().read), len(held.search('note', 99)))"
    )
    pipe = subprocess.PIPE
    children = [
        subprocess.Popen([sys.executable, "-c", code, docs], stdin=pipe, stdout=pipe, bufsize=0)
        for _ in range(2)
    ]
    for child in children:
        child.stdout.readline()
    for child in children:
        child.stdin.write(b"\n")
    assert sorted(child.communicate()[0].split() for child in children) == [[b"0", b"60"], [b"62", b"60"]]
