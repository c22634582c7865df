import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ramify.recall.catalogue.queries import implied_needs, queries_for, without_places
from ramify.recall.catalogue.texts import spaced
from ramify.recall.index import Index


def found(catalogue, query, limit=10):
    return [(one.owner, one.tool) for one in catalogue.search(query, limit)]


def test_the_first_places_go_to_different_owners_and_the_rest_by_score(catalogue, lists):
    others = {f"shop{number}": {"sell": "Sells tea, cups, pots and trays."} for number in range(6)}
    catalogue.add(lists(big={f"tea{number}": "Green tea." for number in range(9)}, **others))
    owners = [owner for owner, _ in found(catalogue, "green tea", 8)]
    assert (owners[0], len(set(owners[:5])), owners[5:]) == ("big", 5, ["big"] * 3)
    assert found(catalogue, "green tea", 3) == found(catalogue, "green tea", 8)[:3]
    scores = [one.score for one in catalogue.search("green tea")]
    assert scores == sorted(scores, reverse=True)


def test_skills_of_one_folder_do_not_stand_in_each_others_way(catalogue, lists, save, tmp_path):
    for name in ("a", "b"):
        save(f"skills/{name}/SKILL.md", "Green tea.")
    catalogue.add(tmp_path / "skills")
    catalogue.add(lists(shop={"sell": "Sells tea, cups, pots and trays."}))
    assert [owner for owner, _ in found(catalogue, "green tea")] == ["skills", "skills", "shop"]


def test_a_hit_on_an_owner_leads_to_its_best_tool(catalogue, lists):
    tools = {"one": "Sells seats.", "two": "Gives the times of all that leaves.", "three": "Refunds."}
    catalogue.add(lists({"rail": "Norwegian trains."}, rail=tools, clock={"now": "Times."}))
    assert found(catalogue, "times of Norwegian trains")[0] == ("rail", "two")


def test_a_tool_is_found_by_its_parameters(catalogue, save):
    schema = {"properties": {"isbnCode": {"description": "From the barcode."}, "odd": True}}
    catalogue.add(save("shop.json", [{"name": "lookUp", "inputSchema": schema}]))
    assert found(catalogue, "isbn") == found(catalogue, "barcode") == [("shop", "lookUp")]


def test_a_path_asks_for_a_file_tool_and_not_for_its_own_words(catalogue, lists):
    catalogue.add(lists(disk={"put": "Write content."}, games={"play": "Chess."}, poet={"rhyme": "Poems."}))
    assert [owner for owner, _ in found(catalogue, "A poem, saved as ~/chess/a.txt")] == ["poet", "disk"]


def test_a_search_reads_only_its_candidates(catalogue, lists, monkeypatch):
    catalogue.add(lists(big={f"tool{number}": "Makes tea." for number in range(2000)}))
    read, get = [], Index.get
    monkeypatch.setattr(Index, "get", lambda index, id: read.append(id) or get(index, id))
    assert len(catalogue.search("tea")) == 10
    assert len(read) < 400


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Open /home/ada/notes.md.", "Open md file."),
        (r"Open C:\Users\ada\a.xlsx now", "Open xlsx file now"),
        ("List ./src and ~/a/b/", "List folder and folder"),
        ("Read https://example.com/a/b?c=1 aloud", "Read example.com URL aloud"),
        ("Yes and/or no on 1/2/2025 in km/h", "Yes and/or no on 1/2/2025 in km/h"),
    ],
)
def test_places_leave_the_query(text, expected):
    assert without_places(text) == expected


def test_needs_that_a_task_does_not_state():
    assert implied_needs("Sum /a/b.csv for yesterday. Export it to /a/c.pdf") == [
        "read the contents of a csv file",
        "write content to a file",
        "get the current time",
    ]
    assert implied_needs("Sum https://example.com/a/b.csv") == []


def test_names_are_split():
    assert spaced("getHTTPStatus_by-URLs") == "get HTTP Status by URLs"


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(
    st.lists(
        st.sampled_from(["a b c", ". ", " and ", "/x", "://", "今天天气好吗", "，", "\n", ".md"]),
        max_size=200,
    )
)
def test_a_task_gives_a_bounded_number_of_queries_and_the_whole_leads(words):
    weights = [*queries_for("".join(words)).values()]
    assert len(weights) <= 13
    assert weights[0] == 1 > max(weights[1:], default=0)
