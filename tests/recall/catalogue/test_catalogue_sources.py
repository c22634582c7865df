import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ramify import UsageError
from ramify.cli.main import main
from ramify.recall.catalogue.catalogue import Catalogue
from ramify.recall.catalogue.saved_lists import read_saved_lists
from ramify.recall.catalogue.skills import _parts_of

TOOL = {"name": "brew", "description": "Makes tea.", "inputSchema": {"type": "object"}}
SKILL = "---\nname: tea\ndescription: Use it for: guests\n---\n# Tea\nWarm the samovar.\n"


def found(catalogue, query):
    return [(one.owner, one.tool) for one in catalogue.search(query)]


@pytest.mark.parametrize(
    "saved",
    [
        {"tools": [TOOL]},
        {"jsonrpc": "2.0", "id": 1, "result": {"tools": [TOOL]}},
        [TOOL],
        {"kitchen": [TOOL]},
        {"servers": {"kitchen": {"tools": [TOOL]}}},
        [{"name": "kitchen", "tools": [TOOL, {"description": "It has no name."}]}],
        json.dumps({"tools": [TOOL]}).encode("utf-16"),
        json.dumps({"tools": [TOOL | {"description": "Makes tea \ud83d"}]}),
    ],
)
def test_saved_lists_of_every_shape(catalogue, save, saved):
    catalogue.add(save("kitchen.json", saved))
    assert found(catalogue, "tea") == [("kitchen", "brew")]


def test_adding_again_updates_and_drops_what_has_gone(catalogue, lists, save):
    catalogue.add(save("other.json", [TOOL]))
    catalogue.add(lists(a={"one": "Boils eggs.", "two": "Fries eggs."}, b={"three": "Peels eggs."}))
    assert catalogue.add(lists(a={"one": "Boils rice."})).dropped == 2
    assert found(catalogue, "eggs") == []
    assert sorted(found(catalogue, "rice tea")) == [("a", "one"), ("other", "brew")]


def test_removing_a_source_that_is_gone_or_an_owner(catalogue, lists):
    catalogue.add(file := lists(a={"one": "Eggs."}, b={"two": "Eggs.", "three": "Rice."}))
    file.unlink()
    assert catalogue.remove("b") == 2
    assert catalogue.remove(file) == 1
    with pytest.raises(UsageError, match="has no source or owner 'b'"):
        catalogue.remove("b")


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("", "holds no tools"),
        ("{}", "holds no tools"),
        ('{"tools": [1]}', "holds no tools"),
        ("{[", "line 1"),
    ],
)
def test_a_source_that_has_gone_bad_loses_nothing(catalogue, save, content, complaint):
    catalogue.add(save("kitchen.json", [TOOL]))
    with pytest.raises(UsageError, match=complaint):
        catalogue.add(save("kitchen.json", content))
    assert found(catalogue, "tea") == [("kitchen", "brew")]


def test_skills_are_found_by_their_whole_body_at_any_depth(catalogue, save, tmp_path):
    save("skills/.drinks/hot/SKILL.md", ("Filler. " * 2000).join(SKILL.partition("Warm")[::2]))
    save("skills/toast/skill.md", "# Browns bread\r\nUse the grill.".encode("utf-16"))
    save("skills/broken/SKILL.md", bytes(range(32)) * 9)
    (tmp_path / "skills/loop").symlink_to(tmp_path / "skills")
    added = catalogue.add(tmp_path / "skills")
    assert (added.owners, len(added.warnings)) == ({"skills": 2}, 1)
    assert [(one.tool, one.description) for one in catalogue.search("samovar")] == [
        ("tea", "Use it for: guests")
    ]
    assert [(one.tool, one.description) for one in catalogue.search("grill")] == [("toast", "Browns bread")]


def test_one_skill_by_its_file_and_a_folder_with_none(catalogue, save, tmp_path):
    with pytest.raises(UsageError, match=r"SKILL\.md"):
        catalogue.add(tmp_path)
    catalogue.add(file := save("drink/SKILL.md", SKILL))
    assert found(catalogue, "samovar") == [("drink", "tea")]
    file.unlink()
    assert catalogue.add(file.parent).dropped == 1


def test_a_source_is_not_taken_for_the_catalogues_own_file(save):
    with pytest.raises(UsageError, match="to its add"):
        Catalogue(save("kitchen.json", [TOOL]))


def test_the_commands(lists, save, capsys):
    def tools(*arguments, status=0):
        assert main(["tools", *map(str, arguments)]) == status
        return capsys.readouterr()

    assert json.loads(tools("search", "tea", "--json").out) == {"results": []}
    file = lists(kitchen={"brew": "Makes tea.\x1b[2J [red]", "fry": "Fries."})
    both = tools("add", "missing.json", file, status=2)
    assert "Added 2 tools of 1 owner" in both.out
    assert "there is no file or folder" in both.err
    [best] = json.loads(tools("search", "some", "tea", "--json", "--limit", "1").out)["results"]
    assert (best["tool"], best["owner"], best["score"]) == ("brew", "kitchen", 1)
    assert "tea.\\x1b[2J [red]" in tools("search", "tea").out
    listed = json.loads(tools("list", "--limit", "1", "--json").out)
    assert (listed["total"], len(listed["results"])) == (2, 1)
    assert "fry" in tools().out
    assert "1 or more" in tools("list", "--limit", "0", status=2).err
    assert "query is empty" in tools("search", " ", status=2).err
    assert "secret" not in tools("add", "https://me:secret@example.com/api.json", status=2).err
    assert tools("remove", file).out == "Removed 2 tools.\n"


KEYS = st.sampled_from(["servers", "tools", "result", "name", "description", "inputSchema", "properties"])
VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(VALUES)
def test_any_json_gives_named_tools_or_none(tmp_path_factory, value):
    contents = read_saved_lists(value, tmp_path_factory.getbasetemp() / "any.json")
    assert contents is None or all(card.tool and card.owner for one in contents.owners for card in one.cards)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.text("ab :#-[]{}\"'&*!|>\n\t", max_size=30))
def test_no_front_matter_costs_a_skill_its_body(matter):
    fields, body = _parts_of(f"---\ndescription: {matter}\n---\nThe body.")
    assert body.endswith("The body.")
    assert isinstance(fields["description"], str)
