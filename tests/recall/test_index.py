import math
import random
import sqlite3
import subprocess
import sys
import zlib
from collections import Counter
from contextlib import closing

import numpy as np
import pytest

import ramify
from ramify.models.weights.name import EMBEDDER
from ramify.recall import search_models
from ramify.recall.dense import STORED_AS, Vectors
from ramify.recall.index import Entry, Index, pieces_of, reranked
from ramify.recall.terms import terms


class Hashing:
    """Stands in for an embedding model where only the bookkeeping is tested."""

    def __init__(self, identity, width):
        self.identity, self.width, self.seen = identity, width, []

    def embed(self, texts):
        self.seen += texts
        vectors = np.full((len(texts), self.width), 1e-3, np.float32)
        for row, text in zip(vectors, texts, strict=True):
            for word in text.split():
                row[zlib.crc32(word.encode()) % self.width] += 1
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.fixture
def embedders(monkeypatch):
    known = {"a/one": Hashing("one", 64), "a/two": Hashing("two", 48)}
    monkeypatch.setattr(search_models, "encoder", lambda name, job: known.get(name))
    monkeypatch.setenv("RAMIFY_EMBEDDING_MODEL", "a/one")
    return known


def found(index, query, limit=10, **options):
    return [hit.entry.id for hit in index.search(query, limit, **options)]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("She was running late", "runs"),
        ("Le café est fermé", "CAFE"),
        ("call getUserProfile now", "user profile"),
        ("Я купил новые книги", "книга"),
        ("Ο καφές είναι έτοιμος", "καφες"),
        ("查询北京的天气预报", "北京天气"),
        ("東京でラーメンを食べた", "ラーメン"),
        ("서울에서 친구를 만났다", "서울"),
        ("ฉันชอบกินข้าวผัด", "ข้าวผัด"),
        ("मुझे किताबें पसंद हैं", "किताबें"),
        ("قَرَأَ الكِتَابَ", "الكتاب"),
        ("ＦＵＬＬ width", "full"),
    ],
)
def test_words_are_found_in_any_script(text, query):
    index = Index(None)
    index.add([Entry("other", "Something else 其他 другое"), Entry("it", text), Entry("half", "\ud83d")])
    assert found(index, query) == ["it"]


@pytest.mark.parametrize("seed", range(5))
def test_after_any_changes_by_two_owners_the_scores_are_those_of_plain_bm25(seed, tmp_path):
    draw, held = random.Random(seed), {}
    words = [f"w{number}" for number in range(12)]
    indexes = [Index(tmp_path / "i.sqlite"), Index(tmp_path / "i.sqlite")]
    for _ in range(60):
        id = str(draw.randrange(15))
        if draw.random() < 0.3:
            assert draw.choice(indexes).remove([id]) == (held.pop(id, None) is not None)
        else:
            held[id] = draw.choices(words, k=draw.randint(1, 9))
            draw.choice(indexes).add([Entry(id, " ".join(held[id]))])
        query, expected = draw.sample(words, 2), Counter()
        for word in query:
            having = {id: own for id, own in held.items() if word in own}
            rarity = math.log(1 + (len(held) - len(having) + 0.5) / (len(having) + 0.5))
            for id, own in having.items():
                length = 0.25 + 0.75 * len(own) * len(held) / sum(map(len, held.values()))
                expected[id] += rarity * own.count(word) * 2.2 / (own.count(word) + 1.2 * length)
        scores = draw.choice(indexes).scores(" ".join(query))
        got = {id: score for id, score in zip(scores.ids, scores.lexical, strict=True) if score}
        assert got == pytest.approx(dict(expected), rel=1e-4)


def test_only_new_text_is_embedded_even_by_another_process(embedders, tmp_path):
    index = Index(tmp_path / "i.sqlite")
    index.add([Entry("a", "red fox"), Entry("b", "blue jay")])
    assert embedders["a/one"].seen == []
    index.embed()
    index.add([Entry("a", "red fox", data={"legs": 4}), Entry("b", "blue tit")])
    [hit] = Index(tmp_path / "i.sqlite").search("fox", 1)
    assert hit.entry.data == {"legs": 4}
    assert embedders["a/one"].seen == ["red fox", "blue jay", "fox", "blue tit"]


def test_it_keeps_to_its_model_and_never_compares_two_models_vectors(embedders, monkeypatch, tmp_path):
    index = Index(tmp_path / "i.sqlite")
    index.add([Entry("a", "red fox")])
    index.embed()
    monkeypatch.setenv("RAMIFY_EMBEDDING_MODEL", "a/two")
    index.add([Entry("b", "blue jay")])
    assert index.scores("red fox").dense[0] == pytest.approx(1, abs=1e-3)
    assert sorted(embedders["a/two"].seen) == ["blue jay", "red fox", "red fox"]
    monkeypatch.delenv("RAMIFY_EMBEDDING_MODEL")
    assert found(Index(tmp_path / "i.sqlite"), "jay", 1) == ["b"] and embedders["a/two"].seen[-1] == "jay"
    assert embedders["a/one"].seen == ["red fox"]


def test_the_end_of_a_long_text_counts_by_meaning(embedders):
    index = Index(None)
    index.add([Entry("long", "filler " * 900 + "\n" + "needle " * 150), Entry("short", "needle in hay")])
    assert index.scores("needle").dense[0] > 0.95


@pytest.mark.parametrize("seed", range(20))
def test_pieces_make_up_the_whole_text(seed):
    draw = random.Random(seed)
    text = "".join(draw.choices(draw.choice(["ab .\n", "天气。", "x"]), k=draw.randrange(6000)))
    assert "".join(pieces := pieces_of(text)) == text and max(len(one.encode()) for one in pieces) < 2000


def test_the_shortlist_keeps_the_nearest_of_many_vectors():
    draw = np.random.default_rng(0)
    rows = draw.normal(size=(12_000, 128)) + 1.5  # to one side of the origin, as real ones are
    rows = (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(STORED_AS)
    vectors, among = Vectors(128), np.ones(len(rows), bool)
    for start in range(0, len(rows), 5000):
        vectors.extend(range(start, len(rows))[:5000], [row.tobytes() for row in rows[start : start + 5000]])
    for place in (3, 7000, 11_999):
        query = rows[place].astype(np.float32) + draw.normal(size=128).astype(np.float32) / 30
        scores, _ = vectors.similarities(query, among, np.array([5]))
        assert scores.argmax() == place and scores[5] == pytest.approx(rows[5].astype(np.float32) @ query)


def test_filters_reach_past_any_number_of_better_entries():
    index = Index(None)
    index.add(Entry(str(number), "fox fox", "common") for number in range(700))
    index.add([Entry("it", "a fox among many other words", "rare", labels=("mine",))])
    for options in ({"kinds": ["rare"]}, {"label": "mine"}, {"allow": lambda entry: entry.id == "it"}):
        assert found(index, "fox", **options) == ["it"]


def test_removal_takes_what_was_derived_and_a_failed_change_leaves_nothing():
    index = Index(None)
    index.add([Entry("a", "fox"), Entry("b", "fox", sources=("a", "c")), Entry("c", "fox", sources=("b",))])
    with pytest.raises(ramify.UsageError, match="limit is 1,000,000"), index.transaction():
        index.add([Entry("d", "fox")])
        assert "d" in found(index, "fox")
        index.add([Entry("huge", "x" * 1_000_001)])
    index.add([Entry("e", "hen")])
    assert sorted(found(index, "fox")) == ["a", "b", "c"] and found(index, "hen") == ["e"]
    assert index.remove(["a"]) == 3 and found(index, "fox") == []


def test_processes_that_add_at_once_lose_nothing(tmp_path):
    code = (
        "import sys, pathlib; from ramify.recall.index import Entry, Index\n"
        "index = Index(pathlib.Path(sys.argv[1]))\n"
        "for n in range(40):\n"
        "    index.add([Entry(f'{sys.argv[2]}{n}', f'{sys.argv[2]} fox')])\n"
        "    assert len(index.search(sys.argv[2], 99)) == n + 1"
    )
    file = tmp_path / "new" / "i.sqlite"
    writers = [subprocess.Popen([sys.executable, "-c", code, file, name]) for name in ("red", "grey", "tan")]
    assert [writer.wait() for writer in writers] == [0, 0, 0] and len(found(Index(file), "fox", 500)) == 120


def test_a_newer_or_damaged_file_is_refused_with_the_cure(tmp_path):
    with closing(sqlite3.connect(tmp_path / "new.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(ramify.RamifyError, match=r"format 99.*Upgrade"):
        Index(tmp_path / "new.sqlite")
    (tmp_path / "bad.sqlite").write_text("not a database" * 50)
    with pytest.raises(ramify.RamifyError, match=r"damaged.*backup"):
        Index(tmp_path / "bad.sqlite")


def test_with_no_network_it_says_so_and_searches_by_words(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.delenv("RAMIFY_EMBEDDING_MODEL")
    code = "import ramify; m = ramify.Memory(); m.add('red fox'); print(m.search('fox')[0].text)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout == "red fox\n" and "Searching by words alone" in done.stderr


def test_the_numbers_that_stored_indexes_hold_do_not_change():
    assert terms("The Cafés' openingHours: 北京") == [
        "cafe",
        "openinghour",
        "open",
        "hour",
        "北",
        "京",
        "北京",
    ]


TEXTS = ["My dog is called Rex", "查询北京的天气", "Die Rechnung ist überfällig", "I bought a new car"]
QUERIES = ["pet name", "weather in Beijing", "overdue invoice", "автомобиль"]


@pytest.mark.real_model
def test_the_default_model_finds_meaning_across_languages(monkeypatch):
    monkeypatch.delenv("RAMIFY_EMBEDDING_MODEL")
    index = Index(None)
    index.add(Entry(text, text) for text in TEXTS)
    assert [found(index, query, 1)[0] for query in QUERIES] == TEXTS
    assert index.setting("embedding model") == EMBEDDER


@pytest.mark.real_model
@pytest.mark.parametrize(
    "name", ["cross-encoder/ms-marco-MiniLM-L6-v2", pytest.param("", marks=pytest.mark.slow)]
)
def test_a_reranker_puts_the_answer_above_an_echo_of_the_question(name, monkeypatch):
    monkeypatch.setenv("RAMIFY_RERANKING_MODEL", name)
    index = Index(None)
    index.add(
        [Entry("echo", "People live in many ways."), Entry("it", "The population of Berlin is 3.5 million.")]
    )
    query = "How many people live in Berlin?"
    assert found(index, query) == ["echo", "it"] and found(index, query, rerank=True) == ["it", "echo"]
    assert reranked(query, []) == []
    monkeypatch.setenv("RAMIFY_EMBEDDING_MODEL", "cross-encoder/ms-marco-MiniLM-L6-v2")
    with pytest.raises(ramify.UsageError, match="Name an embedding model"):
        index.embed()


def test_another_programs_database_is_left_as_it_is(tmp_path):
    with closing(sqlite3.connect(file := tmp_path / "shop.sqlite")) as db:
        db.execute("CREATE TABLE orders (id)")
    before = file.read_bytes()
    with pytest.raises(ramify.RamifyError, match="another program's database"):
        ramify.Catalogue(file).search("refund")
    assert file.read_bytes() == before
