import random

from ramify.files.documents.document import Document, Outline
from ramify.recall.passages.cutting import LONGEST, passages_of


def cut(outline):
    return passages_of(Document("Title", tuple(outline.blocks)), "source")


def test_passages_hold_every_sentence_whole_once_and_on_its_page():
    chance, sizes = random.Random(1), []
    for _ in range(20):
        outline, pages = Outline(), {}
        for outline.page in range(1, 4):
            for _ in range(chance.randint(4, 12)):
                words = ["van", "Dr. Vale", "e.g. Rome", "3.5", "depot", "J. Reed"]
                text = " ".join(
                    f"The {' '.join(chance.choices(words, k=chance.randint(3, 25)))} ends."
                    for _ in range(chance.randint(1, 9))
                )
                outline.add_text(text)
                pages.setdefault(outline.page, []).extend(text.split())
        passages = cut(outline)
        assert all(each.text.endswith("ends.") for each in passages)
        for page, words in pages.items():
            assert [word for each in passages if each.page == page for word in each.text.split()] == words
        sizes += [len(each.text) for each in passages]
    assert max(sizes) <= LONGEST
    assert sum(size >= 600 for size in sizes) > 0.85 * len(sizes)


def test_rows_stay_whole_and_under_their_header():
    outline, rows = Outline(), [[f"Item {n}. Large", str(n)] for n in range(200)]
    outline.add_table([["Name", "Count"], *rows])
    lines = [each.text.split("\n") for each in cut(outline)]
    assert len(lines) > 3
    assert {each[0] for each in lines} == {"Name | Count"}
    assert [line.split(" | ") for each in lines for line in each[1:]] == rows


def test_a_heading_goes_with_its_text():
    outline = Outline()
    outline.add_heading("Terms", 1)
    for name in ("Fees", "Notice"):
        outline.add_heading(name, 2)
        outline.add_text("Some words.")
    assert [(each.headings, each.text) for each in cut(outline)] == [
        (("Terms", "Fees"), "Terms\n\nFees\n\nSome words."),
        (("Terms", "Notice"), "Notice\n\nSome words."),
    ]


def test_text_without_stops_or_spaces_is_cut_all_the_same():
    for text in ("x" * 5000, "word " * 1000, "倉庫は春に開いた。" * 400):
        outline = Outline()
        outline.add_text(text)
        pieces = [each.text for each in cut(outline)]
        assert max(map(len, pieces)) <= LONGEST
        assert "".join(pieces).replace(" ", "") == text.replace(" ", "")
